package store_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/store/storetest"
)

var midnight = time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC)

func onBothClickHouses(t *testing.T, test func(t *testing.T, server *storetest.Server, current bool)) {
	t.Run("ClickHouse", func(t *testing.T) { test(t, storetest.ClickHouse(t), false) })
	t.Run("Current", func(t *testing.T) { test(t, storetest.Current(t), true) })
}

// tangledHistory is a patient under three ids, whose events have so few times, values and ids that many collide.
func tangledHistory(random *rand.Rand, name string) (events []clinical.Event) {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	hour := func() time.Time { return midnight.Add(time.Duration(random.IntN(6)) * time.Hour) }
	aliases := []string{name + "a", name + "b", name + "c"}[:1+random.IntN(3)]
	ids := []string{"", "", "", "1", "2", "o/1", "o/2", "o/3" + clinical.Amends}[:1+random.IntN(8)]
	for range 30 {
		e := clinical.Event{Time: hour(), Patient: pick(aliases...), Stay: pick(name+"s", name+"s", name+"t", ""), ID: pick(ids...), Retracted: random.IntN(6) == 0}
		if random.IntN(3) == 0 {
			e.Issued = hour()
		}
		e.Kind = clinical.Kind(pick("observation", "observation", "observation", "observation", "drug", "admit", "admit", "transfer", "discharge", "merge"))
		switch e.Kind {
		case clinical.Admit, clinical.Transfer:
			e.Ward = pick("east", "west")
		case clinical.Discharge:
			e.Value = clinical.Word(pick("alive", "died"))
		case clinical.Merge:
			e = clinical.Event{Time: e.Time, Patient: e.Patient, Kind: e.Kind, Value: clinical.Word(pick(aliases...))}
		default:
			e.Code, e.Value = pick("x", "y"), clinical.ParseValue(pick("1", "2", "<2", "high"))
		}
		// The service stores a reading once, under the stay that it first had.
		if !slices.ContainsFunc(events, func(old clinical.Event) bool { old.Stay = e.Stay; return old == e }) {
			events = append(events, e)
		}
	}
	return events
}

