package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
)

// start is a Monday.
var start = time.Date(2030, 1, 7, 0, 0, 0, 0, time.UTC)

func after(text string) time.Time {
	d, err := time.ParseDuration(text)
	if err != nil {
		panic(err)
	}
	return start.Add(d)
}

// digestOf plays lines such as "2h set", each received so much later.
func digestOf(script string, lag time.Duration) *Digest {
	record := clinical.NewRecord("p")
	var events []clinical.Event
	var notices []alerts.Notice
	for line := range strings.SplitSeq(script, ",") {
		words := strings.Fields(line)
		e := clinical.Event{Time: after(words[0]), Received: after(words[0]).Add(lag), Patient: "p", Stay: "s", Kind: clinical.Kind(words[1]), Ward: "east"}
		n := alerts.Notice{Alert: alerts.Alert{ID: "a", Basis: 1, Rule: alerts.NEWS2, Priority: alerts.High, State: alerts.Open, Ward: "east", Updated: e.Time}}
		switch words[1] {
		case "admit":
			events = append(events, e)
		case "icu":
			e.Kind, e.Ward, e.Level = clinical.Transfer, "icu", clinical.ICU
			events = append(events, e)
		case "alive", "died":
			e.Kind, e.Value = clinical.Discharge, clinical.Word(words[1])
			events = append(events, e)
		case "set", "ill", "pulse":
			values := map[string]map[string]float64{
				"set": {"resp_rate": 16, "spo2": 98, "heart_rate": 70, "systolic_bp": 120},
				"ill": {"resp_rate": 26, "spo2": 90, "heart_rate": 135, "systolic_bp": 120}, "pulse": {"heart_rate": 70},
			}
			for code, value := range values[words[1]] {
				e.Kind, e.Code, e.Value = clinical.Observation, code, clinical.Number(value)
				events = append(events, e)
			}
		default:
			n.Change, n.Page = alerts.Change(words[1]), slices.Contains([]string{"raised", "worsened", "escalated", "undone"}, words[1])
			if n.Change == alerts.Cleared {
				n.State = alerts.Resolved
			}
			notices = append(notices, n)
		}
	}
	for _, e := range events {
		record.Apply(e)
	}
	d := NewDigest(record, events, notices)
	return &d
}

func reportOf(digests ...*Digest) *Report {
	c := NewCounter(Query{
		Periods: []Dates{{"2030-01-07", "2030-01-20"}}, Zone: time.UTC, Now: after("240h"),
		Grace: func(string) time.Duration { return time.Hour },
	})
	for _, d := range digests {
		c.Add(d)
	}
	return c.Report()
}

func TestWhatOnePatientAddsToEachFigure(t *testing.T) {
	for _, c := range []struct{ script, figure, want string }{
		{"0h admit, 1h set, 14h set, 27h1m set, 30h alive", OnTime, "2 of 3 too few"},
		{"0h admit, 1h ill, 2h31m set, 3h alive", OnTime, "1 of 2 too few"},
		{"0h admit, 1h set, 5h pulse, 10h pulse, 20h alive", OnTime, "1 of 2 too few"},
		{"0h admit, 1h set, 1h5m set, 1h10m set, 2h alive", OnTime, "1 of 1 too few"},
		{"0h admit, 1h ill, 2h icu, 50h set, 60h died", OnTime, "1 of 1 too few"},
		{"0h admit, 1h set", OnTime, "1 of 2 too few"},
		{"230h admit, 231h set", OnTime, "1 of 1 too few"},
		{"0h admit", OnTime, "0 of 1 not recorded"},
		{"0h admit, 1h raised, 2h escalated, 3h acknowledged, 4h worsened", Acknowledged, "1 of 2 too few"},
		{"0h admit, 1h raised, 2h escalated, 3h acknowledged, 4h worsened", AlertRate, "1 of 10 too few"},
		{"0h admit, 1h raised, 2h acknowledged, 3h undone, 4h cleared", Acknowledged, "0 of 1 too few"},
		{"0h admit, 1h raised, 2h cleared, 25h icu", NoAlertBefore, "0 of 1 too few"},
		{"0h admit, 1h raised, 2h cleared, 25h1m icu", NoAlertBefore, "1 of 1 too few"},
		{"0h admit, 1h raised, 50h icu", NoAlertBefore, "0 of 1 too few"},
		{"0h admit, 1h raised, 50h icu", NoRecentPage, "1 of 1 too few"},
		{"0h admit, 5h icu, 5h raised, 6h died", NoAlertBefore, "1 of 2 too few"},
		{"0h admit, 1h raised, 25h died", ThenDied, "1 of 1 too few"},
		{"0h admit, 230h raised, 231h died", ThenDied, "0 of 0 none"},
	} {
		f := reportOf(digestOf(c.script, 0)).Periods[0].Total.Figures[c.figure]
		if got := fmt.Sprintf("%d of %v %s", f.Count, f.Of, f.Why); got != c.want {
			t.Errorf("%s: %s is %s, want %s", c.script, c.figure, got, c.want)
		}
	}
}

func TestLoadedHistoryIsNoMissAndNoQuietWard(t *testing.T) {
	period := reportOf(digestOf("0h admit, 1h set, 48h died", 100*time.Hour)).Periods[0]
	if f := period.Total.Figures; f[NoAlertBefore].Why != NotWatched || f[AlertRate].Why != NotWatched || f[OnTime].Of != 2 || len(period.Unalerted) > 0 || len(period.Notes) != 1 {
		t.Errorf("%+v", period)
	}
}

func TestUnansweredCallsCountAsTheSlowest(t *testing.T) {
	var digests []*Digest
	for minutes := range 8 {
		digests = append(digests, digestOf(fmt.Sprintf("0h admit, 1h raised, 1h%dm acknowledged", minutes+1), 0))
	}
	ignored := digestOf("0h admit, 1h raised, 1h1m cleared", 0)
	f := reportOf(append(digests, ignored, ignored)...).Periods[0].Total.Figures
	if *f[MedianDelay].Value != 5 || f[LongDelay].Why != Unanswered || f[LongDelay].Value != nil {
		t.Errorf("median %v, 90th percentile %+v", *f[MedianDelay].Value, f[LongDelay])
	}
}

func TestWeeksFollowTheZonesClock(t *testing.T) {
	for name, c := range map[string]struct {
		Dates
		hours string
	}{
		"Europe/London":    {Dates{"2030-03-22", "2030-04-02"}, "[72 167 48]"},
		"America/Santiago": {Dates{"2022-09-11", "2022-09-12"}, "[23 24]"}, // the first day has no midnight
	} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		weeks := newCalendar(c.Dates, zone, Never)
		var hours []Instant
		for i := range weeks.names {
			hours = append(hours, (weeks.bounds[i+1]-weeks.bounds[i])/3600)
		}
		if fmt.Sprint(hours) != c.hours {
			t.Errorf("%s: weeks of %v hours", name, hours)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	whole := digestOf("0h admit, 1h set, 2h raised, 3h acknowledged, 20h icu, 30h died", 0)
	var back Digest
	if err := back.Unpack(whole.Pack()); err != nil || !cmp.Equal(&back, whole, cmpopts.EquateEmpty()) {
		f.Fatalf("%+v came back as %+v: %v", whole, back, err)
	}
	f.Add(whole.Pack())
	f.Fuzz(func(_ *testing.T, packed []byte) {
		var d Digest
		if d.Unpack(packed) == nil {
			reportOf(&d)
		}
	})
}
