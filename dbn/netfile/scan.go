package netfile

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/wardcast/wardcast/dbn"
)

// A scanner splits BIF into words and signs. Commas count as spaces. After
// its first error it is at the end, so that a parser's loops all stop.
type scanner struct {
	source string
	at     int    // where the token begins
	end    int    // and ends
	token  string // a word, a quoted word with its quotes, a sign, or empty at the end
	err    error
}

const (
	spaces = " \t\r\n\f,"
	signs  = "{}()[]|;"
)

// endsWord marks the spaces and signs.
var endsWord = [256]bool{
	' ': true, '\t': true, '\r': true, '\n': true, '\f': true, ',': true,
	'{': true, '}': true, '(': true, ')': true, '[': true, ']': true, '|': true, ';': true,
}

func (s *scanner) fail(format string, args ...any) {
	if s.err == nil {
		line := 1 + strings.Count(s.source[:s.at], "\n")
		s.err = fmt.Errorf("%w: line %d: %s", dbn.ErrInvalid, line, fmt.Sprintf(format, args...))
	}
	s.at, s.end, s.token = len(s.source), len(s.source), ""
}

func (s *scanner) unexpected(wanted string) {
	if s.token == "" {
		s.fail("expected %s, but the file ends", wanted)
	}
	s.fail("expected %s, not %.40q", wanted, s.token)
}

// next moves to the next token.
func (s *scanner) next() {
	rest := s.skipSpace()
	size := 0
	switch {
	case rest == "":
	case endsWord[rest[0]]:
		size = 1
	case rest[0] == '"':
		quoted, err := strconv.QuotedPrefix(rest)
		if err != nil {
			s.fail("a quoted name is not closed")
			return
		}
		size = len(quoted)
	default:
		for size < len(rest) && !endsWord[rest[size]] {
			size++
		}
	}
	s.token, s.end = rest[:size], s.at+size
}

// skipSpace passes over spaces and comments, and returns what follows.
func (s *scanner) skipSpace() string {
	rest := s.source[s.end:]
	for {
		switch {
		case rest != "" && (rest[0] <= ' ' && endsWord[rest[0]] || rest[0] == ','):
			rest = rest[1:]
		case strings.HasPrefix(rest, "//"):
			_, rest, _ = strings.Cut(rest, "\n")
		case strings.HasPrefix(rest, "/*"):
			_, rest, _ = strings.Cut(rest, "*/")
		default:
			s.at = len(s.source) - len(rest)
			return rest
		}
	}
}

// take moves past the token if it is the given sign or keyword.
func (s *scanner) take(token string) bool {
	if !strings.EqualFold(s.token, token) {
		return false
	}
	s.next()
	return true
}

func (s *scanner) expect(token string) {
	if !s.take(token) {
		s.unexpected(strconv.Quote(token))
	}
}

// until reports whether there is more before the closing sign, and else moves past that.
func (s *scanner) until(closing string) bool {
	if s.token == "" {
		s.expect(closing)
	}
	return s.err == nil && !s.take(closing)
}

func (s *scanner) word() string {
	word := s.token
	if word == "" || endsWord[word[0]] {
		s.unexpected("a name")
		return ""
	}
	if word[0] == '"' {
		word, _ = strconv.Unquote(word) // next has checked it
	}
	s.next()
	return strings.Clone(word)
}

// numbers appends the numbers up to the next semicolon to dst.
func (s *scanner) numbers(dst []float64) []float64 {
	for s.until(";") {
		x, err := strconv.ParseFloat(s.token, 64)
		if err != nil {
			s.unexpected("a number")
		}
		dst = append(dst, x)
		s.next()
	}
	return dst
}

// skipProperty passes over a property, whose text is free, if one is next.
func (s *scanner) skipProperty() bool {
	if !strings.EqualFold(s.token, "property") {
		return false
	}
	for quoted := false; s.end < len(s.source) && (quoted || s.source[s.end] != ';'); s.end++ {
		quoted = quoted != (s.source[s.end] == '"')
	}
	s.next()
	s.expect(";")
	return true
}

// quote returns a name as one word.
func quote(name string) string {
	if strings.ContainsAny(name, spaces+signs+`"`) || name[0] == '/' {
		return strconv.Quote(name)
	}
	return name
}
