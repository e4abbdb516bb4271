// Package draft writes a first mapping for a hospital's export or feed.
//
// It finds what each table holds and how the tables refer to each other, names each code by
// the export's own dictionaries, and maps a code only if its LOINC code or whole label, its
// specimen, its unit and its values all agree. What a person must settle is marked TODO, and
// a guess has no effect until they do. No unit is guessed from the size of a value.
package draft

import (
	"fmt"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/ingest/table"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Draft gathers what a mapping must say. Tables are added whole; messages and events reach it as a feed.Sink.
type Draft struct {
	out      *feed.Output
	allCodes bool
	names    names

	sources  []*source
	messages *source // the codes and wards of all input that is not an exported table
	times    timeNeeds
}

// timeNeeds says which settings the times need.
type timeNeeds struct{ zone, order, offsets bool }

// New returns an empty Draft for the catalogue and mapping of out.
func New(out *feed.Output, allCodes bool) *Draft {
	return &Draft{out: out, allCodes: allCodes, names: newNames(out.Site.Catalogue)}
}

// AddTable reads a whole table.
func (d *Draft) AddTable(path string, rows *table.Preview) error {
	s := newSource(path, rows, d.out)
	if err := s.scan(rows, &d.times); err != nil {
		return err
	}
	d.sources = append(d.sources, s)
	return nil
}

// AddUnreadable has the mapping pass over a file, and say why.
func (d *Draft) AddUnreadable(path string, err error) {
	d.sources = append(d.sources, &source{path: path, reason: "TODO: it could not be read: " + err.Error()})
}

func (d *Draft) feed() *source {
	if d.messages == nil {
		d.messages = &source{shape: messages, out: d.out, items: map[string]*item{}}
	}
	return d.messages
}

// Event notes an event's ward, and its code if the catalogue lacks it.
func (d *Draft) Event(e clinical.Event) {
	s := d.feed()
	if e.Ward != "" {
		s.wards.add(e.Ward, mostItems)
	}
	if e.Kind == clinical.Observation && e.Code != "" && !d.out.Site.Catalogue.Measures(e.Code) {
		d.Unmapped(e.Code, "")
	}
}

// Reject notes whether a setting for times would have helped.
func (d *Draft) Reject(r clinical.Rejection) {
	d.feed()
	d.times.zone = d.times.zone || strings.Contains(r.Reason, sheet.ErrNoZone.Error())
}

// Unmapped notes a code that nothing explains.
func (d *Draft) Unmapped(code, label string) {
	if it := d.feed().item(code); it != nil {
		it.rows, it.label = it.rows+1, strings.Clone(label)
	}
}

// String returns the mapping as YAML. Call it once.
func (d *Draft) String() string {
	export := relate(d.sources)
	all := d.sources
	if d.messages != nil {
		all = append(all, d.messages)
	}
	for _, s := range all {
		for _, it := range s.items {
			it.verdict = d.judge(s, it)
		}
	}
	export.choose()
	codes := d.codeLines(all)

	var text strings.Builder
	text.WriteString("# A draft: settle each TODO, and use it with --mapping.\n")
	text.WriteString(strings.Join(d.settings(all), "\n") + "\n")
	for _, section := range []struct {
		key   string
		lines []string
	}{{"tables", export.tableLines(d.times.offsets)}, {"outcomes", d.outcomeLines()}, {"wards", d.wardLines(all)}, {"codes", codes}} {
		if len(section.lines) > 0 {
			fmt.Fprintf(&text, "\n%s:\n  %s\n", section.key, strings.Join(section.lines, "\n  "))
		}
	}
	return text.String()
}

func (d *Draft) settings(all []*source) (lines []string) {
	if zone := d.out.Sender.Zone; zone != "" {
		lines = append(lines, "zone: "+zone)
	} else if d.times.zone {
		lines = append(lines, `zone: "" # TODO: the times have no offset; name their zone, such as Europe/London`)
	}
	if d.times.offsets {
		lines = append(lines, "dates: minutes # TODO: the times are offsets; check that they count minutes, and not hours")
	} else if d.times.order {
		lines = append(lines, `dates: "" # TODO: day-first or month-first`)
	}
	var noValue tally
	unitNames, ambiguous := map[string]string{}, false
	for _, s := range all {
		for _, it := range s.items {
			if it.state == sure {
				noValue.addAll(it.noValue)
				ambiguous = ambiguous || it.ambiguous
				for _, unit := range it.units.commonest() {
					if mended := mendUnit(unit); mended != unit {
						unitNames[unit] = mended
					}
				}
			}
		}
	}
	if ambiguous {
		lines = append(lines, `decimal: "" # TODO: numbers such as 1,234 can be read in two ways; give the decimal mark, "." or ","`)
	}
	if words := first(noValue.commonest(), 30); len(words) > 0 {
		lines = append(lines, "no_value: "+list(words)+" # TODO: these stand where a number should; check that none is a result")
	} else {
		lines = append(lines, `no_value: [] # what stands for no reading, such as "-1"`)
	}
	if len(unitNames) > 0 {
		lines = append(lines, "unit_names: "+object(unitNames))
	}
	if d.messages == nil { // a live feed's new codes should show as unmapped
		lines = append(lines, "other_codes: ignore")
	}
	return lines
}
