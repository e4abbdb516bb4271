package draft

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/sheet"
)

// most returns how many lines of a kind are written.
func (d *Draft) most(usual int) int {
	if d.allCodes {
		return math.MaxInt
	}
	return usual
}

// sorted returns a source's items, the commonest first.
func (s *source) sorted() []*item {
	return slices.SortedFunc(maps.Values(s.items), func(a, b *item) int { return cmp.Or(b.rows-a.rows, cmp.Compare(a.code, b.code)) })
}

// codeLines lists each source's codes. One list serves all tables, so a table gets a prefix if it has a code that means something else in another.
func (d *Draft) codeLines(all []*source) (lines []string) {
	meanings, written := map[string]string{}, map[string]bool{}
	isCoded := func(s *source) bool { return s.shape == long || s.shape == orders }
	for _, s := range slices.Concat(slices.DeleteFunc(slices.Clone(all), isCoded), slices.DeleteFunc(slices.Clone(all), func(s *source) bool { return !isCoded(s) })) {
		items := s.sorted()
		if s.shape == lookup {
			items = slices.DeleteFunc(items, func(it *item) bool { return s.reason != joined || !it.isPersonal() })
		} else if s.shape == unused {
			continue
		}
		if s.shape != lookup && s.shape != messages && slices.ContainsFunc(items, func(it *item) bool {
			other, used := meanings[sheet.Fold(it.code)]
			return used && other != it.meaning()
		}) {
			s.prefix = s.stem() + ":"
		}
		items = slices.DeleteFunc(items, func(it *item) bool {
			key := sheet.Fold(s.prefix + it.code)
			meanings[key] = cmp.Or(meanings[key], it.meaning())
			return written[key]
		})
		section := d.section(s, items, written)
		if len(section) > 0 && s.shape != messages {
			heading := s.name()
			if s.dictionary != nil {
				heading += ", with the labels of " + s.dictionary.name()
			}
			lines = append(lines, remark("--- "+heading))
		}
		lines = append(lines, section...)
	}
	return lines
}

// section lists what is sure, then what is guessed, then the commonest of the rest.
func (d *Draft) section(s *source, items []*item, written map[string]bool) []string {
	var mapped, asked, rest []string
	var drugs tally
	all, placed, tailCodes, tailRows := 0, 0, 0, 0
	for _, it := range items {
		all += it.rows
		if it.state == sure {
			placed += it.rows
		}
	}
	mostRest := d.most(8)
	if 2*placed < all && s.shape != orders && s.role("time") != nil || s.shape == messages {
		mostRest = d.most(40)
	}
	for _, it := range items {
		key := sheet.Fold(s.prefix + it.code)
		if written[key] {
			continue
		}
		misleading := d.readsItself(s, it)
		code := strconv.Quote(s.prefix + it.code)
		switch {
		case it.state == sure && s.shape == orders && it.label == "" && s.prefix == "":
			drugs.addTimes(it.variable, it.rows, mostItems)
			continue
		case it.state == sure && it.todo != "":
			mapped = append(mapped, code+": "+it.meaning()+" "+remark("TODO: "+it.todo, it.about(true)))
		case it.state == sure:
			mapped = append(mapped, code+": "+it.meaning()+" "+remark(it.about(false)))
		case it.state == guessed && misleading:
			asked = append(asked, code+": ignore "+remark("TODO: perhaps "+it.entry(), it.todo, it.about(true)))
		case it.state == guessed && (!it.partial || len(asked) < d.most(20)):
			asked = append(asked, "# "+code+": "+it.entry()+" "+remark("TODO: "+it.todo, it.about(true)))
		case misleading, len(rest) < mostRest && it.isWorthALine(s, d.allCodes):
			rest = append(rest, code+": ignore "+remark(it.about(true)))
		default:
			tailCodes, tailRows = tailCodes+1, tailRows+it.rows
			continue
		}
		written[key] = true
	}
	if names := drugs.commonest(); len(names) > 0 {
		for i, name := range names {
			names[i] = fmt.Sprintf("%s %d", name, drugs.count(name))
		}
		mapped = append(mapped, remark("Rows known by the drug's name: "+strings.Join(names, ", ")))
	}
	if tailCodes > 0 && (s.shape != stays || s.role("time") != nil) {
		rest = append(rest, remark(fmt.Sprintf("Left out: %d more, in %s. --all-codes lists them.", tailCodes, rows(tailRows))))
	}
	return slices.Concat(mapped, asked, rest)
}

// readsItself reports whether the reader takes a code for a variable unless it is told not to.
// A column with no entry under its table's prefix would take another table's.
func (d *Draft) readsItself(s *source, it *item) bool {
	if s.prefix != "" && s.shape != long && s.shape != orders {
		return true
	}
	known := func(code string) bool { return d.out.Known(clinical.Observation, code) != "" }
	return s.shape != orders && s.shape != messages && it.rows > 0 && (it.usual != "" || known(it.code) || s.role("loinc") != nil && known(it.loinc))
}

// isWorthALine reports whether a person might find a variable in a code that is not understood.
func (it *item) isWorthALine(s *source, all bool) bool {
	return all || s.shape == messages || 2*it.numbers > it.rows && s.role("time") != nil
}

// meaning returns what the draft maps a code to, or "".
func (it *item) meaning() string {
	if it.state != sure {
		return ""
	}
	return it.entry()
}

// entry returns the value under codes.
func (it *item) entry() string {
	switch {
	case len(it.unclear) > 0:
		meanings := map[string]string{}
		for _, value := range it.unclear {
			meanings[value] = ""
		}
		return fmt.Sprintf("{name: %s, values: %s}", scalar(it.variable), object(meanings))
	case it.askUnit || it.unit != "":
		return fmt.Sprintf("{name: %s, unit: %q}", scalar(it.variable), it.unit)
	}
	return scalar(it.variable)
}

// about describes a code in the export's own words.
func (it *item) about(withValues bool) string {
	parts := []string{fmt.Sprintf("%.60s", it.label), it.specimen, it.loinc, cmp.Or(append(first(it.units.commonest(), 1), it.statedUnit)...), rows(it.rows)}
	if values := first(it.values.commonest(), 3); withValues && len(values) > 0 && (it.numbers > 0 || it.state != unknown) {
		for i, value := range values {
			values[i] = fmt.Sprintf("%.20s", clinical.ParseValue(value)) // a workbook stores 17 digits
		}
		parts = append(parts, "such as "+strings.Join(values, ", "))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}
