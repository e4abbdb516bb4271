package sheet

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// ErrAmbiguous marks a number or date that can be read in two ways.
var ErrAmbiguous = errors.New("ambiguous")

// Number reads a finite number as this file spells them: with a decimal point
// or comma, and perhaps marks between thousands. Where the file's first rows do
// not show what "1,234" means, the error is ErrAmbiguous.
func (r *Reader) Number(cell string) (float64, error) {
	plain, err := r.Plain(cell)
	if err != nil {
		return 0, err
	}
	f, err := strconv.ParseFloat(plain, 64)
	if err != nil {
		return 0, notNumber(cell)
	}
	return f, nil
}

// Count reads a whole number that is not negative, from a cell of a column. So
// "1,016" is in thousands, unless the whole column looks written to three places.
func (r *Reader) Count(cell string, column int) (float64, error) {
	n, err := r.Number(cell)
	if errors.Is(err, ErrAmbiguous) && slices.ContainsFunc(r.head, func(w row) bool {
		return column < len(w.cells) && isNumeric(w.cells[column]) && !strings.HasSuffix(w.cells[column], "000")
	}) {
		n, err = r.Number(strings.NewReplacer(",", "", ".", "").Replace(cell))
	}
	if err == nil && (n < 0 || n != math.Trunc(n)) {
		return 0, fmt.Errorf("%q is not a count, as it reads as %v", cell, n)
	}
	return n, err
}

// Respeller returns a function like Reader.Plain for text from outside a table. The
// decimal mark is ".", "," or unknown. With keepPoints, "1.234" is never in thousands.
func Respeller(decimal string, keepPoints bool) func(string) (string, error) {
	r := &Reader{commas: keepPoints, shown: new(marks)}
	if decimal != "" {
		r.decimal = decimal[0]
	}
	return r.Plain
}

// Plain is like Number, but returns the number in Go's spelling.
func (r *Reader) Plain(cell string) (string, error) {
	if isPlain(cell) && (!EndsLikeThousands(cell) || r.pointIsDecimal()) {
		return cell, nil
	}
	text := strings.Map(plainSigns, norm.NFKC.String(cell))
	withPoint, point := respell(text, '.')
	withComma, comma := respell(text, ',')
	switch {
	case !point && !comma:
		return "", notNumber(cell)
	case !comma || withPoint == withComma:
		return withPoint, nil
	case !point:
		return withComma, nil
	}
	switch r.decimalMark() {
	case '.':
		return withPoint, nil
	case ',':
		return withComma, nil
	}
	return "", fmt.Errorf("%q is %w, as its mark may be for decimals or thousands (%s or %s)",
		cell, ErrAmbiguous, withPoint, withComma)
}

// EndsLikeThousands reports whether a point comes before the last three characters, as in "1.234".
func EndsLikeThousands(cell string) bool { return len(cell) > 4 && cell[len(cell)-4] == '.' }

func plainSigns(c rune) rune {
	switch c {
	case '−':
		return '-'
	case '’', '\'':
		return ' '
	}
	return c
}

func notNumber(cell string) error { return fmt.Errorf("%q is not a number", cell) }

// isPlain reports whether s is digits with at most one point, and perhaps a minus.
func isPlain(s string) bool {
	digits, points := 0, 0
	for i := range len(s) {
		switch c := s[i]; {
		case '0' <= c && c <= '9':
			digits++
		case c == '.':
			points++
		case c != '-' || i > 0:
			return false
		}
	}
	return digits > 0 && points <= 1
}

// respell rewrites a number that has the given decimal mark in Go's spelling.
func respell(text string, decimal byte) (string, bool) {
	sign := ""
	if text != "" && (text[0] == '-' || text[0] == '+') {
		sign, text = text[:1], text[1:]
	}
	exponent := ""
	if e := strings.IndexAny(text, "eE"); e >= 0 {
		text, exponent = text[:e], text[e:]
		if _, err := strconv.Atoi(exponent[1:]); err != nil {
			return "", false
		}
	}
	whole, fraction, pointed := strings.Cut(text, string(decimal))
	if mark := strings.IndexAny(whole, "., "); mark >= 0 {
		groups := strings.Split(whole, whole[mark:mark+1])
		if mark == 0 || mark > 3 || whole[0] == '0' || exponent != "" {
			return "", false
		}
		for _, group := range groups[1:] {
			if len(group) != 3 {
				return "", false
			}
		}
		whole = strings.Join(groups, "")
	}
	if digits := whole + fraction; digits == "" || strings.Trim(digits, "0123456789") != "" {
		return "", false
	}
	if pointed {
		whole += "." + fraction
	}
	return sign + whole + exponent, true
}

// enoughCommas is how many decimal commas show a habit, and not a slip.
const enoughCommas = 3

// pointIsDecimal reports whether the format settles "1.234". It does not if the
// numbers were typed as text, all with decimal commas.
func (r *Reader) pointIsDecimal() bool {
	if !r.commas {
		return false
	}
	shown := r.marksShown()
	return shown.points > 0 || shown.commas < enoughCommas
}

// decimalMark returns the mark that the first rows show, or '?'.
func (r *Reader) decimalMark() byte {
	if r.decimal != 0 {
		return r.decimal
	}
	switch shown := r.marksShown(); {
	case shown.points > 4*shown.commas:
		return '.'
	case shown.commas > 4*shown.points:
		return ','
	}
	return '?'
}

// marks counts the numbers that can only have a decimal point, and only a comma.
type marks struct{ points, commas int }

func (r *Reader) marksShown() marks {
	if r.shown == nil {
		r.shown = new(countMarks(r.head))
	}
	return *r.shown
}

func countMarks(rows []row) (shown marks) {
	for _, row := range rows {
		for _, cell := range row.cells {
			_, point := respell(cell, '.')
			_, comma := respell(cell, ',')
			if point && !comma {
				shown.points++
			} else if comma && !point {
				shown.commas++
			}
		}
	}
	return shown
}
