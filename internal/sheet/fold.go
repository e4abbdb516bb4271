package sheet

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Normal returns text in Unicode's form NFKC, in which full-width letters are ordinary ones and an accent has one spelling.
func Normal(text string) string { return norm.NFKC.String(text) }

// Fold spells a word so that letter case and Unicode form do not matter.
func Fold(word string) string { return strings.ToLower(Normal(word)) }

// Key reduces a name to its lower-case letters and digits, so that
// "Heart Rate", "heart_rate" and "heartRate" are equal.
func Key(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, Normal(name))
}
