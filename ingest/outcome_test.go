package ingest_test

import "testing"

func TestOutcomes(t *testing.T) {
	const mapping = `{zone: UTC, codes: {"A41*": {outcome: Sepsis}, sep: {outcome: sepsis, values: {"2": "yes"}}, CPR: {outcome: cardiac arrest}, "6": hr}}`
	const sepsis, withdrawn = "02-01T09:00 p sepsis", "02-01T09:00 p sepsis retracted"
	const coded = `"code":{"coding":[{"code":"A41.9"}]},`
	verified := func(status string) string {
		return resource("Condition", "c", coded+`"onsetDateTime":@0900,"meta":{"lastUpdated":@1000},"verificationStatus":{"coding":[{"code":"`+status+`"}]}`)
	}
	update := func(segments ...string) string {
		return message("ADT^A60", "1200", append([]string{"PID|||p"}, segments...)...)
	}
	diagnosis := func(code, at, action string) string {
		return segment("DG1", map[int]string{3: code, 5: at, 21: action})
	}
	run(t, map[string]example{
		"events": {"", "time,patient,kind,code,value\n2020-02-01T08:00:00Z,p,outcome,sepsis,0\n2020-02-01T09:00:00Z,p,outcome,Sepsis,severe\n", []string{sepsis}},
		"a long table": {mapping, "patient,time,code,value\np,2020-02-01 08:00,sep,no\np,2020-02-01 09:00,sep,2\np,2020-02-01 10:00,sep,maybe\n",
			[]string{sepsis, `unreadable 4: "maybe" does not say whether sepsis happened…`}},
		"a column of labels": {mapping, "patient,time,sep\np,2020-02-01 08:00,0\np,2020-02-01 09:00,1\np,2020-02-01 10:00,1\nq,2020-02-01 10:00,1\n",
			[]string{sepsis, "02-01T10:00 q sepsis"}},
		"a column of onsets": {mapping, "patient,admitted,sep\np,2020-02-01 07:00,2020-02-01 09:00\nq,2020-02-01 07:00,yes\n",
			[]string{"02-01T07:00 p admit", sepsis, "02-01T07:00 q admit", `unreadable 3: column "sep" does not say when…`}},
		"OBX":                {mapping, oru("0905", "OBX|1|CWE|sep||373066001^Yes^SCT"), []string{sepsis}},
		"OBX, corrected":     {mapping, oru("0905", "OBX|1|ST|sep||N||||||C"), []string{withdrawn}},
		"DG1":                {mapping, update(diagnosis("6", "202002010800", ""), diagnosis("A41.9^Sepsis^I10", "202002010900", "")), []string{sepsis}},
		"DG1, deleted":       {mapping, update(diagnosis("A41.9", "202002010900", "D")), []string{withdrawn}},
		"DG1 with no time":   {mapping, update(diagnosis("A41.9", "", "")), []string{"unmapped 3: DG1-5 does not say when sepsis happened"}},
		"PR1":                {mapping, update("PR1|1||CPR||202002010900"), []string{"02-01T09:00 p cardiac_arrest"}},
		"Observation":        {mapping, observation(coded + `"valueBoolean":true`), []string{sepsis}},
		"Observation, false": {mapping, observation(coded + `"valueBoolean":false`), []string{withdrawn}},
		"Condition":          {mapping, verified("provisional") + verified("confirmed") + verified("refuted"), []string{sepsis, withdrawn}},
		"Procedure":          {mapping, resource("Procedure", "c", coded+`"status":"completed","performedPeriod":{"start":@0900}`), []string{sepsis}},
		"Flag":               {mapping, resource("Flag", "c", coded+`"status":"active","period":{"start":@0900}`), []string{sepsis}},
		"not mapped":         {"", verified("confirmed"), nil},
	})
}
