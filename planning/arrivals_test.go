package planning

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wardcast/wardcast/clinical"
)

func daily(days int, count func(day int) float64) (counts []DailyCount) {
	for d := range days {
		counts = append(counts, DailyCount{after(float64(d)).Format(time.DateOnly), count(d)})
	}
	return counts
}

func TestArrivalsFollowTheWeekAndTheDay(t *testing.T) {
	charts := queue{days: 84, peak: 200, course: exponential(2), share: func(day float64) float64 {
		return []float64{0.1, 1}[int(2*day)%2] * []float64{1, 1, 1, 1, 1, 0.5, 0.5}[int(day)%7]
	}}.charts(1)
	points := must(At(charts, after(84), nil, nil).Forecast(Query{Step: clinical.Span(12 * time.Hour)}))(t).Points
	near(t, "Monday morning", points[1].Admissions, 10, 3)
	near(t, "Monday afternoon", points[2].Admissions, 100, 10)
	near(t, "Sunday afternoon", points[14].Admissions, 50, 8)
}

func TestArrivalsFollowATrend(t *testing.T) {
	growing := must(Counting{}.Forecast(daily(40, func(d int) float64 { return 10 * math.Exp2(float64(d)/10) }), 3))(t)
	near(t, "the next day", growing.Dates[0].Mean, 160, 12)
	near(t, "growth in two days", growing.Dates[2].Mean/growing.Dates[0].Mean, math.Exp2(0.2), 0.06)
}

func TestArrivalIntervalsCover(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, dispersion := range []float64{1e-6, 0.2} {
		counts := daily(360, func(int) float64 {
			return distuv.Poisson{Src: random, Lambda: distuv.Gamma{Src: random, Alpha: 1 / dispersion, Beta: 1 / dispersion / 100}.Rand()}.Rand()
		})
		near(t, "coverage", must(Counting{}.Backtest(counts, 60, 1))(t)[0].Cover80, 0.82, 0.07)
	}
}

func TestLittleHistoryIsWideAndSaysWhy(t *testing.T) {
	steady := func(int) float64 { return 20 }
	short, long := must(Counting{}.Forecast(daily(2, steady), 7))(t), must(Counting{}.Forecast(daily(90, steady), 7))(t)
	width := func(a *Admissions) int { return a.Dates[6].Total.P90 - a.Dates[6].Total.P10 }
	if width(short) < 2*width(long) || len(short.Notes) != 1 || len(long.Notes) != 0 {
		t.Errorf("two days give a width of %d and %q; ninety give %d and %q", width(short), short.Notes, width(long), long.Notes)
	}
	near(t, "the week's total", short.Dates[6].Total.Mean, 140, 7)
}

func TestAMissingDateIsNotAZero(t *testing.T) {
	counts := slices.Delete(daily(60, func(int) float64 { return 20 }), 50, 58)
	near(t, "the next day", must(Counting{}.Forecast(counts, 1))(t).Dates[0].Mean, 20, 0.5)
}

// A feed that starts by loading the patients then in bed shows no earlier patient who has left.
func TestAFirstLoadIsNotMistakenForAWave(t *testing.T) {
	charts := slices.DeleteFunc(queue{days: 100, peak: 30, course: exponential(8)}.charts(1), func(c *clinical.Chart) bool {
		end, _, _ := c.Discharged()
		return end.Before(after(90))
	})
	point := last(must(At(charts, after(100), nil, nil).Forecast(Query{Days: new(14)}))(t).Series)
	near(t, "admissions", point.Admissions, 30, 4)
	near(t, "beds", point.Mean, 240, 30)
}

func TestReadDaily(t *testing.T) {
	want := []DailyCount{{"2024-01-13", 1200}, {"2024-01-15", 7}}
	for text, problem := range map[string]string{
		"date,admissions\n2024-01-15,7\n2024-01-13,1200\n":                                                    "",
		"Ward report\n\nDay;Site;Count\n13.01.2024;a;1000\n13.01.2024;b;200\n14.01.2024;a;\n15.01.2024;a;7\n": "",
		"when,patients\n2024-01-13,1200\n2024-01-15,7\n":                                                      "",
		"date,admissions\nyyyy-mm-dd,per 24h\n2024-01-13,1200\n2024-01-15,7\n":                                "",
		"Period,Site,Flow\ndate,ward,admissions\n2024-01-13,a,1200\n2024-01-15,a,7\n":                         "",
		"date,admissions\n2024-01-13,\"1,200\"\n2024-01-15,7\n":                                               "",
		"date;admissions\n2024-01-13;1.200\n2024-01-15;7\n":                                                   "",
		"ward,Datum,admissions\na,13.01.2024,1200\na,15.01.2024,7\n":                                          "",
		"day,when,count\nSat,2024-01-13,1200\nMon,2024-01-15,7\n":                                             "",
		"ward,from,to,count\na,2024-01-13,2024-01-14,1\n":                                                     "both from and to",
		"date;admissions\n2024-01-13;12.000\n2024-01-15;7.000\n":                                              "ambiguous",
		"date,admissions\n2024-01-13,1.016\n":                                                                 "not a count",
		"date,admissions\n,5\n2024-01-13,1\n":                                                                 ":2:",
		"date,a,b\n2024-01-13,1,2\n":                                                                          "--column",
		"date,admissions\n2024-01-13,1\n2024-01-14,-2\n":                                                      ":3:",
		"date,admissions\n2024-01-13,1\n2024-01-14,many\n":                                                    ":3:",
		"date,admissions\n01/02/2024,1\n":                                                                     "ambiguous",
	} {
		path := filepath.Join(t.TempDir(), "counts.csv")
		must(0, os.WriteFile(path, []byte(text), 0o600))(t)
		got, err := ReadDaily(path, "", "")
		if problem == "" && !slices.Equal(got, want) || problem != "" && (err == nil || !strings.Contains(err.Error(), problem)) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}
