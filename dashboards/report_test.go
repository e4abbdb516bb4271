package dashboards_test

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/store"
)

// A scriptedStay is the truth that the feed is written from, and that the naive count reads.
type scriptedStay struct {
	id, ward           string
	admitted, icu, end time.Time // icu may be zero
	died               bool
	sets               []scriptedSet
}

type scriptedSet struct {
	at  time.Time
	ill bool // NEWS2 is 9, and otherwise 0
}

func (s *scriptedStay) wardAt(t time.Time) string {
	if !s.icu.IsZero() && !t.Before(s.icu) {
		return "icu"
	}
	return s.ward
}

func (s *scriptedStay) row(t time.Time, rest string) string {
	return fmt.Sprintf("%s,p%s,%s,%s\n", t.UTC().Format(time.RFC3339), s.id, s.id, rest)
}

func (s *scriptedStay) setRows(set scriptedSet, status string) (rows []string) {
	for code, values := range map[string][2]int{"resp_rate": {16, 26}, "spo2": {98, 90}, "heart_rate": {70, 135}, "systolic_bp": {120, 120}} {
		value := values[0]
		if set.ill {
			value = values[1]
		}
		rows = append(rows, s.row(set.at, fmt.Sprintf("observation,%s,%d,,,%s-%d,%s", code, value, code, set.at.Unix(), status)))
	}
	return rows
}

// script returns two weeks of stays, and their rows in order of time.
func script(chance *rand.Rand, start time.Time) (stays []*scriptedStay, rows []string) {
	minutes := func(least, most int) time.Duration { return time.Duration(least+chance.IntN(most-least)) * time.Minute }
	for i := range 70 {
		s := &scriptedStay{id: strconv.Itoa(i), ward: []string{"east", "=west"}[i%2], admitted: start.Add(minutes(0, 12*24*60)), died: i%5 == 0}
		s.end = s.admitted.Add(minutes(24*60, 4*24*60))
		onWard := s.end
		if i%3 == 0 {
			s.icu = s.end.Add(-minutes(60, 20*60))
			onWard, rows = s.icu, append(rows, s.row(s.icu, "transfer,,,icu,icu,,"))
		}
		for at := s.admitted.Add(minutes(20, 90)); at.Before(onWard); {
			set := scriptedSet{at, chance.IntN(7) == 0}
			s.sets, rows = append(s.sets, set), append(rows, s.setRows(set, "")...)
			at = at.Add(map[bool]time.Duration{true: minutes(30, 150), false: minutes(5*60, 15*60)}[set.ill])
		}
		outcome := map[bool]string{true: "died", false: "alive"}[s.died]
		stays, rows = append(stays, s), append(rows, s.row(s.admitted, "admit,,,"+s.ward+",ward,,"), s.row(s.end, "discharge,,"+outcome+",,,,"))
	}
	slices.Sort(rows)
	return stays, rows
}

// naive holds, by "ward week figure", what was counted and out of how many.
type naive struct {
	zone   *time.Location
	counts map[string][2]float64
	delays map[string][]float64
}

func (n naive) keys(ward string, at time.Time, figure string) []string {
	day := at.In(n.zone)
	for day.Weekday() != time.Monday {
		day = day.AddDate(0, 0, -1)
	}
	week := day.Format(time.DateOnly)
	return []string{ward + " " + week + " " + figure, ward + "  " + figure, " " + week + " " + figure, "  " + figure}
}

func (n naive) add(ward string, at time.Time, figure string, counted bool, of float64) {
	for _, key := range n.keys(ward, at, figure) {
		pair := n.counts[key]
		if counted {
			pair[0]++
		}
		n.counts[key] = [2]float64{pair[0], pair[1] + of}
	}
}

func (n naive) addStay(s *scriptedStay, histories [][]alerts.Notice) {
	for at := s.admitted.Truncate(time.Hour); at.Before(s.end); at = at.Add(time.Hour) {
		inBed := map[string]float64{}
		for t := at; t.Before(at.Add(time.Hour)); t = t.Add(time.Minute) {
			if !t.Before(s.admitted) && t.Before(s.end) {
				inBed[s.wardAt(t)] += 1.0 / (24 * 60)
			}
		}
		for ward, days := range inBed {
			n.add(ward, at, "alerts_per_100_days", false, days)
		}
	}
	due := s.admitted.Add(12 * time.Hour)
	for _, set := range s.sets {
		n.add(s.ward, slices.MinFunc([]time.Time{due, set.at}, time.Time.Compare), "observations_on_time", set.at.Sub(due) <= time.Hour, 1)
		due = set.at.Add(map[bool]time.Duration{true: 30 * time.Minute, false: 12 * time.Hour}[set.ill])
	}
	if cmp.Or(s.icu, s.end).Sub(due) > time.Hour {
		n.add(s.ward, due, "observations_on_time", false, 1)
	}
	for _, history := range histories {
		n.addAlert(s, history)
	}
	for _, at := range s.deteriorations() {
		paged, standing := false, false
		for _, history := range histories {
			for _, notice := range history {
				if (notice.Page || notice.WouldPage) && notice.Rule == alerts.NEWS2 && notice.Updated.Before(at) {
					paged = paged || at.Sub(notice.Updated) <= 24*time.Hour
					standing = standing || !slices.ContainsFunc(history, func(n alerts.Notice) bool { return n.State == alerts.Resolved && n.Updated.Before(at) })
				}
			}
		}
		n.add(s.wardAt(at.Add(-time.Second)), at, "no_page_the_day_before", !paged, 1)
		n.add(s.wardAt(at.Add(-time.Second)), at, "no_alert_before", !paged && !standing, 1)
	}
}

