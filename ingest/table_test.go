package ingest_test

import (
	"slices"
	"strings"
	"testing"
)

func TestTables(t *testing.T) {
	const utc = "zone: UTC\n"
	pulse := []string{"02-13T08:00 p heart_rate 80.5"}
	run(t, map[string]example{
		"wide, with no mapping": {"", "Patient ID,Time,Heart Rate,Temp (°F),BP,Lymphocytes (%),2160-0 [umol/L],Insulin\np,2020-02-13T08:00:00Z,80,98.6,120/70,12,88.42,0\n", []string{
			"02-13T08:00 p heart_rate 80", "02-13T08:00 p temperature 37", "02-13T08:00 p systolic_bp 120", "02-13T08:00 p diastolic_bp 70",
			"02-13T08:00 p lymphocytes_pct 12", "02-13T08:00 p creatinine 1"}},
		"long, with no mapping":     {utc, "mrn\tcollected at\ttest\tresult\tunits\np\t2020-02-13 08:00\tNA\t140\tmmol/L\n", []string{"02-13T08:00 p sodium 140"}},
		"as a spreadsheet saves it": {utc, "\uFEFFWard report;;\r\n;;\r\nMRN;Date;Pulse\r\n;;\r\np;13.02.2020 08:00;80,5\r\nTotal;;80,5\r\n", pulse},
		"date and time apart":       {utc, "mrn,date,time,pulse\np,02/13/2020,8:00 AM,80.5\n", pulse},
		"times of day in other spellings": {utc, "mrn,date,time,pulse\np,20200213,080000,80.5\np,13.02.2020,800,80.5\np,43874,08:00,80.5\n" +
			"p,2020-02-13 00:00:00,0.333333,80.5\np,43874,43874.333333,80.5\np,2020-02-12,2020-02-13 08:00,80.5\np,2020-02-13,0861,80.5\n",
			append(slices.Repeat(pulse, 6), `unreadable 8: "2020-02-13 08:61" is not a time…`)},
		"a row of units":                  {utc, "mrn,time,temp,hr\n,,°F,-\np,2020-02-13 08:00,98.6,80.5\n", []string{"02-13T08:00 p temperature 37", pulse[0]}},
		"ids that pandas has made floats": {utc, "mrn,time,pulse\n17.0,2020-02-13 08:00,80\n", []string{"02-13T08:00 17 heart_rate 80"}},
		"ids that a spreadsheet has rounded": {utc, "mrn,time,pulse\n1.23457E+11,2020-02-13 08:00,80\n1.23457E+11,2020-02-13 09:00,70\n1E11,2020-02-13 08:00,60\n",
			[]string{"unreadable 2: …rounded", "unreadable 3: …rounded", "02-13T08:00 1E11 heart_rate 60"}},
		"blanks":                   {utc, "mrn,time,pulse,rr,spo2\np,2020-02-13 08:00,80.5,NA,\n", pulse},
		"an ambiguous date":        {utc, "mrn,time,pulse,rr\np,01/02/2020 08:00,80,12\n", []string{"unreadable 2: …set dates to day-first or month-first"}},
		"settled by the mapping":   {utc + "dates: month-first", "mrn,time,pulse\np,01/02/2020 08:00,80\n", []string{"01-02T08:00 p heart_rate 80"}},
		"settled by a later row":   {utc, "mrn,time,pulse\np,01/02/2020 08:00,80\np,13/02/2020 08:00,80.5\n", []string{"02-01T08:00 p heart_rate 80", pulse[0]}},
		"an ambiguous number":      {utc, "mrn;time;ldh\np;2020-02-13 08:00;1.234\n", []string{"unreadable 2: …set decimal"}},
		"thousands":                {utc, "mrn;time;ldh;pulse\np;2020-02-13 08:00;1.234;80,5\n", []string{"02-13T08:00 p ldh 1234", pulse[0]}},
		"an unknown column":        {utc, "mrn,time,zinc,pulse\np,2020-02-13 08:00,12,80.5\n", []string{`unmapped 2: "zinc"…`, pulse[0]}},
		"kept as the site's own":   {utc + "other_codes: keep", "mrn,time,zinc (umol/L)\np,2020-02-13 08:00,12\n", []string{"02-13T08:00 p zinc 12"}},
		"a patient is not assumed": {utc, "mrn,time,pulse\np,2020-02-13 08:00,80.5\n,2020-02-13 09:00,70\n", []string{pulse[0], "unreadable 3: …fill_down"}},
		"stays in the same rows": {utc + "tables: [{fill_down: [mrn]}]\noutcomes: {'1': died}",
			"mrn,dob,gender,ward,admission time,discharge time,outcome,time,pulse\n" +
				"p,1950-02-13,F,Main ICU,2020-02-12 10:00,2020-02-14 10:00,1,2020-02-13 08:00,80.5\n" +
				",1950-02-13,F,Main ICU,2020-02-12 10:00,2020-02-14 10:00,1,2020-02-13 09:00,70\n",
			[]string{"02-12T10:00 p admit Main ICU icu", "02-12T10:00 p age 69", "02-14T10:00 p discharge died", "02-12T10:00 p sex female", pulse[0], "02-13T09:00 p heart_rate 70"}},
		"an outcome is not guessed": {utc, "mrn,admitted,discharged,outcome\np,2020-02-12,2020-02-14,1\n", []string{"02-12T00:00 p admit", "unreadable 2: …under outcomes"}},
		"orders": {utc + "codes: {'*heparin*': enoxaparin}",
			"mrn,starttime,stoptime,drug\np,2020-02-12,2020-02-13 12:00,PredniSONE 5 mg\np,2020-02-12,,Hydrocortisone cream\np,2020-02-12,,LMW Heparin\n",
			[]string{"02-12T00:00 p corticosteroid", "02-13T00:00 p corticosteroid", "unmapped 3: …", "02-12T00:00 p enoxaparin"}},
		"a drug's own column": {utc + "no_value: [-1]\ncodes: {insulin: {name: insulin, values: {prn: 'no', iv: 'yes'}}}",
			"mrn,time,insulin\na,2020-02-13,none\nb,2020-02-13,0.00 U\nc,2020-02-13,-1\nd,2020-02-13,PRN\ne,2020-02-13,held\nf,2020-02-13,0.5 U\ng,2020-02-13,IV\nh,2020-02-13,Yes\n",
			[]string{`unreadable 6: column "insulin": "held" is not yes, no or a dose…`, "02-13T00:00 f insulin", "02-13T00:00 g insulin", "02-13T00:00 h insulin"}},
		"a row of dashes":         {utc, "mrn,time,pulse\n---,----------,-\np,2020-02-13 08:00,80.5\n\n(1 row affected)\n", pulse},
		"one dash a column":       {utc, "mrn,time,test,result\n-,-,-,-\np,2020-02-13 08:00,pulse,80.5\n", pulse},
		"as psql prints it":       {utc, " mrn | time | pulse\n-----+------+------\n p | 2020-02-13 08:00 | 80.5\n(1 row)\n", pulse},
		"as mysql prints it":      {utc, "+---+---+---+\n| mrn | time | pulse |\n+---+---+---+\n| p | 2020-02-13 08:00 | 80.5 |\n+---+---+---+\n", pulse},
		"full-width letters":      {utc + "codes: {PLS: heart_rate}", "ｍｒｎ,time,test,result,unit\np,２０２０－０２－１３ ０８：００,ＰＬＳ,８０．５,ｂｐｍ\np,2020-02-13 08:00,ＨＲ,80.5,\n", slices.Repeat(pulse, 2)},
		"the first filled column": {utc + "tables: [{columns: {value: num or text}}]", "mrn,time,test,num,text\np,2020-02-13 08:00,hr,80.5,__\np,2020-02-13 08:00,k,,>9\n", []string{pulse[0], "02-13T08:00 p potassium >9"}},
		"offsets":                 {"dates: minutes", "mrn,time,pulse\np,-30,80\np,43874,70\n", []string{"12-31T23:30 p heart_rate 80", "01-31T11:14 p heart_rate 70"}},
		"a misnamed column":       {"tables: [{columns: {patient: who}}]", "mrn,time,pulse\n", []string{`error: the mapping names a column "who"…`}},
	})
}

