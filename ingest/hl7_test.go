package ingest_test

import (
	"strings"
	"testing"
)

// message is sent on 1 February 2020 at a time such as "0900", in UTC.
func message(kind, sent string, segments ...string) string {
	return `MSH|^~\&|APP|H|||20200201` + sent + "+0000||" + kind + "|1|P|2.5\r" + strings.Join(segments, "\r") + "\r"
}

// segment writes a segment from its fields by number.
func segment(name string, fields map[int]string) string {
	all := []string{name}
	for n, text := range fields {
		all = append(all, make([]string, max(0, n+1-len(all)))...)
		all[n] = text
	}
	return strings.Join(all, "|")
}

func visit(ward, number string) string {
	return segment("PV1", map[int]string{2: "I", 3: ward, 19: number})
}

// adt is about patient p's stay v. It happened at a time, or else when it was sent.
func adt(trigger, sent, happened, ward string) string {
	if happened != "" {
		happened = "20200201" + happened
	}
	return message("ADT^"+trigger, sent, "EVN||||||"+happened, "PID|||p", visit(ward, "v"))
}

// oru holds patient p's results from 09:00.
func oru(sent string, results ...string) string {
	return message("ORU^R01", sent, append([]string{"PID|||p", "OBR|1||7||||202002010900"}, results...)...)
}

func TestHL7(t *testing.T) {
	const at, pulse = "02-01T09:00 p ", "OBX|1|NM|8867-4^^LN||80"
	taken := []string{at + "heart_rate 80"}
	local := func(times ...string) string {
		text := "MSH|^~\\&|APP|H|||20200101||ORU^R01|1|P|2.3\rPID|||p\r"
		for _, t := range times {
			text += pulse + "|||||||||" + t + "\r"
		}
		return text
	}
	run(t, map[string]example{
		"value types": {"", oru("0905", "OBX|1|SN|1988-5^^LN||<^10|mg/L", "OBX|2|ST|85354-9^^LN||140/90", "OBX|3|SN|BP||^130^/^85",
			"OBX|4|CWE|67775-7^^LN||LA9340-6^Alert^LN", "OBX|5|NM|wbc||7|10^9/L", "OBX|6|NM|hr||60~120", "OBX|7|ED|PDF||abc", "OBX|8|NM|6^Temp||37"), []string{
			at + "crp <10", at + "systolic_bp 140", at + "diastolic_bp 90", at + "systolic_bp 130", at + "diastolic_bp 85",
			at + "consciousness A", at + "wbc 7", "unreadable 9: …60~120", `unmapped 11: "6" (Temp)…`}},
		"a device": {"", oru("0905", "OBX|1|NM|150364^^MDC||98.6|266560^MDC_DIM_FAHR^MDC|||||R"), []string{at + "temperature 37"}},
		"each sender's codes": {`senders: {APP@H: {codes: {"6": {name: temp, unit: "[degF]"}}}, APP: {codes: {"6": hr}}}`,
			oru("0905", "OBX|1|NM|6||98.6"), []string{at + "temperature 37"}},
		"a local code on urine": {"", message("ORU^R01", "0905", "PID|||p", segment("OBR", map[int]string{15: "UR"}), "OBX|1|NM|K||12|mmol/L"), []string{"unmapped 4: …"}},
		"OUL":                   {"", message("OUL^R22", "0905", "PID|||p", segment("SPM", map[int]string{17: "202002010900"}), "OBR|1", pulse), taken},
		"X has no value":        {"", oru("0905", pulse+"||||||X"), []string{at + "heart_rate retracted"}},

		"a field's own offset":   {"zone: Asia/Tokyo", oru("0905", pulse+"|||||||||202002011000+0100"), taken},
		"then the sender's zone": {"senders: {APP: {zone: Europe/Paris}}", oru("0905", pulse), []string{"02-01T08:00 p heart_rate 80"}},
		"then MSH-7's":           {"zone: Asia/Tokyo", oru("0905", pulse), taken},
		"then the hospital's zone, through both clock changes": {"zone: Europe/London", local("202003290030", "202003290130", "202003290230", "202010250130", "202010250230"), []string{
			"03-29T00:30…", "03-29T01:30…", "03-29T01:30…", "10-25T00:30…", "10-25T02:30…"}},
		"and never UTC": {"", local("202003290030"), []string{"unreadable 3: …--zone"}},

		"five encoding characters":  {"", strings.Replace(oru("0905", pulse), `\&`, `\&#`, 1), taken},
		"other delimiters":          {"", strings.NewReplacer("|", "!", "^", "$").Replace(oru("0905", pulse)), taken},
		"LF, frames and a batch":    {"", "FHS|^~\\&\n\x0b" + strings.ReplaceAll(oru("0905", pulse), "\r", "\n") + "\x1c\r\nBTS|1\n", taken},
		"faults in unused fields":   {"", oru("0905", `ZXY|C:\temp|`+"\xff", "NTE", pulse+"||x^&~\\"), taken},
		"a type that is not needed": {"", message("SIU^S12", "0905", "PID|||p"), nil},
		"no patient":                {"", message("ORU^R01", "0905", pulse), []string{"unreadable 2: PID-3 names no patient"}},

		"an admission": {"wards: {T3: icu}", message("ADT^A01", "0900", "PID|||p||Doe^Jo||19500202|F", visit("T3^12^B", "v")),
			[]string{at + "admit T3 icu 12-B", at + "age 69", at + "sex female"}},
		"an outpatient": {"", message("ADT^A04", "0900", "PID|||p", "PV1||O"), nil},
		"outcomes": {"outcomes: {RIP: died}", discharged("20") + discharged("RIP") + discharged("02") + discharged("01") +
			message("ADT^A03", "0900", segment("PID", map[int]string{3: "p", 30: "Y"})), []string{
			at + "discharge died", at + "discharge died", at + "discharge transferred", at + "discharge alive", at + "discharge died"}},
		"a swap": {"", message("ADT^A17", "0900", "PID|||p", visit("A", "v"), "PID|||q", visit("B", "w")), []string{at + "transfer A ward", "02-01T09:00 q transfer B ward"}},
		"authorities keep ids apart": {"authority: OURS", identified("1^^^THEIRS") + identified("9^^^NHS^NH~1^^^THEIRS^MR") + identified("2^^^THEIRS^MR~1^^^OURS") + identified(`a\T\b`),
			[]string{"02-01T09:00 1@THEIRS …", "02-01T09:00 1@THEIRS …", "02-01T09:00 1 …", "02-01T09:00 a&b …"}},

		"doses": {"", message("RAS^O17", "0905", "PID|||p", "ORC|RE|1", "RXA|0|1|202002010900||11^Vancomycin 1 g IV|1|g",
			segment("RXA", map[int]string{3: "202002011000", 5: "11^Vancomycin", 20: "RE"})), []string{at + "vancomycin 1"}},
		"an order is not yet tomorrow's dose": {"", message("RDE^O11", "0905", "PID|||p", "ORC|NW|1", "RXE||7^Saline",
			"TQ1|||||||202002010900|202002050900", "RXC|A|8^Furosemide"), []string{at + "furosemide"}},
	})
}

