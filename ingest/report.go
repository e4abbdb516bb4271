package ingest

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/clinical"
)

// Unless it prints all, a Report prints as they come only the first few rejections of each cause, and of each reason.
const (
	shownOfCause  = 20
	shownOfReason = 5
	shownReasons  = 30   // of each cause, in the summary
	mostReasons   = 1000 // further ones are counted as one
)

// Report tells a person at the command line what was not taken.
type Report struct {
	Out io.Writer
	// All prints every rejection, not only the first few.
	All bool

	causes   map[clinical.Cause]int
	printed  map[clinical.Cause]int
	groups   map[groupKey]*group
	unmapped map[string]int
	passed   map[string]int
}

// group counts the rejections whose reasons differ only in their particulars.
type group struct {
	groupKey
	count int
	first string
}

type groupKey struct {
	cause  clinical.Cause
	reason string
}

// particulars matches what differs between rejections for one reason: quotations, asides, numbers and times.
var particulars = regexp.MustCompile(`"(?:[^"\\]|\\.)*"(?: \(.*\))?|\(.*\)|[-+<>=]*\b\d[\w.:+-]*`)

// Reject counts a rejection, and prints it with its source and line if it is among the first. An unmapped code is printed once.
func (r *Report) Reject(x clinical.Rejection) {
	repeated := x.Cause == clinical.Unmapped && count(&r.unmapped, x.Code) > 1
	r.add(x.Cause, x.Reason, fmt.Sprintf("%s: line %d: %s", x.Source, x.Line, x.Reason), repeated)
}

// Unreadable is Reject for an error that names its own place.
func (r *Report) Unreadable(err error) { r.add(clinical.Unreadable, err.Error(), err.Error(), false) }

func (r *Report) add(cause clinical.Cause, reason, line string, repeated bool) {
	count(&r.causes, cause)
	key := groupKey{cause, particulars.ReplaceAllString(reason, "")}
	if r.groups[key] == nil && len(r.groups) >= mostReasons {
		key.reason = ""
	}
	g := r.groups[key]
	if g == nil {
		g = &group{groupKey: key, first: strings.Map(printable, line)}
		if r.groups == nil {
			r.groups = map[groupKey]*group{}
		}
		r.groups[key] = g
	}
	g.count++
	early := !repeated && (g.count <= shownOfReason || cause == clinical.Unmapped) && r.printed[cause] < shownOfCause
	if early || r.All {
		count(&r.printed, cause)
		fmt.Fprintln(r.Out, strings.Map(printable, line))
	}
}

// printable keeps a sender's text from steering the terminal.
func printable(c rune) rune {
	if c < ' ' || 0x7f <= c && c < 0xa0 {
		return ' '
	}
	return c
}

// Pass counts input that was not needed.
func (r *Report) Pass(what string) { count(&r.passed, what) }

// Count returns the number of rejections that have a cause.
func (r *Report) Count(cause clinical.Cause) int { return r.causes[cause] }

// Summarize prints what was passed over, and then the rejections of each cause by reason, commonest first.
func (r *Report) Summarize() {
	if len(r.passed) > 0 {
		fmt.Fprintln(r.Out, "passed over as not needed:", commonest(r.passed, len(r.passed), "%s %d"))
	}
	if n := r.causes[clinical.Unmapped]; n > 0 {
		fmt.Fprintf(r.Out, "set aside as unmapped: %d, under %d codes: %s\n", n, len(r.unmapped), commonest(r.unmapped, 10, "%q %d"))
		r.listReasons(clinical.Unmapped)
	}
	if n := r.causes[clinical.Implausible]; n > 0 {
		fmt.Fprintf(r.Out, "set aside as impossible: %d\n", n)
		r.listReasons(clinical.Implausible)
	}
	if n := r.causes[clinical.Unreadable]; n > 0 {
		fmt.Fprintf(r.Out, "could not be read: %d\n", n)
		r.listReasons(clinical.Unreadable)
	}
}

func (r *Report) listReasons(cause clinical.Cause) {
	groups := slices.DeleteFunc(slices.Collect(maps.Values(r.groups)), func(g *group) bool { return g.cause != cause })
	slices.SortFunc(groups, func(a, b *group) int { return cmp.Or(b.count-a.count, cmp.Compare(a.first, b.first)) })
	left := r.causes[cause]
	for i, g := range groups {
		if g.reason == "" && len(r.groups) >= mostReasons || i >= shownReasons && !r.All {
			continue
		}
		fmt.Fprintf(r.Out, "%8d like %s\n", g.count, g.first)
		left -= g.count
	}
	if left > 0 {
		fmt.Fprintf(r.Out, "%8d for other reasons\n", left)
	}
	if r.printed[cause] < r.causes[cause] {
		fmt.Fprintln(r.Out, "         (--all-rejects lists them all)")
	}
}

// commonest lists the keys with the highest counts, each in a format.
func commonest(counts map[string]int, most int, format string) string {
	keys := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	var parts []string
	for _, key := range keys[:min(most, len(keys))] {
		parts = append(parts, fmt.Sprintf(format, key, counts[key]))
	}
	if len(keys) > most {
		parts = append(parts, "…")
	}
	return strings.Join(parts, ", ")
}

// Err is the command's failure if any input was unreadable. What was only set aside is none.
func (r *Report) Err() error {
	if n := r.causes[clinical.Unreadable]; n > 0 {
		return fmt.Errorf("rejected as unreadable: %d", n)
	}
	return nil
}

func count[K comparable](counts *map[K]int, key K) int {
	if *counts == nil {
		*counts = map[K]int{}
	}
	(*counts)[key]++
	return (*counts)[key]
}

// Unadmitted warns of stays that have readings but no admission, and so no chart.
func (r *Report) Unadmitted(cohort *clinical.Cohort) {
	if stays := cohort.Unadmitted(); len(stays) > 0 {
		fmt.Fprintf(r.Out, "left out for want of an admit event: %d stays, such as %q\n", len(stays), stays[0].Stay)
	}
}
