package hl7

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// Ack returns the acknowledgement of a message, given its rejections and any
// failure to keep it. It is nil if the sender has asked for none.
//
// A message that is kept gets AA, even if it is not needed or some values were
// set aside. One with an unreadable part gets AE, and one that is not HL7 or
// could not be kept gets AR. A sender that asks for an accept acknowledgement in
// MSH-15 gets CA, CE or CR.
func Ack(received []byte, rejections []clinical.Rejection, failure error) []byte {
	m, err := parseHeader(received)
	if err != nil {
		m, _ = parse(`MSH|^~\&`, 1)
	}
	msh := m.header()
	code, accept, condition, reason := "AA", "CA", "", ""
	for _, r := range rejections {
		if r.Cause == clinical.Unreadable && reason == "" {
			code, accept, condition, reason = "AE", "CE", "102", r.Reason
		}
	}
	switch {
	case failure != nil:
		code, accept, condition, reason = "AR", "CE", "207", failure.Error()
	case err != nil || !isType(msh.field(9).text()):
		code, accept, condition = "AR", "CR", "200"
	}
	switch onAccept, onApplication := msh.field(15).text(), msh.field(16).text(); {
	case isAsked(onAccept, code == "AA"):
		code = accept
	case onAccept != "" && onApplication != "" && !isAsked(onApplication, code == "AA"):
		return nil
	}

	component, bar := string(rune(m.component)), string(rune(m.field))
	kind := "ACK" + component + m.quote(msh.field(9).part(2)) + component + "ACK"
	ack := strings.Join([]string{
		"MSH", msh.field(2).raw, cmp.Or(msh.field(5).raw, "wardcast"), msh.field(6).raw, msh.field(3).raw, msh.field(4).raw,
		time.Now().Format("20060102150405-0700"), "", kind, rand.Text()[:20], cmp.Or(msh.field(11).raw, "P"), cmp.Or(msh.field(12).raw, "2.5"),
	}, bar) + "\rMSA" + bar + code + bar + msh.field(10).raw
	if condition != "" {
		reason = m.quote(reason)
		ack += bar + reason + "\r" + strings.Join([]string{"ERR", "", "", condition + component + component + "HL70357", "E", "", "", "", reason}, bar)
	}
	return []byte(ack + "\r")
}

// Sender returns a message's MSH-3 and MSH-4 as "APP@FACILITY", or "" if it names neither.
func Sender(received []byte) string {
	m, err := parseHeader(received)
	if err != nil {
		return ""
	}
	name := strings.TrimSuffix(m.header().field(3).text()+"@"+m.header().field(4).text(), "@")
	return strings.ToValidUTF8(name[:min(len(name), 200)], "")
}

func parseHeader(received []byte) (*message, error) {
	received = bytes.TrimLeftFunc(received, isFiller)
	if end := bytes.IndexAny(received, "\r\n"); end >= 0 {
		received = received[:end]
	}
	return parse(string(received[:min(len(received), 4<<10)]), 1)
}

// isAsked applies HL7's table 0155 of conditions for an acknowledgement.
func isAsked(condition string, success bool) bool {
	return condition == "AL" || condition == "SU" && success || condition == "ER" && !success
}