func discharged(disposition string) string {
	return message("ADT^A03", "0900", "PID|||p", segment("PV1", map[int]string{36: disposition}))
}

func identified(ids string) string { return message("ADT^A02", "0900", "PID|||"+ids, visit("A", "v")) }

func TestHL7NameInLatin1(t *testing.T) {
	var got log
	text := "MSH|^~\\&|||||202002010900+0000||ADT^A08|1|P|2.5||||||8859/1\rPID|||p||M\xfcller^Zo\xeb"
	must(t, readerFor(t, "").ReadBytes([]byte(text), "in", "hl7", &got))
	if len(got.Events) != 1 || got.Events[0].Name != "Zoë Müller" {
		t.Errorf("got %+v", got.Batch)
	}
}

func TestHL7InAnyOrder(t *testing.T) {
	admit := adt("A01", "0800", "", "A")
	potassium := func(sent, value, status string) string {
		return oru(sent, "OBX|1|NM|2823-3^^LN||"+value+"|mmol/L|||||"+status+"|||20200201"+sent)
	}
	ordered := func(code, taken, sent, value, status string) string {
		return message("ORU^R01", sent, "PID|||p", "OBR|1||7||||20200201"+taken, "OBX|1|NM|"+code+"||"+value+"||||||"+status)
	}
	lab := func(taken, sent, value, status string) string {
		return ordered("potassium", taken, sent, value, status)
	}
	first := lab("0900", "0910", "7", "F")
	merge := func(sent, old, survivor string) string {
		return message("ADT^A40", sent, "PID|||"+survivor, "MRG|"+old)
	}
	dose := func(sent, action string) string {
		return message("RAS^O17", sent, "PID|||p", "ORC|RE|1", segment("RXA", map[int]string{3: "202002010900", 5: "insulin", 6: "4", 21: action}))
	}
	tell(t, []string{"potassium", "systolic_bp", "insulin"}, map[string]story{
		"C replaces":                {[]string{admit, potassium("0910", "3", "P"), potassium("0910", "7", "F"), potassium("0930", "4", "C")}, []string{"p v 08:00=A potassium=4"}},
		"D retracts":                {[]string{admit, potassium("0910", "7", "F"), potassium("0910", "", "D")}, []string{"p v 08:00=A"}},
		"W retracts":                {[]string{admit, potassium("0910", "7", "F"), potassium("0930", "7", "W")}, []string{"p v 08:00=A"}},
		"both halves of a pressure": {[]string{admit, oru("0910", "OBX|1|ST|BP||140/90"), oru("0920", `OBX|1|ST|BP||""||||||D`)}, []string{"p v 08:00=A"}},
		"a dose stands":             {[]string{admit, dose("0910", "A")}, []string{"p v 08:00=A insulin=4"}},
		"a dose is deleted":         {[]string{admit, dose("0910", "A"), dose("0920", "D")}, []string{"p v 08:00=A"}},

		"C with another specimen time":     {[]string{admit, first, lab("0830", "0930", "4", "C")}, []string{"p v 08:00=A potassium=4"}},
		"and corrected again":              {[]string{admit, first, lab("0830", "0930", "4", "C"), lab("0840", "0940", "5", "C")}, []string{"p v 08:00=A potassium=5"}},
		"and then withdrawn":               {[]string{admit, first, lab("0830", "0930", "4", "C"), lab("0830", "0940", "", "D")}, []string{"p v 08:00=A"}},
		"and then the order is used again": {[]string{admit, first, lab("0830", "0930", "4", "C"), lab("1000", "1010", "5", "F")}, []string{"p v 08:00=A potassium=4 potassium=5"}},
		"C in a series finds its own":      {[]string{admit, first, lab("1000", "1010", "6", "F"), lab("1000", "1030", "4", "C")}, []string{"p v 08:00=A potassium=7 potassium=4"}},
		"or replaces none":                 {[]string{admit, first, lab("1000", "1010", "6", "F"), lab("1020", "1030", "4", "C")}, []string{"p v 08:00=A potassium=7 potassium=6 potassium=4"}},
		"vitals share an order":            {[]string{admit, ordered("systolic_bp", "0900", "0900", "120", "F"), ordered("systolic_bp", "0905", "0910", "90", "C")}, []string{"p v 08:00=A systolic_bp=120 systolic_bp=90"}},

		"A11":                                  {[]string{admit, adt("A11", "0810", "", "A")}, nil},
		"A11, then admitted for the same time": {[]string{admit, adt("A11", "0810", "0800", "A"), adt("A01", "0820", "0800", "B")}, []string{"p v 08:00=B"}},
		"A12 undoes the last":                  {[]string{admit, adt("A02", "0900", "", "B"), adt("A02", "1000", "", "C"), adt("A12", "1010", "", "B")}, []string{"p v 08:00=A 09:00=B"}},
		"A12 undoes what it names":             {[]string{admit, adt("A02", "0900", "", "B"), adt("A02", "1000", "", "C"), adt("A12", "1010", "0900", "A")}, []string{"p v 08:00=A 10:00=C"}},
		"A13 opens the stay":                   {[]string{admit, adt("A03", "1000", "", "A"), adt("A13", "1010", "", "A")}, []string{"p v 08:00=A"}},
		"A13, then an earlier discharge":       {[]string{admit, adt("A03", "1000", "", "A"), adt("A13", "1010", "", "A"), adt("A03", "1020", "0930", "A")}, []string{"p v 08:00=A 09:30=alive"}},
		"A08 leaves intensive care":            {[]string{admit, adt("A02", "0830", "", "ICU"), adt("A08", "0900", "", "B")}, []string{"p v 08:00=A 08:30=ICU 09:00=B"}},
		"an A08 that was held up":              {[]string{admit, adt("A02", "0830", "", "ICU"), adt("A08", "0900", "", "B"), adt("A08", "0930", "0845", "ICU")}, []string{"p v 08:00=A 08:30=ICU 09:00=B"}},
		"A08 moves no one else":                {[]string{admit, adt("A08", "0900", "", "B")}, []string{"p v 08:00=A"}},

		"a merge, and into itself": {[]string{admit, merge("0830", "p", "q"), merge("0840", "q", "q"), potassium("0910", "4", "F")}, []string{"q v 08:00=A potassium=4"}},
	})
}

func TestMergedBackAgain(t *testing.T) {
	var got log
	text := adt("A01", "0800", "", "A") + message("ADT^A40", "0830", "PID|||q", "MRG|p") + message("ADT^A40", "0840", "PID|||p", "MRG|q") + oru("0910", "OBX|1|NM|hr||80")
	must(t, readerFor(t, "").ReadBytes([]byte(text), "in", "hl7", &got))
	expect(t, charts(got.Events, "heart_rate"), "q v 08:00=A heart_rate=80")
}
