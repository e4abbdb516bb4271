package ingest

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/clinical"
)

// shownEach is how many rejections of each cause a Report prints.
const shownEach = 20

// Report tells a person at the command line what was not taken.
type Report struct {
	Out io.Writer
	// All prints every rejection, not only the first of each cause.
	All bool

	causes   map[clinical.Cause]int
	unmapped map[string]int
	passed   map[string]int
}

// Reject prints a rejection with its source and line, and counts it. An unmapped code is printed once.
func (r *Report) Reject(x clinical.Rejection) {
	nth := count(&r.causes, x.Cause)
	if x.Cause == clinical.Unmapped {
		if count(&r.unmapped, x.Code) > 1 && !r.All {
			return
		}
		nth = len(r.unmapped)
	}
	if nth <= shownEach || r.All {
		fmt.Fprintf(r.Out, "%s: line %d: %s\n", x.Source, x.Line, strings.Map(printable, x.Reason))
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

// Summarize prints the totals, if there are any.
func (r *Report) Summarize() {
	if n := r.causes[clinical.Implausible]; n > 0 {
		fmt.Fprintf(r.Out, "set aside as impossible: %d%s\n", n, r.hidden(n))
	}
	if n := r.causes[clinical.Unmapped]; n > 0 {
		fmt.Fprintf(r.Out, "set aside as unmapped: %d, under %d codes%s\n", n, len(r.unmapped), r.hidden(len(r.unmapped)))
	}
	if len(r.passed) > 0 {
		var parts []string
		for _, what := range slices.SortedFunc(maps.Keys(r.passed), func(a, b string) int {
			return cmp.Or(r.passed[b]-r.passed[a], cmp.Compare(a, b))
		}) {
			parts = append(parts, fmt.Sprintf("%s %d", what, r.passed[what]))
		}
		fmt.Fprintln(r.Out, "passed over as not needed:", strings.Join(parts, ", "))
	}
}

// Err is the command's failure if any input was unreadable. What was only set aside is none.
func (r *Report) Err() error {
	if n := r.causes[clinical.Unreadable]; n > 0 {
		return fmt.Errorf("rejected as unreadable: %d%s", n, r.hidden(n))
	}
	return nil
}

func (r *Report) hidden(n int) string {
	if n <= shownEach || r.All {
		return ""
	}
	return " (--all-rejects lists them all)"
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
