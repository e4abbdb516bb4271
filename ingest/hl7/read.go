package hl7

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// MaxMessage is the most bytes in one message.
const MaxMessage = 16 << 20

// MaxSegments is the most segments in one message.
const MaxSegments = 20_000

// ErrTooLong refuses a message of more than MaxMessage bytes.
var ErrTooLong = fmt.Errorf("the message is longer than %d MiB", MaxMessage>>20)

// Read reads any number of messages, which may be in a batch's envelope or in MLLP frames.
func Read(src *bufio.Reader, out *feed.Output) error {
	lines := bufio.NewScanner(src)
	lines.Buffer(nil, MaxMessage)
	lines.Split(scanLines)
	var pending []byte
	line, first := 0, 1
	flush := func() {
		if len(bytes.TrimFunc(pending, isFiller)) > 0 {
			readMessage(string(pending), first, out)
		}
		pending, first = pending[:0], line
	}
	for lines.Scan() {
		line++
		text := bytes.TrimLeftFunc(lines.Bytes(), isFiller)
		switch name := string(text[:min(3, len(text))]); name {
		case "MSH":
			flush()
		case "FHS", "BHS", "BTS", "FTS":
			text = nil
		}
		if len(pending) <= MaxMessage {
			pending = append(append(pending, text...), '\r')
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d: %w", line+1, ErrTooLong)
	} else if lines.Err() == nil { // a message that is cut off must not pass for whole
		flush()
	}
	return lines.Err()
}

// Recognise reports whether a line starts a message, a batch or a file of batches.
func Recognise(line, _ []byte) bool {
	return len(line) > 8 && slices.Contains([]string{"MSH", "FHS", "BHS"}, string(line[:3])) && bytes.ContainsAny(line[3:8], `^~\&`)
}

// Splitter cuts input between messages.
func Splitter([]byte) *feed.Splitter {
	return &feed.Splitter{End: lastMessage, Lines: func(data []byte) int {
		return feed.CountLines(data) + bytes.Count(data, []byte("\r")) - bytes.Count(data, []byte("\r\n"))
	}}
}

// lastMessage returns where the last message starts, or 0.
func lastMessage(data []byte) int {
	for {
		at := bytes.LastIndex(data, []byte("MSH"))
		if at <= 0 || bytes.ContainsAny(data[at-1:at], "\r\n\x0b") {
			return max(at, 0)
		}
		data = data[:at]
	}
}

// scanLines ends a line at CR, LF or CRLF.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	switch end := bytes.IndexAny(data, "\r\n"); {
	case end >= 0 && bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	case end >= 0 && (end+1 < len(data) || atEOF):
		return end + 1, data[:end], nil
	case atEOF && len(data) > 0:
		return len(data), data, nil
	}
	return 0, nil, nil
}

// reader makes the events of one message.
type reader struct {
	*feed.Output
	*message
	clock

	// The segments that govern the one at hand.
	evn, pid, pv1, orc, obr, spm, at segment

	patient string
	subID   string         // OBX-4 of the result at hand, with its number if it repeats another
	results map[string]int // how often each key of a result has come so far
}

func readMessage(text string, line int, out *feed.Output) {
	r := &reader{Output: out, results: map[string]int{}}
	r.Line, r.Raw = line, func() string { return text }
	var err error
	r.message, err = parse(text, line)
	if err != nil || len(text) > MaxMessage {
		r.Unreadable("", cmp.Or(err, ErrTooLong))
		return
	}
	msh := r.header()
	app, facility := msh.field(3).text(), msh.field(4).text()
	r.Sender = r.Site.Sender(app+"@"+facility, app, r.Source)
	r.Plain = sheet.Respeller(r.Sender.Decimal, r.Sender.Decimal != ",")
	r.SenderName = cmp.Or(r.sender(), r.Source)
	r.clock = newClock(msh.field(7).text(), r.Dates(), r.Sender.OwnZone)

	var read func()
	switch kind := msh.field(9).text(); kind {
	case "ADT":
		read = r.readADT
	case "ORU", "OUL", "ORF":
		read = func() { r.walk(r.readResults) }
	case "ORM", "OML", "ORL", "ORR":
		read = func() { r.walk(r.readCancellation) }
		r.Pass("HL7 " + countedAs(kind))
		if !slices.ContainsFunc(r.segments, cancels) {
			return
		}
	case "RAS":
		read = func() { r.walk(r.readAdministration) }
	case "RDE":
		read = func() { r.walk(r.readOrder) }
	default:
		if !isType(kind) {
			r.Unreadable("", fmt.Errorf("MSH-9 is a message type such as ORU^R01, not %q", kind))
		} else {
			r.Pass("HL7 " + countedAs(kind))
		}
		return
	}
	if mode := strings.ToUpper(msh.field(11).text()); mode == "T" || mode == "D" {
		pid := next(r.segments, "PID", "")
		if r.SetAsideTest(r.identify(pid.field(3), pid.field(2)), "MSH-11 "+mode) {
			return
		}
	}
	if !isDate(r.sent) {
		r.Sent(r.issued(""))
	}
	read()
}

