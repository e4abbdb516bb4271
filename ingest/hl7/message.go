// Package hl7 reads HL7 v2 messages, versions 2.3 to 2.8, and writes their
// acknowledgements and our own results. Fields are parsed only when they are used, so a fault in any
// other costs nothing.
package hl7

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/ianaindex"
)

// message is a list of segments, of which the first is MSH.
type message struct {
	segments []segment
	marks
}

// marks are the delimiters that a message declares. One that it leaves out is 0.
type marks struct {
	field, component, repetition, escape, subcomponent byte
}

type segment struct {
	text  string
	line  int
	marks *marks
}

// field is a field or a part of one, still escaped.
type field struct {
	raw   string
	marks *marks
}

var errNoHeader = errors.New("an HL7 message must start with an MSH segment")

// parse splits a message whose first line is numbered line.
func parse(text string, line int) (*message, error) {
	m := &message{segments: make([]segment, 0, 16)}
	for ; text != ""; line++ {
		if len(m.segments) > MaxSegments {
			return nil, fmt.Errorf("the message has more than %d segments", MaxSegments)
		}
		var s string
		s, text = cutLine(text)
		s = strings.TrimLeftFunc(s, isFiller)
		if s != "" {
			m.segments = append(m.segments, segment{strings.TrimRightFunc(s, isFiller), line, &m.marks})
		}
	}
	if len(m.segments) == 0 || !isHeader(m.segments[0].text) {
		return nil, errNoHeader
	}
	msh := m.segments[0].text
	declared, _, _ := strings.Cut(msh[4:], msh[3:4])
	declared += "\x00\x00\x00\x00"
	m.marks = marks{msh[3], declared[0], declared[1], declared[2], declared[3]}
	m.decode(m.header().field(18).text())
	return m, nil
}

// isFiller is true of what may surround a segment: spaces, NULs, a byte-order mark and MLLP's framing.
func isFiller(c rune) bool { return c <= ' ' || c == '\uFEFF' }

func isHeader(line string) bool {
	return len(line) > 5 && line[:3] == "MSH" && isMark(line[3]) && isMark(line[4]) && line[3] != line[4]
}

func isMark(c byte) bool {
	return strings.IndexByte("!\"#$%&'()*+,/:;<=>?@[\\]^_`{|}~", c) >= 0
}

// cutLine cuts at the first CR, LF or CRLF.
func cutLine(text string) (line, rest string) {
	if i := strings.IndexAny(text, "\r\n"); i >= 0 {
		return text[:i], strings.TrimPrefix(strings.TrimPrefix(text[i:], "\r"), "\n")
	}
	return text, ""
}

// decode turns a message into UTF-8, if MSH-18 names a part of ISO 8859.
func (m *message) decode(charset string) {
	_, part, _ := strings.Cut(charset, "8859")
	if part == "" {
		return
	}
	from, err := ianaindex.IANA.Encoding("ISO-8859-" + strings.TrimLeft(part, "/-_"))
	if err != nil || from == nil {
		return
	}
	for i := range m.segments {
		m.segments[i].text, _ = from.NewDecoder().String(m.segments[i].text) // an undefined byte becomes U+FFFD
	}
	m.segments[0] = m.header().with(17, "UNICODE UTF-8") // MSH-18, as MSH-1 is the separator
}

// sender returns MSH-3 and MSH-4 as "APP@FACILITY", or "" if the message names neither.
func (m *message) sender() string {
	name := strings.TrimSuffix(m.header().field(3).text()+"@"+m.header().field(4).text(), "@")
	return strings.Clone(strings.ToValidUTF8(name[:min(len(name), 200)], ""))
}

// with returns the segment with other text after its nth separator.
func (s segment) with(n int, text string) segment {
	bar := string(rune(s.marks.field))
	fields := strings.Split(s.text, bar)
	if n < len(fields) {
		fields[n] = text
	}
	s.text = strings.Join(fields, bar)
	return s
}

func (m *message) header() segment { return m.segments[0] }

func (s segment) name() string { return s.text[:min(3, len(s.text))] }

// field returns field n, numbered as the standard does. A segment that is absent has empty fields.
func (s segment) field(n int) field {
	if s.text == "" {
		return field{}
	}
	if s.name() == "MSH" {
		n-- // MSH-1 is the separator itself
	}
	return field{nth(s.text, s.marks.field, n), s.marks}
}

// nth returns what lies between the nth separator and the next.
func nth(text string, separator byte, n int) string {
	start := 0
	for ; n > 0 && start < len(text); start++ {
		if text[start] == separator {
			n--
		}
	}
	end := strings.IndexByte(text[start:], separator)
	if end < 0 {
		return text[start:]
	}
	return text[start : start+end]
}

// repeats returns the repetitions of a field.
func (f field) repeats() []field {
	if f.raw == "" {
		return nil
	}
	var all []field
	for raw := range strings.SplitSeq(f.raw, string(rune(f.marks.repetition))) {
		all = append(all, field{raw, f.marks})
	}
	return all
}

// part returns the text of component n, from 1, of the first repetition.
func (f field) part(n int) string { return f.subpart(n, 1) }

func (f field) subpart(n, sub int) string {
	if f.raw == "" {
		return ""
	}
	component := nth(nth(f.raw, f.marks.repetition, 0), f.marks.component, n-1)
	text := strings.TrimSpace(f.marks.unescape(nth(component, f.marks.subcomponent, sub-1)))
	if text == null {
		return ""
	}
	return text
}

// null is how a sender says that a value is now absent.
const null = `""`

func (f field) text() string { return f.part(1) }

// unescape leaves a stray escape character, or a sequence that it does not know, as it stands.
func (m *marks) unescape(text string) string {
	if strings.IndexByte(text, m.escape) < 0 {
		return text
	}
	var plain strings.Builder
	escape := string(rune(m.escape))
	for {
		before, rest, opened := strings.Cut(text, escape)
		sequence, after, closed := strings.Cut(rest, escape)
		plain.WriteString(before)
		if !opened {
			return plain.String()
		}
		if meaning, ok := m.meaning(sequence); ok && closed {
			plain.WriteString(meaning)
			text = after
		} else {
			plain.WriteString(escape)
			text = rest
		}
	}
}

// escapes are the letters that stand for the delimiters, in the order of marks.all.
const escapes = "FSRET"

func (m *marks) all() string {
	return string([]byte{m.field, m.component, m.repetition, m.escape, m.subcomponent})
}

func (m *marks) meaning(sequence string) (string, bool) {
	switch {
	case len(sequence) == 1 && strings.Contains(escapes, sequence):
		i := strings.Index(escapes, sequence)
		return m.all()[i : i+1], true
	case sequence == "H" || sequence == "N":
		return "", true
	case sequence == ".br":
		return " ", true
	case strings.HasPrefix(sequence, "X"):
		decoded, err := hex.DecodeString(sequence[1:])
		return string(decoded), err == nil
	}
	return "", false
}

// quote escapes text for a field.
func (m *marks) quote(text string) string {
	var quoted []byte
	all := m.all()
	for _, c := range []byte(text) {
		switch i := strings.IndexByte(all, c); {
		case c < ' ' || i >= 0 && m.escape == 0:
			quoted = append(quoted, ' ')
		case i >= 0:
			quoted = append(quoted, m.escape, escapes[i], m.escape)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(quoted)
}