func (s *scriptedStay) deteriorations() []time.Time {
	return slices.DeleteFunc([]time.Time{s.icu, map[bool]time.Time{true: s.end}[s.died]}, time.Time.IsZero)
}

func (n naive) addAlert(s *scriptedStay, history []alerts.Notice) {
	i := slices.IndexFunc(history, func(n alerts.Notice) bool { return n.Page || n.WouldPage })
	if i < 0 {
		return
	}
	first, found := history[i], ""
	for _, notice := range history {
		if notice.Change == alerts.Reviewed {
			found = notice.Review.Found
		}
	}
	soon := func(t time.Time) bool { return t.After(first.Updated) && t.Sub(first.Updated) <= 24*time.Hour }
	n.add(first.Ward, first.Updated, "alerts_per_100_days", true, 0)
	for figure, holds := range map[string]bool{
		"would_have_paged": first.WouldPage, "reviewed": found != "", "then_deteriorated": slices.ContainsFunc(s.deteriorations(), soon),
		"then_intensive_care": soon(s.icu), "then_died": s.died && soon(s.end),
	} {
		n.add(first.Ward, first.Updated, figure, holds, 1)
	}
	for _, choice := range alerts.Findings {
		n.add(first.Ward, first.Updated, "found_"+choice.Code, found == choice.Code, map[bool]float64{true: 1}[found != ""])
	}
	for rest := history; ; {
		page := slices.IndexFunc(rest, func(n alerts.Notice) bool { return n.Page })
		if page < 0 {
			return
		}
		call, delay := rest[page:], math.Inf(1)
		rest = nil
		if answer := slices.IndexFunc(call, func(n alerts.Notice) bool { return n.Change == alerts.Taken }); answer >= 0 {
			call, rest, delay = call[:answer], call[answer:], call[answer].Updated.Sub(call[0].Updated).Minutes()
		}
		n.add(call[0].Ward, call[0].Updated, "escalated", slices.ContainsFunc(call, func(n alerts.Notice) bool { return n.Change == alerts.Escalated }), 1)
		for _, figure := range []string{"acknowledged", "acknowledge_median", "acknowledge_p90"} {
			n.add(call[0].Ward, call[0].Updated, figure, rest != nil, 1)
			for _, key := range n.keys(call[0].Ward, call[0].Updated, figure) {
				n.delays[key] = append(n.delays[key], delay)
			}
		}
	}
}

// value returns +Inf where a figure should have none.
func (n naive) value(key string) float64 {
	pair, delays := n.counts[key], slices.Sorted(slices.Values(n.delays[key]))
	switch {
	case strings.HasSuffix(key, "_days") && pair[1] >= 20:
		return 100 * pair[0] / pair[1]
	case strings.HasSuffix(key, "_days"), pair[1] < 10:
		return math.Inf(1)
	case strings.HasSuffix(key, "_median"):
		return delays[int(math.Ceil(float64(len(delays))/2))-1]
	case strings.HasSuffix(key, "_p90"):
		return delays[int(math.Ceil(float64(9*len(delays))/10))-1]
	}
	return pair[0] / pair[1]
}

const reportDates = "from=2020-03-23&through=2020-04-12" // London's clocks go forward on 29 March