// charted lists what the patients' records hold. It leaves out the stays of readings, which charts share.
func charted(events []clinical.Event) []string {
	var cohort clinical.Cohort
	for _, e := range events {
		cohort.Add(e)
	}
	lines := map[string]bool{}
	for _, e := range events {
		r := cohort.Record(e.Patient)
		for _, c := range append(slices.Clone(r.Charts()), r.ChartOrNew("")) {
			for kind, all := range map[string]map[string]*clinical.Series{"observation": maps.Collect(c.Observations()), "drug": maps.Collect(c.Drugs())} {
				for code, series := range all {
					for i := range series.Len() {
						lines[fmt.Sprintln(r.Patient, series.At(i).Time.UnixMicro(), kind, code, series.At(i).Value)] = true
					}
				}
			}
			for i, move := range c.Moves() {
				lines[fmt.Sprintln(r.Patient, move.Time.UnixMicro(), []string{"admit", "transfer"}[min(i, 1)], c.Stay, move.Ward)] = true
			}
			if at, outcome, ended := c.Discharged(); ended && outcome != clinical.Readmitted {
				lines[fmt.Sprintln(r.Patient, at.UnixMicro(), "discharge", c.Stay, outcome)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(lines))
}

func viewed(t *testing.T, conn clickhouse.Conn, database string) []string {
	rows := must(conn.Query(t.Context(), "SELECT patient, stay, time_us, kind, code, number, comparator, word, ward FROM "+database+".events_in_force"))(t)
	defer rows.Close()
	lines, seen := map[string]bool{}, map[string]bool{}
	for rows.Next() {
		var patient, stay, kind, code, comparator, word, ward string
		var micros int64
		var number *float64
		check(t, rows.Scan(&patient, &stay, &micros, &kind, &code, &number, &comparator, &word, &ward))
		if number != nil {
			word = fmt.Sprint(comparator, *number)
		}
		if kind == "admit" || kind == "transfer" {
			word = ward
		}
		if code == "" {
			code = stay
		}
		line := fmt.Sprintln(patient, micros, kind, code, word)
		if seen[stay+line] && kind != "transfer" { // a stay can go back and forth within one moment
			t.Errorf("twice in the view: %s", line)
		}
		lines[line], seen[stay+line] = true, true
	}
	check(t, rows.Err())
	return slices.Sorted(maps.Keys(lines))
}

func TestTheViewHoldsWhatTheChartsHold(t *testing.T) {
	testenv.Slow(t)
	random := rand.New(rand.NewPCG(1, 1))
	var histories [][]clinical.Event
	for i := range 120 {
		histories = append(histories, tangledHistory(random, fmt.Sprint("p", i)))
	}
	onBothClickHouses(t, func(t *testing.T, server *storetest.Server, _ bool) {
		s, conn := open(t, server.DSN("db")), storetest.Connect(t, server.DSN("default"))
		var sent []clinical.Event
		for _, part := range [][2]int{{0, 10}, {10, 11}, {11, 12}, {12, 20}, {20, 21}, {21, 30}} {
			from := len(sent)
			for _, history := range histories {
				for _, e := range history[min(part[0], len(history)):min(part[1], len(history))] {
					e.Received = midnight.Add(time.Duration(len(sent)) * time.Second)
					sent = append(sent, e)
				}
			}
			put(t, s, store.Batch{Events: sent[from:]})
			equal(t, fmt.Sprint("after ", part[1], " events each"), viewed(t, conn, "db"), charted(sent))
		}
		put(t, s, store.Batch{Events: sent[:len(sent)/2]})
		equal(t, "after a replay", viewed(t, conn, "db"), charted(sent))

		for _, table := range []string{"standing", "positions"} {
			check(t, conn.Exec(t.Context(), "TRUNCATE TABLE db."+table))
		}
		put(t, open(t, server.DSN("db")), store.Batch{})
		equal(t, "in tables that an earlier release filled", viewed(t, conn, "db"), charted(sent))
	})
}

func TestTheViewFollowsAStayToItsOwner(t *testing.T) {
	admit := clinical.Event{Time: midnight, Patient: "wrong", Stay: "s", Kind: clinical.Admit, Ward: "east"}
	pulse := clinical.Event{Time: midnight, Patient: "wrong", Stay: "s", Kind: clinical.Observation, Code: "x", Value: clinical.Number(1)}
	reassign := clinical.Event{Time: midnight, Patient: "wrong", Stay: "s", Kind: clinical.Reassign, Value: clinical.Word("right")}
	record := clinical.NewRecord("wrong")
	for _, e := range []clinical.Event{admit, pulse, reassign} {
		record.Apply(e)
	}
	onBothClickHouses(t, func(t *testing.T, server *storetest.Server, _ bool) {
		s := open(t, server.DSN("db"))
		for _, events := range [][]clinical.Event{{admit, pulse}, {reassign}, record.ForOwner(reassign)} {
			put(t, s, store.Batch{Events: events})
		}
		got := strings.ReplaceAll(strings.Join(viewed(t, storetest.Connect(t, server.DSN("db")), "db"), ""), fmt.Sprint(" ", midnight.UnixMicro()), "")
		equal(t, "the view", got, "right admit s east\nright observation x 1\n")
	})
}

func TestATimeIsRightOrNull(t *testing.T) {
	onBothClickHouses(t, func(t *testing.T, server *storetest.Server, current bool) {
		dsn := server.DSN("db")
		var events []clinical.Event
		for _, year := range []int{1960, 2020, 2150, 2400} {
			events = append(events, clinical.Event{Time: time.Date(year, 6, 1, 12, 0, 0, 0, time.UTC), Patient: "p", Kind: clinical.Drug, Code: "x"})
		}
		put(t, open(t, dsn), store.Batch{Events: events})
		conn := storetest.Connect(t, dsn)
		want := map[bool]string{false: "null 2020 null null", true: "1960 2020 2150 null"}[current]
		expect := func(table string) {
			var years []string
			check(t, conn.QueryRow(t.Context(), "SELECT groupArray(year) FROM (SELECT substring(ifNull(toString(time), 'null'), 1, 4) AS year FROM "+table+" ORDER BY time_us)").Scan(&years))
			equal(t, table, strings.Join(years, " "), want)
		}
		expect("events")
		expect("events_in_force")

		for _, toFormat1 := range []string{
			"ALTER TABLE events DROP COLUMN time", "TRUNCATE TABLE schema_version",
			"ALTER TABLE events ADD COLUMN time DateTime ALIAS toDateTime(intDiv(greatest(time_us, 0), 1000000))",
		} {
			check(t, conn.Exec(t.Context(), toFormat1))
		}
		check(t, open(t, dsn).Ping(t.Context()))
		expect("events")
	})
}

func resolvedAlertsFollowTheirStay(t *testing.T, s *store.Store) {
	move := func(kind clinical.Kind, hours time.Duration, ward string, retracted bool) store.Batch {
		return store.Batch{Events: []clinical.Event{{Time: midnight.Add(hours * time.Hour), Patient: "p", Stay: "s", Kind: kind, Ward: ward, Retracted: retracted}}}
	}
	resolved := store.Batch{Notices: []alerts.Notice{{Alert: alerts.Alert{ID: "a", Revision: 2, State: alerts.Resolved, Patient: "p", Stay: "s", Ward: "east", Opened: midnight}}}}
	put(t, s, move(clinical.Admit, 0, "east", false))
	for i, step := range []struct {
		batch store.Batch
		ward  string
	}{{resolved, "east"}, {move(clinical.Transfer, 1, "west", false), "west"}, {resolved, "west"}, {move(clinical.Transfer, 1, "west", true), "east"}} {
		put(t, s, step.batch)
		for _, ward := range []string{"east", "west"} {
			found, _, err := s.Alerts(t.Context(), store.AlertFilter{Wards: []string{ward}})
			if err != nil || (len(found) == 1 && found[0].Ward == ward) != (ward == step.ward) {
				t.Errorf("step %d: %s has %v, %v", i, ward, found, err)
			}
		}
		equal(t, "the ward in its history", must(s.History(t.Context(), "a"))(t)[0].Ward, "east")
	}
}
