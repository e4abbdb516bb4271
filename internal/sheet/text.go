package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxRow is the most bytes that a row of text may have.
const MaxRow = 1 << 20

// text splits separated values into rows. Unlike encoding/csv it bounds a
// row's length, and a quote that is never closed costs one line, not the rest
// of the file.
type text struct {
	src   io.Reader
	err   error        // why src has ended
	block bytes.Buffer // for reading
	rest  string       // read, and not yet split
	sep   byte
	line  int
	cells []string
}

func (r *Reader) openText(content *bufio.Reader, o Options) error {
	t := &text{src: content}
	for t.err == nil && len(t.rest) < MaxRow && strings.Count(t.rest, "\n") < 30 {
		t.fill()
	}
	if named, ok := strings.CutPrefix(t.rest, "sep="); ok && named != "" && named[0] < utf8.RuneSelf { // Excel's way to say it
		t.sep = named[0]
		t.skipLine()
	} else {
		t.sep = separator(t.rest, o.IsHeader)
	}
	r.rows, r.commas = t, t.sep == ','
	return nil
}

// separator returns the one that gives a known header, or else splits most of the first rows evenly.
func separator(start string, isHeader func([]string) bool) byte {
	best, bestRows, bestWidth := byte(','), 0, 0
	for _, sep := range []byte(",;\t|") {
		if strings.IndexByte(start, sep) < 0 {
			continue
		}
		head, _ := sample(&text{rest: start, err: io.EOF, sep: sep}, 30, false)
		if recognise(head, isHeader) >= 0 {
			return sep
		}
		rows := map[int]int{}
		for _, row := range head {
			width := len(row.cells)
			rows[width]++
			if n := rows[width]; width > 1 && (n > bestRows || n == bestRows && width > bestWidth) {
				best, bestRows, bestWidth = sep, n, width
			}
		}
	}
	return best
}

// fill appends the next block of src to rest.
func (t *text) fill() {
	t.block.Reset()
	t.block.WriteString(t.rest)
	_, t.err = io.CopyN(&t.block, t.src, 32<<10)
	t.rest = t.block.String()
}

var (
	errShort = errors.New("the row goes on")
	errQuote = errors.New("a quote is not closed where its cell ends")
	errLong  = fmt.Errorf("the row is longer than %d MiB", MaxRow>>20)
	errUTF8  = errors.New("the text is not UTF-8: save the file as CSV UTF-8")
)

func (t *text) next() (row, error) {
	for {
		if t.rest == "" && t.err != nil {
			return row{}, t.err
		}
		first, start := t.line+1, t.rest
		if t.splitPlain() {
			return row{cells: t.cells, line: first}, nil
		}
		err := t.split()
		if err == nil {
			return row{cells: t.cells, blank: len(t.cells) == 1 && start[0] != '"' && t.cells[0] == "", line: first}, nil
		}
		if errors.Is(err, errShort) {
			if len(t.rest) <= MaxRow {
				if t.err != nil { // a row cut off by damage must not be taken for whole
					return row{}, t.err
				}
				t.fill()
				continue
			}
			err = errLong
			if strings.ContainsAny(t.rest[:MaxRow], "\r\n") {
				err = errQuote
			}
		}
		return row{line: first, bad: &RowError{first, err.Error(), t.skipLine()}}, nil
	}
}

// splitPlain is split for the usual row, eight bytes at a time. It declines one
// that has only one cell, or any space, quote, control character or non-ASCII text.
// Without it, "net learn" takes about a seventh longer on a long table.
func (t *text) splitPlain() bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	s, cells, start := t.rest, t.cells[:0], 0
	for i := 0; i+8 < len(s); i += 8 {
		b := s[i : i+8]
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		low := word &^ highs
		// Each sum sets a byte's high bit unless the byte is the separator, or is below '('.
		usual := ((low ^ ones*uint64(t.sep)) + ones*0x7f) & (low + ones*(0x80-'('))
		for marks := (^usual | word) & highs; marks != 0; marks &= marks - 1 {
			at := i + bits.TrailingZeros64(marks)/8
			switch c := s[at]; c {
			case t.sep:
				cells, start = append(cells, s[start:at]), at+1
			case '\n', '\r':
				if len(cells) == 0 {
					return false
				}
				cells = append(cells, s[start:at])
				t.cells, t.rest = cells, afterBreak(s[at:])
				t.line++
				return true
			case '#', '$', '%', '&':
			default:
				return false
			}
		}
	}
	return false
}

// split moves the next row from rest to cells, or changes nothing.
func (t *text) split() error {
	s, cells, sep := t.rest, t.cells[:0], t.sep
	i, breaks := 0, 1
	for {
		start := i
		for i < len(s) && s[i] != sep && s[i] != '\n' && s[i] != '\r' {
			i++
		}
		cell := trim(s[start:i])
		if cell != "" && cell[0] == '"' {
			var err error
			if cell, i, err = t.quoted(start); err != nil {
				return err
			}
			breaks += strings.Count(cell, "\n")
			cell = trim(cell)
		}
		if cell != "" && cell[0] == '\'' && isFormula(cell) {
			cell = cell[1:]
		}
		cells = append(cells, cell)
		if i == len(s) || s[i] != sep {
			break
		}
		i++
	}
	if (i == len(s) || s[i:] == "\r") && t.err != io.EOF { //nolint:errorlint // io.EOF is never wrapped
		return errShort
	}
	if !utf8.ValidString(s[:i]) {
		return errUTF8
	}
	t.cells, t.rest = cells, afterBreak(s[i:])
	t.line += breaks
	return nil
}

// quoted returns the text of the quoted cell that starts at rest[start], and where the cell ends.
func (t *text) quoted(start int) (cell string, end int, err error) {
	s := t.rest
	start += strings.IndexByte(s[start:], '"') + 1
	for end = start; ; end++ {
		n := strings.IndexByte(s[end:], '"')
		if n < 0 && t.err == nil {
			return "", 0, errShort
		} else if n < 0 {
			return "", 0, errQuote
		}
		end += n + 1
		if end == len(s) || s[end] != '"' {
			break
		}
	}
	cell = strings.ReplaceAll(s[start:end-1], `""`, `"`)
	for end < len(s) && s[end] == ' ' {
		end++
	}
	if end < len(s) && s[end] != t.sep && s[end] != '\n' && s[end] != '\r' {
		return "", 0, errQuote
	}
	return cell, end, nil
}

// skipLine passes over one line of any length, and returns it or its start.
func (t *text) skipLine() (line string) {
	t.line++
	for {
		end := strings.IndexAny(t.rest, "\r\n")
		if end < 0 {
			end = len(t.rest)
		}
		if line == "" {
			line = strings.Clone(t.rest[:min(end, MaxRow)])
		}
		t.rest = t.rest[end:]
		if len(t.rest) > 1 || t.err != nil {
			t.rest = afterBreak(t.rest)
			return line
		}
		t.fill()
	}
}

func afterBreak(s string) string {
	return strings.TrimPrefix(strings.TrimPrefix(s, "\r"), "\n")
}

// trim removes spaces of every kind, and the NULs that pad fixed-width exports.
func trim(cell string) string {
	if cell == "" || isVisibleASCII(cell[0]) && isVisibleASCII(cell[len(cell)-1]) {
		return cell
	}
	return strings.TrimFunc(cell, func(c rune) bool { return c == 0 || unicode.IsSpace(c) })
}

func isVisibleASCII(c byte) bool { return '!' <= c && c <= '~' }
