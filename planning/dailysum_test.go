package planning

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

func TestACountrysTableByRegion(t *testing.T) {
	var regions, totalled string
	var want []DailyCount
	for day := range 20 {
		date := after(float64(day)).Format(time.DateOnly)
		rows := fmt.Sprintf("%s,north,%d\n%[1]s,south,30\n", date, 10+day)
		regions, totalled = regions+rows, totalled+rows+fmt.Sprintf("%s,Ruritania,%d\n", date, 40+day)
		want = append(want, DailyCount{date, float64(40 + day)})
	}
	for name, c := range map[string]struct{ rows, problem string }{
		"regions":              {rows: regions},
		"with the country":     {rows: totalled},
		"a region is late":     {rows: regions + "2024-01-21,north,30\n"},
		"a footnote":           {rows: regions + "\nSource: the ministry (2024),,\n"},
		"a row twice":          {regions + "2024-01-20,south,30\n", ":42: this repeats"},
		"a row that is broken": {regions + "2024-01-21;north;30\n", ":42:"},
	} {
		path := filepath.Join(t.TempDir(), "counts.csv")
		must(0, os.WriteFile(path, []byte("date,region,admissions\n"+c.rows), 0o600))(t)
		got, err := ReadDaily(path, "", "")
		if c.problem == "" && !slices.Equal(got, want) || c.problem != "" && (err == nil || !strings.Contains(err.Error(), c.problem)) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestBedsThatAreNewerThanTheAdmissions(t *testing.T) {
	q := Query{Daily: daily(40, func(int) float64 { return 50 }), DailyBeds: daily(42, func(day int) float64 { return float64(400 + day) })}
	now := must(Moment(time.Time{}, nil, q, time.UTC))(t)
	near(t, "the census", must(At(nil, now, nil, nil).Forecast(q))(t).Points[0].Mean, 441, 0)
}

func TestCountsCannotAnswerForIntensiveCare(t *testing.T) {
	q := Query{Daily: daily(40, func(int) float64 { return 50 }), Level: clinical.ICU}
	if _, err := At(nil, after(40), nil, nil).Forecast(q); !errors.Is(err, ErrQuery) {
		t.Errorf("got %v", err)
	}
}
