package sheet

import (
	"strings"
	"unicode/utf8"
)

// IsMissing reports whether a cell is empty, or holds what a database, a
// spreadsheet or a statistics program writes for no value. Letter case does not matter.
//
// "None" and "unknown" do not count, since they can be real answers. "NA" does,
// so do not ask about a cell that names a test, where it is sodium.
func IsMissing(cell string) bool {
	if cell != "" && cell[0] >= utf8.RuneSelf {
		cell = Normal(cell)
	}
	if len(cell) > len("#n/a") {
		return false
	}
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", `\n`, "?", ".", "-", "–", "—":
		return true
	}
	return false
}