// agrees compares every line of the CSV, and the page's totals, with a naive count of the stays and their alerts' histories.
func (h hospital) agrees(zone *time.Location, stays []*scriptedStay) naive {
	h.Helper()
	lines, err := csv.NewReader(strings.NewReader(string(h.get("/report?format=csv&" + reportDates).body))).ReadAll()
	if err != nil {
		h.Fatal(err)
	}
	n := naive{zone, map[string][2]float64{}, map[string][]float64{}}
	for _, s := range stays {
		raised, _, _ := h.Store.Alerts(h.Context(), store.AlertFilter{Stay: s.id})
		var histories [][]alerts.Notice
		for _, a := range raised {
			history, _ := h.Store.History(h.Context(), a.ID)
			histories = append(histories, history)
		}
		n.addStay(s, histories)
	}
	unseen := maps.Clone(n.counts)
	for _, line := range lines[1:] {
		key := strings.Replace(line[2], "'=", "=", 1) + " " + line[3] + " " + line[4]
		delete(unseen, key)
		value, _ := strconv.ParseFloat(cmp.Or(line[5], "Inf"), 64)
		of, _ := strconv.ParseFloat(line[8], 64)
		if want := n.counts[key]; line[7] != fmt.Sprint(want[0]) || math.Abs(of-want[1]) > 0.001 || math.Abs(value-n.value(key)) > 0.001 || line[2] == "=west" {
			h.Errorf("%v, want %v from %v", line, n.value(key), want)
		}
	}
	if len(unseen) > 0 {
		h.Errorf("the report lacks %v", unseen)
	}
	_, _, page := h.visit("GET /reports?"+reportDates, "", "text/html")
	for key, pair := range n.counts {
		if figure, isTotal := strings.CutPrefix(key, "  "); isTotal {
			_, row, _ := strings.Cut(page, `<tr id="`+figure+`">`)
			if row, _, _ = strings.Cut(row, "</tr>"); !strings.Contains(row, fmt.Sprintf("<small>%.0f ", pair[0])) || !strings.Contains(row, fmt.Sprintf(" %.0f ", pair[1])) {
				h.Errorf("the page has %s, want %v", row, pair)
			}
		}
	}
	if links := strings.Count(page, `<a href="/stays/`); float64(links) != n.counts["  no_alert_before"][0] {
		h.Errorf("the page links to %d charts, want %v", links, n.counts["  no_alert_before"])
	}
	return n
}

func TestReportsAgreeWithANaiveCount(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	options := service.Options{Data: t.TempDir(), Config: config.Default(), Trial: true}
	zone, _ := time.LoadLocation("Europe/London")
	options.Config.Zone = zone
	chance, start := rand.New(rand.NewPCG(1, 2)), time.Date(2020, 3, 23, 0, 0, 0, 0, time.UTC)
	stays, rows := script(chance, start)

	h := open(t, options)
	post := func(rows ...string) {
		h.api(200, "POST /events", "time,patient,stay,kind,code,value,ward,level,id,status\n"+strings.Join(rows, ""), "Content-Type", "text/csv").has("rejected.#=0")
		if err := h.Stream.Log.Settle(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	post(rows[:len(rows)/4]...)
	h.stop()
	options.Trial = false
	h = open(t, options)
	for some := range slices.Chunk(rows[len(rows)/4:], 16) {
		post(some...)
		for id := range strings.FieldsSeq(strings.Trim(h.get("/alerts?state=open").text("alerts.*.id"), "[]")) {
			if answer := chance.IntN(8); answer < len(alerts.Findings) {
				h.api(200, "POST /alerts/"+id+"/review", `{"did":["observe"],"found":"`+alerts.Findings[answer].Code+`"}`)
			} else if answer < 7 {
				h.api(200, "POST /alerts/"+id+"/ack", "")
			}
		}
	}
	last := &scriptedStay{id: "last", ward: "east", admitted: start.AddDate(0, 0, 19), end: start.AddDate(0, 0, 19).Add(time.Hour)}
	post(last.row(last.admitted, "admit,,,east,ward,,"), last.row(last.end, "discharge,,alive,,,,"))
	stays = append(stays, last)
	n := h.agrees(zone, stays)
	for key, pair := range n.counts {
		if strings.HasPrefix(key, "  ") && (pair[0] == 0 || pair[0] == pair[1] || pair[1] < 10) {
			t.Errorf("the script does not exercise%s: %v", key, pair)
		}
	}

	post(stays[1].setRows(stays[1].sets[1], "retracted")...)
	stays[1].sets = slices.Delete(stays[1].sets, 1, 2)
	post(stays[2].row(last.end, "merge,,p-new,,,,"))
	h.api(204, "DELETE /patients/p0", "")
	h.agrees(zone, stays[1:])

	both := "/report?from=2020-03-30&through=2020-04-12&compare_from=2020-03-23&compare_through=2020-03-25"
	h.get(both).has("periods.1.total.figures.acknowledge_median.why=silent trial", "periods.1.trial.through=2020-03-25", "periods.0.total.figures.would_have_paged.count=0")
	east := h.as("nurse", access.Clinician, "east").get("/report?" + reportDates).has("periods.0.wards.*.ward=[east]")
	if listed := east.text("periods.0.unalerted.*.stay"); !strings.Contains(listed, "<nil>") {
		t.Errorf("the ward east may open stays that went on to intensive care: %s", listed)
	}
	h.as("planner", access.Planner).get("/report?"+reportDates).has("periods.0.wards.#=3", "periods.0.unalerted=<nil>")
	for _, query := range []string{"from=3/4/2020", "from=2020-04-02&through=2020-04-01", "compare_from=2020-03-01", "from=1990-01-01", "ward=East&format=unalerted"} {
		h.api(422, "GET /report?"+query, "")
	}
	h.get("/report?ward=East").has(`notes.0~named "East"`)
	h.get("/report?from=2031-01-01&through=2031-02-01").has("periods.0.total.figures.alerts_per_100_days.why=none")
}
