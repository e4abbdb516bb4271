package sheet

import (
	"regexp"
	"slices"
	"strings"
)

// isRule reports whether a row is a line of dashes, as database clients and Markdown draw beside a header, or Markdown's fence.
func isRule(w row) bool {
	text := strings.Join(w.cells, " ")
	if strings.HasPrefix(text, "```") {
		return filled(w.cells) == 1
	}
	return w.bad == nil && strings.Trim(text, "-=+:|_–—─ ") == "" &&
		slices.ContainsFunc([]string{"--", "==", "__", "––", "——", "──"}, func(run string) bool { return strings.Contains(text, run) })
}

var rowCount = regexp.MustCompile(`^\(\d+ rows?( affected)?\)$`)

// isFooter reports whether a row is no data if it comes last: totals, a rule, or a database client's count of rows.
func isFooter(w row) bool {
	first := w.cells[slices.IndexFunc(w.cells, isFilled)]
	switch first[0] {
	case '(':
		return rowCount.MatchString(first)
	case '+', '-', '=', '`':
		return len(first) > 2 && first[1] == first[2] && isRule(w)
	}
	return strings.EqualFold(first, "total")
}
