package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/ingest/table"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Suggest drafts a mapping for files. What a person must settle is marked TODO,
// and a guess stays a comment until they do. No unit is guessed from a value's size.
func (r *Reader) Suggest(ctx context.Context, paths []string) (string, error) {
	paths, err := Files(paths)
	if err = cmp.Or(err, r.Check()); err != nil {
		return "", err
	}
	d := &draft{catalogue: r.site.Catalogue, sender: r.site.Sender(), seen: map[string]bool{}}
	for _, path := range paths {
		if err := r.survey(ctx, path, d); err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
	}
	return d.String(), nil
}

func (r *Reader) survey(ctx context.Context, path string, d *draft) error {
	file, err := Open(ctx, path)
	if err != nil {
		return err
	}
	defer file.Close()
	if file.Format != Table {
		return r.ReadFile(file, d)
	}
	out, err := r.output(path, d)
	if err != nil {
		return err
	}
	survey, err := table.Look(file.Reader, out)
	if err == nil {
		d.addTable(filepath.Base(path), survey)
	}
	return err
}

// draft is a Sink that gathers what a mapping must say.
type draft struct {
	catalogue *clinical.Catalogue
	sender    *feed.Sender

	needsZone, needsOrder          bool
	tables, codes, outcomes, wards []string // lines of YAML
	seen                           map[string]bool
}

// add appends a line to a section, unless the section has its key.
func (d *draft) add(section *[]string, key, line string) {
	if id := fmt.Sprintf("%p %s", section, strings.ToLower(key)); !d.seen[id] {
		d.seen[id], *section = true, append(*section, line)
	}
}

func (d *draft) Event(e clinical.Event) {
	if e.Ward != "" {
		d.addWard(e.Ward)
	}
}

func (d *draft) Reject(r clinical.Rejection) {
	d.needsZone = d.needsZone || strings.Contains(r.Reason, sheet.ErrNoZone.Error())
}

func (d *draft) Unmapped(code, label string) { d.addCode(&table.Seen{Code: code, Label: label}) }

func (d *draft) addWard(ward string) {
	d.add(&d.wards, ward, fmt.Sprintf("%q: %s", ward, d.sender.Level(ward)))
}

func (d *draft) addTable(name string, s *table.Survey) {
	d.needsZone, d.needsOrder = d.needsZone || s.NeedsZone, d.needsOrder || s.NeedsOrder
	stem, _, _ := strings.Cut(name, ".")
	d.tables = append(d.tables, fmt.Sprintf("- file: %q", strings.TrimPrefix(stem, "-")+"*"), "  columns:")
	for _, role := range s.Roles {
		line := fmt.Sprintf("    %s: %q", role[0], role[1])
		if role[1] == "" {
			line += " # TODO: name the column"
		}
		d.tables = append(d.tables, line)
	}
	if s.FillDown != "" {
		d.tables = append(d.tables, fmt.Sprintf("  fill_down: [%q] # TODO: check that an empty cell means the patient above", s.FillDown))
	}
	for _, seen := range s.Codes {
		d.addCode(seen)
	}
	for _, outcome := range s.Outcomes {
		if d.sender.Outcome(outcome) == "" {
			d.add(&d.outcomes, outcome, fmt.Sprintf("# %q: alive # TODO: alive, died or transferred", outcome))
		}
	}
	for _, ward := range s.Wards {
		d.addWard(ward)
	}
}

func (d *draft) addCode(seen *table.Seen) {
	about := fmt.Sprintf("%.60q", seen.Values)
	if len(seen.Values) == 0 {
		about = strconv.Quote(seen.Label)
	}
	v := d.catalogue.Find(seen.Name)
	var line string
	switch {
	case v != nil:
		entry, todo := entryFor(v, seen)
		line = fmt.Sprintf("%q: %s", seen.Code, entry)
		if todo != "" {
			line += " # TODO: " + todo + "; seen " + about
		}
	case seen.Name != "":
		line = fmt.Sprintf("%q: %s", seen.Code, seen.Name)
	default:
		line = fmt.Sprintf("%q: ignore # %s", seen.Code, about)
		if v := d.guess(cmp.Or(seen.Label, seen.Code), seen.IsDrug); v != nil {
			entry, todo := entryFor(v, seen)
			line = fmt.Sprintf("# %q: %s # TODO: a guess; %s", seen.Code, entry, strings.TrimPrefix(todo+"; seen "+about, "; "))
		}
	}
	d.add(&d.codes, seen.Code, line)
}

// entryFor returns a variable's entry under codes, and what it leaves to be settled.
func entryFor(v *clinical.Variable, seen *table.Seen) (entry, todo string) {
	if len(v.Words) > 0 {
		var values []string
		for _, value := range seen.Values {
			if _, err := v.Convert(clinical.ParseValue(value), ""); err != nil {
				values = append(values, fmt.Sprintf(`%q: ""`, value))
			}
		}
		if len(values) == 0 {
			return v.Name, ""
		}
		return fmt.Sprintf("{name: %s, values: {%s}}", v.Name, strings.Join(values, ", ")), strings.Join(slices.Sorted(maps.Keys(v.Words)), " or ")
	}
	if _, err := v.Convert(clinical.Number(v.Plausible.High), seen.Unit); err == nil || errors.Is(err, clinical.ErrImplausible) || v.Group == clinical.DrugGroup {
		if seen.Unit == "" || seen.Label != "" {
			return v.Name, ""
		}
		return fmt.Sprintf("{name: %s, unit: %q}", v.Name, seen.Unit), ""
	}
	units := append([]string{v.Unit}, v.CommonUnits()...)
	return fmt.Sprintf(`{name: %s, unit: ""}`, v.Name), "if none is sent, give the unit, " + strings.Join(units, " or ")
}

// guess returns the variable with the longest name, label or alias within a label.
func (d *draft) guess(label string, isDrug bool) (best *clinical.Variable) {
	if v := d.catalogue.Find(label); v != nil {
		return v
	}
	key, longest := sheet.Key(label), 4
	if strings.Contains(label, "%") {
		key += "pct"
	}
	for _, v := range d.catalogue.Variables() {
		for _, name := range append([]string{v.Name, v.Label}, v.Aliases...) {
			name = sheet.Key(name)
			if len(name) > longest && strings.Contains(key, name) && (!isDrug || v.Group == clinical.DrugGroup) {
				best, longest = v, len(name)
			}
		}
	}
	return best
}

func (d *draft) String() string {
	var text strings.Builder
	text.WriteString("# A draft: settle each TODO, and use it with --mapping.\n")
	if d.sender.Zone != "" {
		fmt.Fprintf(&text, "zone: %s\n", d.sender.Zone)
	} else if d.needsZone {
		text.WriteString("zone: \"\" # TODO: the times have no offset; name their zone, such as Europe/London\n")
	}
	if d.needsOrder {
		text.WriteString("dates: \"\" # TODO: day-first or month-first\n")
	}
	text.WriteString("no_value: [] # what stands for no reading, such as \"-1\"\n")
	for _, section := range []struct {
		title string
		lines []string
	}{{"tables:", d.tables}, {"outcomes:", d.outcomes}, {"wards: # TODO: check which give intensive care (icu)", d.wards}, {"codes:", d.codes}} {
		if len(section.lines) > 0 {
			fmt.Fprintf(&text, "\n%s\n  %s\n", section.title, strings.Join(section.lines, "\n  "))
		}
	}
	return text.String()
}