func isType(text string) bool {
	return len(text) == 3 && strings.Trim(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == ""
}

// countedAs keeps the names under which messages are counted few.
func countedAs(kind string) string {
	switch kind {
	case "ACK", "BAR", "DFT", "MDM", "MFN", "OMG", "OML", "OMP", "ORL", "ORM", "ORR", "RDS", "SIU", "VXU":
		return kind
	}
	return "other"
}

// walk calls visit at each segment, with the governing ones at hand.
func (r *reader) walk(visit func(following []segment)) {
	whole := r.Raw
	for i, s := range r.segments {
		r.at, r.Line, r.Raw = s, s.line, whole
		switch s.name() {
		case "EVN":
			r.evn = s
		case "PID":
			r.pid, r.orc, r.obr, r.spm = s, segment{}, segment{}, segment{}
			r.pv1, r.patient = next(r.segments[i+1:], "PV1", "PID"), r.identify(s.field(3), s.field(2))
		case "ORC":
			r.orc = s
		case "OBR":
			if r.obr.line > r.orc.line && r.orc.field(3).text() != s.field(3).text() {
				r.orc = segment{} // it belongs to the order before
			}
			r.obr = s
			if r.header().field(9).text() == "ORU" || r.header().field(9).part(2) == "R24" {
				r.spm = next(r.segments[i+1:], "SPM", "OBR") // here the specimen follows its order
			}
		case "SPM":
			r.spm = s
		}
		visit(r.segments[i+1:])
	}
}

// next returns the first segment of a name before any named stop, or an absent one.
func next(segments []segment, name, stop string) segment {
	for _, s := range segments {
		if s.name() == stop {
			break
		} else if s.name() == name {
			return s
		}
	}
	return segment{}
}

// excerpt is a message that holds only the segment at hand, and those that govern it.
func (r *reader) excerpt() string {
	var text strings.Builder
	at := r.at
	if at.name() == "OBX" && r.subID != at.field(4).text() { // read alone, it must not replace the result that it repeats
		at = at.with(4, r.quote(r.subID))
	}
	for _, s := range [...]segment{r.header(), r.evn, r.pid, r.pv1, r.orc, r.obr, r.spm, at} {
		if s.text != "" {
			text.WriteString(s.text[:min(len(s.text), feed.MaxRaw/8)] + "\r")
		}
	}
	if kind := r.header().field(9); kind.text() == "ADT" { // read again, it must not move the patient again
		return strings.Replace(text.String(), kind.raw, "ORU", 1)
	}
	return text.String()
}

// identify picks the patient's id from lists of identifiers: the one from the
// mapping's authority, else a medical record number, else the first. An id from
// any other authority is written "id@authority", so two hospitals' cannot meet.
func (r *reader) identify(lists ...field) (best string) {
	bestRank := 0
	for _, list := range lists {
		for _, cx := range list.repeats() {
			id, authority, rank := cx.text(), cmp.Or(cx.part(4), cx.subpart(4, 2)), 1
			switch kind := cx.part(5); {
			case id == "":
				continue
			case authority != "" && strings.EqualFold(authority, r.Sender.Authority):
				return strings.Clone(id)
			case kind == "MR" || kind == "MRN" || kind == "MEDREC":
				rank = 2
			}
			if rank > bestRank {
				best, bestRank = strings.TrimSuffix(id+"@"+authority, "@"), rank
			}
		}
	}
	return best
}

// stay returns the visit number. Without one, an event joins the stay that covers its time.
func (r *reader) stay() string { return strings.Clone(r.pv1.field(19).text()) }

var errNoPatient = errors.New("PID-3 names no patient")