func TestRelatedFiles(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "README.txt", "Our export.")
	write(t, dir, "people.csv", "who,sex\np,m\n")
	write(t, dir, "visits.csv", "who,visit,in,out,how\np,v,2020-02-12 10:00,2020-02-14 10:00,home\n")
	write(t, dir, "labs.csv", "visit,time,code,value,state\nv,2020-02-13 08:00,k,4,done\nv,2020-02-13 09:00,k,5,void\nv,2020-02-15 08:00,k,6,done\n")
	reader := readerFor(t, `
zone: UTC
tables:
  - file: visits*
    columns: {patient: who, admitted: in, discharged: out, outcome: how}
    join: [{file: people*, on: who}]
  - file: labs*
    columns: {patient: who}
    join: [{file: visits*, on: visit}]
    unless: {state: [void]}
    during: [in, out]`)
	var got log
	must(t, reader.ReadFiles(t.Context(), []string{dir}, &got))
	expect(t, got.lines, "02-13T08:00 p potassium 4", "02-12T10:00 p admit", "02-14T10:00 p discharge alive", "02-12T10:00 p sex male")
}

func TestSuggestedMappingWorksOnceSettled(t *testing.T) {
	path := write(t, t.TempDir(), "labs.csv", "Pat,Sample date,Creatinine,Corrected bilirubin,Comment\np,2020-02-13 08:00,88.42,9,ok\n")
	draft, err := readerFor(t, "").Suggest(t.Context(), []string{path}, false)
	must(t, err)
	if !strings.Contains(draft, `# "Corrected bilirubin": {name: bilirubin`) {
		t.Errorf("no guess, as a comment, in\n%s", draft)
	}
	draft = strings.NewReplacer(`zone: ""`, "zone: UTC", `creatinine, unit: ""`, "creatinine, unit: umol/L").Replace(draft)
	var got log
	must(t, readerFor(t, draft).ReadFiles(t.Context(), []string{path}, &got))
	expect(t, got.lines, "02-13T08:00 p creatinine 1")
}
