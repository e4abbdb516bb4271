package sheet

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"
)

var (
	// grouped matches 1,001 and 1,00,001 with any usual mark, and perhaps decimals that are zero.
	grouped    = regexp.MustCompile(`^([1-9]\d{0,2}(?:[,.'’\pZ]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:[.,]00?)?$`)
	pointed    = regexp.MustCompile(`^(\d+)[.,]0+$`)
	scientific = regexp.MustCompile(`^(\d)(?:[.,](\d+))?[Ee]\+(\d{1,2})$`)
	notDigit   = regexp.MustCompile(`\D`)
)

// ID undoes what a spreadsheet does to an id that it takes for a number: "1,001",
// "1 001", "1001.0" and "1.001E+3" are all "1001". Any other text is unchanged.
// An id that has lost digits is an error, as it may now stand for several people.
func ID(text string) (string, error) {
	if text != "" && text[0] >= utf8.RuneSelf {
		if narrow := width.Narrow.String(text); narrow != text && !notDigit.MatchString(narrow) { // typed in full-width digits
			return narrow, nil
		}
	}
	if text == "" || text[0] < '0' || text[0] > '9' || !strings.ContainsFunc(text, func(c rune) bool { return c < '0' || c > '9' }) {
		return text, nil
	}
	if m := grouped.FindStringSubmatch(text); m != nil {
		return notDigit.ReplaceAllString(m[1], ""), nil
	}
	if m := pointed.FindStringSubmatch(text); m != nil {
		return m[1], nil
	}
	m := scientific.FindStringSubmatch(text)
	if m == nil {
		return text, nil
	}
	places, _ := strconv.Atoi(m[3])
	if len(m[2]) < places || strings.Trim(m[2][places:], "0") != "" {
		return text, fmt.Errorf("the id %q has been rounded by a spreadsheet: export it again, with that column as text", text)
	}
	return m[1] + m[2][:places], nil
}
