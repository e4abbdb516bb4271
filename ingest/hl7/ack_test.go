package hl7_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/hl7"
)

func result(id, modes string) string {
	return `MSH|^~\&|LAB|H|||202002010900+0000||ORU^R01|` + id + "|P|2.5|||" + modes + "\rPID|||p\rOBX|1|NM|k||7\r"
}

// gist matches an acknowledgement's code and id, the last field of a batch's header, and its trailer.
var gist = regexp.MustCompile(`(?:MSA\|\w+\|\w*|([BF]HS)[^\r]*(\|\w*)|[BF]TS\|\d+)`)

func TestAcks(t *testing.T) {
	batch := `BHS|^~\&|LAB|H|||20200201||||B7` + "\r" + result("1", "") + result("2", "") + "BTS|2\r"
	for _, c := range []struct {
		received  string
		faultLine int
		failure   error
		want      string
	}{
		{result("1", ""), 0, nil, "MSA|AA|1"},
		{result("1", "AL|NE"), 0, nil, "MSA|CA|1"},
		{result("1", "AL|NE"), 3, nil, "MSA|CE|1"},
		{result("1", "AL|AL"), 0, nil, "MSA|CA|1; MSA|AA|1"},
		{result("1", "AL|AL"), 3, nil, "MSA|CA|1; MSA|AE|1"},
		{result("1", "AL|AL"), 0, errors.New("full"), "MSA|CE|1"},
		{result("1", "AL|ER"), 0, nil, "MSA|CA|1"},
		{result("1", "NE|AL"), 0, nil, "MSA|AA|1"},
		{result("1", "NE|NE"), 3, nil, ""},
		{strings.Replace(result("1", ""), "ORU^R01", "ACK", 1), 0, nil, ""},
		{"hello", 1, nil, "MSA|AR|"},
		{result("1", "") + result("2", ""), 3, nil, "MSA|AE|1; MSA|AA|2"},
		{batch, 7, nil, "BHS|B7 MSA|AA|1 MSA|AE|2 BTS|2"},
		{`FHS|^~\&|||||||||F1` + "\r" + batch + "FTS|1\r", 0, nil, "FHS|F1 BHS|B7 MSA|AA|1 MSA|AA|2 BTS|2 FTS|1"},
	} {
		var rejections []clinical.Rejection
		if c.faultLine > 0 {
			rejections = []clinical.Rejection{{Line: c.faultLine, Cause: clinical.Unreadable, Reason: "bad"}}
		}
		var replies []string
		for _, reply := range hl7.Acks([]byte(c.received), rejections, c.failure) {
			var parts []string
			for _, m := range gist.FindAllStringSubmatch(string(reply), -1) {
				if m[1] != "" {
					m[0] = m[1] + m[2]
				}
				parts = append(parts, m[0])
			}
			replies = append(replies, strings.Join(parts, " "))
		}
		if got := strings.Join(replies, "; "); got != c.want {
			t.Errorf("%q: got %q, want %q", c.received, got, c.want)
		}
	}
}
