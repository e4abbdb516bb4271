package planning

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/testenv"
)

// counted simulates the daily counts of a hospital whose patients stay for a mean of so many days. Its count of beds is out by a share.
func counted(days int, stay, miscount float64, rate func(day int) float64) (q Query) {
	random := rand.New(rand.NewPCG(3, 4))
	beds, kept := math.Round(rate(0)*stay), math.Exp(-1/stay)
	var census []float64
	q.Daily = daily(days, func(day int) float64 {
		admitted := distuv.Poisson{Src: random, Lambda: rate(day)}.Rand()
		beds = distuv.Binomial{Src: random, N: beds, P: kept}.Rand() + distuv.Binomial{Src: random, N: admitted, P: math.Sqrt(kept)}.Rand()
		census = append(census, math.Round(beds*(1+miscount*random.NormFloat64())))
		return admitted
	})
	q.DailyBeds = daily(days, func(day int) float64 { return census[day] })
	return q
}

func steady(int) float64 { return 100 }

func TestTheStayIsLearnedFromTheBeds(t *testing.T) {
	for _, stay := range []float64{3, 15} {
		q := counted(120, stay, 0, steady)
		census := int(q.DailyBeds[119].Count)
		for name, q := range map[string]Query{"a column": q, "one census": {Daily: q.Daily, Census: &census}} {
			r := must(At(nil, after(120), nil, nil).Forecast(q))(t)
			if want := (Band{float64(census), census, census, census}); r.Points[0].Band != want {
				t.Errorf("%s starts at %v, want %v", name, r.Points[0].Band, want)
			}
			near(t, name+": beds", last(r.Series).Mean, 100*stay, 10*stay)
			near(t, name+": today's patients", r.Points[3].Present/float64(census), math.Exp(-3/stay), 0.07)
			near(t, name+": admissions", last(r.Series).Admissions, 100, 8)
		}
	}
	q := counted(120, 5, 0, steady)
	q.DailyBeds = q.DailyBeds[:117]
	r := must(At(nil, after(120), nil, nil).Forecast(q))(t)
	if now := r.Points[0]; now.P10 >= now.P90 || math.Abs(now.Mean-500) > 50 || !says(r.Notes, "last count of beds") {
		t.Errorf("from a census of three days ago: %+v, %q", now.Band, r.Notes)
	}
}

func TestTheSpreadIsLearnedFromPastErrors(t *testing.T) {
	width := func(miscount float64) float64 {
		r := must(At(nil, after(300), nil, nil).Forecast(counted(300, 5, miscount, steady)))(t)
		near(t, "cover", r.Replayed[0].Cover80, 0.8, 0.08)
		return float64(r.Points[1].P90 - r.Points[1].P10)
	}
	near(t, "width by chance alone", width(0), 2.56*math.Sqrt(500*(1-math.Exp(-0.4))), 6)
	near(t, "width with miscounts", width(0.1), 2.56*50*1.3, 40)
}

func TestTheBiasIsLearnedFromPastErrors(t *testing.T) {
	q := counted(200, 5, 0, steady)
	a := must(learnDaily(q.Daily, after(200), flatRhythm(monday.Location()), nil))(t)
	l := &ledger{arrivals: a, leaving: &a.rhythm}
	for _, beds := range q.DailyBeds {
		short := turnover{stay: 4.5, share: 1}
		l.beds = append(l.beds, beds.Count)
		l.courses = append(l.courses, course{present: func(d float64) float64 { return beds.Count * short.kept(d) }, stayed: func(d float64) float64 { return short.kept(d + 0.5) }})
	}
	c := l.correct() // stays that are taken to be a tenth too short would give 40 beds too few; the score includes the days of learning
	if week := c.scores[2]; math.Abs(week.Bias) > 25 || c.liftOn(5) < 1.04 {
		t.Errorf("%+v, and admissions are lifted by %v", week, c.lift)
	}
}

func TestAModelsBiasIsRemoved(t *testing.T) {
	h := At(queue{days: 60, peak: 60, course: exponential(5)}.charts(1), after(60), nil, nil)
	for _, stay := range []float64{2, 15} {
		for i := range h.Beds {
			h.Beds[i].Outlook = &forecast.Outlook{AsOf: h.Now}
			for d := range h.Beds[i].Outlook.Days {
				kept := math.Exp(-float64(d) / stay)
				h.Beds[i].Outlook.Days[d] = forecast.Chances{Ward: kept, Discharged: 1 - kept}
			}
		}
		near(t, "those still in bed", must(h.Forecast(Query{}))(t).Points[5].Present/float64(len(h.Beds)), math.Exp(-1), 0.04)
	}
}

func TestAWaveAfterACalmIsFollowed(t *testing.T) {
	rate := func(day int) float64 { return 30 * math.Exp2(max(float64(day-100), 0)/10) }
	q := counted(121, 8, 0, rate)
	week := last(must(At(nil, after(114), nil, nil).Forecast(q))(t).Series)
	if actual, today := q.DailyBeds[120].Count, q.DailyBeds[113].Count; float64(week.P90) < actual || float64(week.P50) < (today+actual)/2 {
		t.Errorf("from %v beds, a week ahead is %+v, and then %v were in use", today, week.Band, actual)
	}
}

func TestBacktestOnCounts(t *testing.T) {
	q := counted(130, 8, 0, func(day int) float64 { return 100 * math.Exp(math.Sin(float64(day)/12)) })
	q.DailyBeds = slices.Delete(q.DailyBeds, 110, 112)
	week := must(Backtest{Query: q, From: after(90)}.Run(t.Context(), nil))(t)[2]
	if week.Forecasts != 30 || week.MAE > 0.5*week.NaiveMAE {
		t.Errorf("got %+v", week)
	}
}

func TestIncompleteCounts(t *testing.T) {
	zeros := daily(60, func(day int) float64 { return []float64{40, 0}[min(day/50, 1)] })
	if a := must(Counting{}.Forecast(zeros, 7))(t); math.Abs(a.Dates[6].Total.Mean-280) > 10 || !says(a.Notes, "count as unknown") {
		t.Errorf("after ten zeros: %+v", a)
	}
	falling := daily(40, func(day int) float64 { return math.Round(5000 * math.Exp2(-float64(day)/6)) })
	if a := must(Counting{}.Forecast(falling, 7))(t); len(a.Notes) > 0 {
		t.Errorf("the end of a wave: %q", a.Notes)
	}
	counts := must(ReadDaily(testenv.Shared(t, "cases/reporting-lag.csv"), "", ""))(t)
	found, told, whole := must(Counting{}.Forecast(counts, 7))(t), must(Counting{Incomplete: new(3)}.Forecast(counts, 7))(t), must(Counting{Incomplete: new(0)}.Forecast(counts, 7))(t)
	near(t, "the week", found.Dates[6].Total.Mean, 266, 14)
	near(t, "the week without three dates", told.Dates[6].Total.Mean, 266, 14)
	if !says(found.Notes, "look incomplete") || len(whole.Notes) > 0 || whole.Dates[0].Mean >= found.Dates[0].Mean {
		t.Errorf("by default %+v, and taken as complete %+v", found, whole)
	}
}
