package table

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

func read(t *testing.T, text string) (*Table, *strings.Builder) {
	t.Helper()
	table, err := Read(strings.NewReader(text), "cases.csv", "n.d.")
	if err != nil {
		t.Fatal(err)
	}
	var notes strings.Builder
	table.Report(&notes)
	return table, &notes
}

func same(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}

func TestInputsAreFoundFromTheCells(t *testing.T) {
	table, notes := read(t, `id;Seen;crp;Cough;travel;site;stay_days;Result
1;31/01/2020;1,5;Yes;abroad;A;3;positive
2;01/02/2020;<0,5;0;Abroad.;A;4;negative
3;02/02/2020;NA;n.d.;contact;A;5;other
4;03/02/2020;0-4;no;home;A;6;Negative
5;04/02/2020;99999;TRUE;None;A;7;
`)
	fields, err := table.Inputs("result", nil)
	if err != nil {
		t.Fatal(err)
	}
	rows, _ := table.Rows(fields)
	same(t, FormatNumber(rows[1][0]), "<0.5")
	same(t, fmt.Sprintf("%.9v", rows), "[[1.5 1 0] [0.5 0 0] [NaN NaN 1] [NaN 0 2] [NaN 1 3]]")
	target, _ := table.Target("result", "")
	classes, _ := table.Classes(target)
	same(t, classes, "[1 0 NaN 0 NaN]")
	same(t, notes, `cases.csv: not used as inputs: id (an identifier), Seen (a date), site (constant), stay_days (an outcome)
cases.csv: line 5, column "crp": "0-4" is not one number, and is taken as missing
cases.csv: line 6, column "crp": 99999 mg/L is impossible, and is taken as missing
cases.csv: left out 2 rows in which "Result" is missing or of neither class
`)
}

func TestFaultsNameTheirPlace(t *testing.T) {
	good := "x,y\n" + strings.Repeat("1,yes\n2,no\n", 5)
	for text, want := range map[string]string{
		good + "high,no\n":                 `line 12, column "x": "high" is not a number`,
		"x,z\n1,2\n3,4\n":                  `there is no column "y"; the columns are x, z`,
		"x,y\n1,yes\n2,Yes\n3,1\n":         `column "y" holds a single class, "yes"; two are needed`,
		"x,y\n1,yes\n2,no\n":               `too few rows: "y" has 1 positive and 1 negative, and each class needs 5`,
		"x,y\n1,0\n2,1\n3,2\n":             `column "y" has more than two classes (0, 1, 2); name one with --positive`,
		strings.ReplaceAll(good, "2", "1"): "no column can be an input",
	} {
		table, _ := read(t, text)
		_, _, err := table.Problem("y", "", nil)
		same(t, err, "cases.csv: "+want)
	}
}

func TestFindingsAreReadAsPeopleTypeThem(t *testing.T) {
	sex := Field{Name: "sex", Kind: Choice, States: []string{"female", "male"}}
	fields := []Field{sex, Measure("bmi"), Measure("temperature"), Measure("protein_content"), Measure("immune_cells")}
	rows, err := Of(Findings{"Gender": "M", "weight": "81", "height": "180", "temperature": "38,5", "crp": "30", "saa": "100", "wbc": "9"}).Rows(fields)
	same(t, fmt.Sprint(rows, err), "[[1 25 38.5 20 NaN]] <nil>")
	for finding, want := range map[string]string{"101": "101 Cel is impossible", "1,234": "ambiguous", "hot": "not a number"} {
		if _, err := Of(Findings{"temperature": finding}).Rows(fields); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", finding, err)
		}
	}
}

func TestSampleCountsEqualCases(t *testing.T) {
	table, _ := read(t, "a,b,y\n"+strings.Repeat("1,,yes\n1,,no\n1,255,no\n", 5)+"1,3,\n")
	_, s, err := table.Problem("y", "", []string{"b"})
	if err != nil {
		t.Fatal(err)
	}
	same(t, fmt.Sprint(s.X, s.Y, s.Count, s.Of[15]), "[[NaN] [NaN] [255]] [1 0 0] [5 5 5] -1")
}

func TestChartsShowNothingLaterAsAnInput(t *testing.T) {
	var cohort clinical.Cohort
	add := func(stay string, hours time.Duration, kind clinical.Kind, code, value string, level clinical.Level) {
		at := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC).Add(hours * time.Hour)
		cohort.Add(clinical.Event{Time: at, Patient: "p" + stay, Stay: stay, Kind: kind, Code: code, Value: clinical.ParseValue(value), Ward: "w", Level: level})
	}
	add("1", 0, clinical.Admit, "", "", clinical.WardLevel)
	for hours, value := range map[time.Duration]string{1: "10", 5: "20", 48: ">30", 49: "999"} {
		add("1", hours, clinical.Observation, "crp", value, "")
	}
	add("1", 60, clinical.Observation, "ldh", "900", "")
	add("1", 70, clinical.Transfer, "", "", clinical.ICU)
	add("1", 80, clinical.Drug, "insulin", "", "")
	add("1", 240, clinical.Discharge, "", "died", "")
	add("2", 1, clinical.Admit, "", "", clinical.WardLevel)
	add("3", 2, clinical.Admit, "", "", clinical.WardLevel)
	add("3", 14, clinical.Discharge, "", "alive", "")

	const header = "stay,patient,crp,died,icu,stay_days,grade,drug_insulin\n"
	for snapshot, want := range map[Snapshot]string{
		{At: 2 * clinical.Day}:                          "1,p1,>30,yes,yes,10,III,yes\n2,p2,,,,,,\n3,p3,,no,no,0.5,I,no\n",
		{At: 2 * clinical.Day, First: true, Open: true}: "1,p1,15,yes,yes,10,III,yes\n2,p2,,,,,,\n",
	} {
		var out strings.Builder
		if err := FromCharts(cohort.Charts(), snapshot).Write(&out); err != nil {
			t.Fatal(err)
		}
		same(t, &out, header+want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("x,w,y\n" + strings.Repeat("1,a,yes\n2-3,b,no\n", 5))
	f.Fuzz(func(t *testing.T, text string) {
		table, err := Read(strings.NewReader(text), "fuzz")
		if err != nil {
			return
		}
		if _, s, err := table.Problem("y", "", nil); err == nil {
			for i := range s.Fields {
				for _, v := range s.Ordinal(i, s.Count) {
					if math.IsInf(v, 0) {
						t.Error("an infinite value was read")
					}
				}
			}
		}
	})
}

func TestDegreesOfAFindingStayApart(t *testing.T) {
	table, _ := read(t, `cough,pain,oxygen,crp,side,died
none,no,none,None,None,0
mild,mild,mask,12,right,1
severe,severe,mask,80,left,None
`)
	fields, err := table.Inputs("died", nil)
	same(t, err, "<nil>")
	rows, err := table.Rows(fields)
	same(t, []any{rows, err}, "[[[1 1 1 NaN NaN] [0 0 0 12 1] [2 2 0 80 0]] <nil>]")
	classes, err := table.Classes(Target{Column: "died", Positive: "1"})
	same(t, []any{classes, err}, "[[0 1 NaN] <nil>]")
	rows, err = Of(Findings{"cough": "None", "crp": "none"}).Rows(fields)
	same(t, []any{rows, err}, "[[[1 NaN NaN NaN NaN]] <nil>]")
	_, err = table.Values(YesNo("pain", "", ""))
	same(t, err, `cases.csv: line 3, column "pain": "mild" is not one of no, yes`)
}
