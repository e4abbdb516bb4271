package hl7

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// Acks returns the replies to what was received, given its rejections and any
// failure to keep it. There are none if the sender has asked for none.
//
// A message that is kept gets AA, even if it is not needed or some values were
// set aside. One with an unreadable part gets AE, and one that is not HL7 or
// could not be kept gets AR. If MSH-15 asks for it, an accept acknowledgement (CA,
// CE or CR) comes first, and the other follows only if MSH-16 asks for it too.
// A batch gets one reply: a batch of its messages' acknowledgements.
func Acks(received []byte, rejections []clinical.Rejection, failure error) (replies [][]byte) {
	headers, envelope := outline(received)
	faults := map[int]string{} // the first reason, by the message's index
	for _, r := range rejections {
		after, _ := slices.BinarySearchFunc(headers, r.Line+1, func(h segment, line int) int { return h.line - line })
		if i := max(after-1, 0); r.Cause == clinical.Unreadable && faults[i] == "" {
			faults[i] = r.Reason
		}
	}
	for i, h := range headers {
		replies = append(replies, acknowledge(h.text, faults[i], failure)...)
	}
	switch {
	case len(envelope) > 0:
		return [][]byte{wrap(envelope, replies)}
	case len(headers) == 0:
		return acknowledge("", faults[0], failure)
	}
	return replies
}

// outline returns the MSH segments of some input, and the first FHS and BHS.
func outline(received []byte) (headers, envelope []segment) {
	for line := 1; len(received) > 0; line++ {
		advance, text, _ := scanLines(received, true)
		received, text = received[advance:], bytes.TrimLeftFunc(text, isFiller)
		switch name := string(text[:min(3, len(text))]); {
		case name == "MSH":
			headers = append(headers, segment{text: string(text[:min(len(text), 4<<10)]), line: line})
		case name == "FHS" && len(envelope) == 0, name == "BHS" && !slices.ContainsFunc(envelope, func(s segment) bool { return s.name() == name }):
			envelope = append(envelope, segment{text: string(text[:min(len(text), 4<<10)])})
		}
	}
	return headers, envelope
}

// parseHeader reads a lone MSH. If that fails, it returns an empty one with the error.
func parseHeader(text string) (*message, error) {
	m, err := parse(text, 1)
	if err != nil {
		m, _ = parse(`MSH|^~\&`, 1)
	}
	return m, err
}

func acknowledge(header, fault string, failure error) (replies [][]byte) {
	m, err := parseHeader(header)
	msh := m.header()
	code, accept, condition, reason := "AA", "CA", "", ""
	if fault != "" {
		code, accept, condition, reason = "AE", "CE", "102", fault
	}
	switch kind := msh.field(9).text(); {
	case kind == "ACK":
		return nil // it answers one of ours
	case failure != nil:
		code, accept, condition, reason = "AR", "CE", "207", failure.Error()
	case err != nil || !isType(kind):
		code, accept, condition = "AR", "CR", "200"
	}
	onAccept, onApplication := msh.field(15).text(), msh.field(16).text()
	wantsApplication := isAsked(onApplication, code == "AA")
	switch {
	case code == "AE" && wantsApplication: // it was kept, and the second reply can name the fault
		if isAsked(onAccept, true) {
			replies = append(replies, m.reply("CA", "", ""))
		}
	case isAsked(onAccept, code == "AA"):
		replies = append(replies, m.reply(accept, condition, reason))
		if !wantsApplication || code == "AR" {
			return replies
		}
	case onAccept != "" && onApplication != "" && !wantsApplication:
		return nil
	}
	return append(replies, m.reply(code, condition, reason))
}

// replyFields returns the first seven fields of a reply's MSH, BHS or FHS.
func (m *message) replyFields(name string) []string {
	h := m.header()
	return []string{
		name, h.field(2).raw, cmp.Or(h.field(5).raw, "wardcast"), h.field(6).raw, h.field(3).raw, h.field(4).raw,
		time.Now().Format("20060102150405-0700"),
	}
}

func (m *message) reply(code, condition, reason string) []byte {
	msh, component, bar := m.header(), string(rune(m.component)), string(rune(m.field))
	kind := "ACK" + component + m.quote(msh.field(9).part(2)) + component + "ACK"
	fields := append(m.replyFields("MSH"), "", kind, rand.Text()[:20], cmp.Or(msh.field(11).raw, "P"), cmp.Or(msh.field(12).raw, "2.5"))
	if msh.field(15).raw != "" && code[0] == 'A' {
		fields = append(fields, "", "", "NE", "NE") // or the sender would owe an answer to it
	}
	ack := strings.Join(fields, bar) + "\rMSA" + bar + code + bar + msh.field(10).raw
	if condition != "" {
		reason = m.quote(reason)
		ack += bar + reason + "\r" + strings.Join([]string{"ERR", "", "", condition + component + component + "HL70357", "E", "", "", "", reason}, bar)
	}
	return []byte(ack + "\r")
}

// wrap puts acknowledgements inside an answer to each header of an envelope, whose twelfth field is the control id that it answers.
func wrap(envelope []segment, acks [][]byte) []byte {
	reply, count := bytes.Join(acks, nil), len(acks)
	for _, s := range slices.Backward(envelope) {
		m, _ := parseHeader("MSH" + s.text[3:]) // their first fields are numbered alike
		bar := string(rune(m.field))
		header := strings.Join(append(m.replyFields(s.name()), "", "", "", rand.Text()[:20], m.header().field(11).raw), bar)
		trailer := s.name()[:1] + "TS" + bar + strconv.Itoa(count)
		reply, count = slices.Concat([]byte(header+"\r"), reply, []byte(trailer+"\r")), 1
	}
	return reply
}

// Sender returns the first message's MSH-3 and MSH-4 as "APP@FACILITY", or "" if it names neither.
func Sender(received []byte) string {
	at := bytes.Index(received, []byte("MSH"))
	if at < 0 {
		return ""
	}
	_, line, _ := scanLines(received[at:], true)
	m, _ := parseHeader(string(line[:min(len(line), 4<<10)]))
	return m.sender()
}

// isAsked applies HL7's table 0155 of conditions for an acknowledgement.
func isAsked(condition string, success bool) bool {
	return condition == "AL" || condition == "SU" && success || condition == "ER" && !success
}

// An Ack is what a recipient said of a message.
type Ack struct {
	Code      string // MSA-1, such as AA
	ControlID string // MSA-2
	Condition string // a code of HL7's table 0357, if it gave one
}

// ReadAck reads a reply. It leaves out the texts, which may name the patient.
func ReadAck(reply []byte) (Ack, error) {
	m, err := parse(string(reply), 1)
	if err != nil {
		return Ack{}, err
	}
	msa, problem := next(m.segments, "MSA", ""), next(m.segments, "ERR", "")
	ack := Ack{Code: strings.ToUpper(msa.field(1).text()), ControlID: msa.field(2).text()}
	if code := cmp.Or(problem.field(3).text(), problem.field(1).part(4), msa.field(6).text()); len(code) == 3 && strings.Trim(code, "0123456789") == "" {
		ack.Condition = code
	}
	return ack, nil
}

// Accepts reports whether the recipient has taken the message.
func (a Ack) Accepts() bool { return a.Code == "AA" || a.Code == "CA" }
