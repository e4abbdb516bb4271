package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/table"
	"github.com/wardcast/wardcast/internal/sheet"
)

var (
	// mayBeICU matches names that hospitals give both to intensive care and to wards, and any short abbreviation of a unit.
	mayBeICU = regexp.MustCompile(`\b[A-Z]{1,4}U\b|(?i:icu\b|\b(ccu|hdu|pacu|imc|coronary|critical|high dependency|recovery|intensiv\w*|burns?|resus\w*)\b)`)
	// belowICU matches names of the level just below.
	belowICU = regexp.MustCompile(`(?i)step.?down|intermediate|\b(post|non|ex)\b`)
)

// wardLines lists the wards that give intensive care or might, and names the rest in a comment.
func (d *Draft) wardLines(all []*source) []string {
	var wards tally
	labels := map[string]string{}
	for _, s := range all {
		if s.shape == unused || s.shape == moves && s.isAllICU() {
			continue
		}
		wards.addAll(s.wards)
		for ward := range s.wards.counts {
			labels[ward] = cmp.Or(labels[ward], s.wardNames.labelOf(ward))
		}
	}
	var questions, settled, ordinary []string
	seen := map[string]bool{}
	for _, ward := range wards.commonest() {
		if seen[sheet.Fold(ward)] {
			continue
		}
		seen[sheet.Fold(ward)] = true
		name := cmp.Or(labels[ward], ward)
		level := d.out.Sender.Level(name)
		line := fmt.Sprintf("%q: %s", ward, level)
		if name != ward {
			line = fmt.Sprintf("%q: {name: %q, level: %s}", ward, name, level)
		}
		switch isICU := level == clinical.ICU; {
		case isICU && belowICU.MatchString(name), !isICU && mayBeICU.MatchString(name):
			questions = append(questions, fmt.Sprintf("%s # TODO: icu if this gives intensive care, else ward; %s", line, rows(wards.count(ward))))
		case isICU || name != ward:
			settled = append(settled, line)
		default:
			ordinary = append(ordinary, ward)
		}
	}
	lines := slices.Concat(questions, settled)
	if len(ordinary) > 0 {
		lines = append(lines, "# TODO: these are read as ordinary wards; add any that gives intensive care, as in `T03: icu`.")
		lines = append(lines, wrapped(ordinary, d.most(60))...)
	}
	return lines
}

// wrapped lists some names in comments of a readable width, and counts the rest.
func wrapped(names []string, most int) (lines []string) {
	if len(names) > most {
		names = append(names[:most:most], fmt.Sprintf("and %d more", len(names)-most))
	}
	for len(names) > 0 {
		n := 1
		for n < len(names) && len(strings.Join(names[:n+1], "; ")) <= 120 {
			n++
		}
		lines, names = append(lines, remark(strings.Join(names[:n], "; "))), names[n:]
	}
	return lines
}

// outcomeLines explains the discharge codes that the reader does not know. Only a flag whose header speaks of death explains itself.
func (d *Draft) outcomeLines() (lines []string) {
	seen := map[string]bool{}
	for _, s := range d.sources {
		c := s.role("outcome")
		if c == nil {
			continue
		}
		for _, cell := range c.values.commonest() {
			code := table.Whole(cell)
			if seen[sheet.Fold(code)] || d.out.Sender.Outcome(code) != "" {
				continue
			}
			seen[sheet.Fold(code)] = true
			isFlag := c.fits(known().diedFlag) && len(c.values.where(func(cell string) bool {
				return !isYes.MatchString(table.Whole(cell)) && !isNo.MatchString(table.Whole(cell))
			})) == 0
			about := c.header + ", " + rows(c.values.count(cell))
			switch {
			case isFlag && isYes.MatchString(code):
				lines = append(lines, fmt.Sprintf("%q: died %s", code, remark(about)))
			case isFlag:
				lines = append(lines, fmt.Sprintf("%q: alive %s", code, remark(about)))
			default:
				lines = append(lines, fmt.Sprintf(`# %q: "" %s`, code, remark("TODO: alive, died or transferred", about)))
			}
		}
	}
	return lines
}

var isNo = regexp.MustCompile(`(?i)^(0|n|no|false)$`)
