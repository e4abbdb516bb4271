package delivertest

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// A Record is the far end of results.
type Record struct {
	*boxes[string]
	Address string
	// Down has it drop every connection unanswered.
	Down atomic.Bool
}

// Acknowledgements for [Record.Answer] over MLLP.
const (
	AE = iota + 1
	AR
)

// NewMLLP serves until the test ends. A recipient is a PID-3. Before each true acknowledgement it
// sends one for another message, and after it hangs up.
func NewMLLP(tb testing.TB, secure *tls.Config) *Record {
	record := &Record{boxes: newBoxes[string]()}
	record.Address = listen(tb, secure, func(conn net.Conn) {
		defer conn.Close()
		frame, err := bufio.NewReader(conn).ReadString(0x1c)
		if err != nil || record.Down.Load() {
			return
		}
		message := strings.Trim(frame, "\x0b\x1c")
		segments := strings.Split(message, "\r")
		patient := strings.Split(segments[1], "|")[3]
		code := record.answer(patient)
		if code == 0 {
			record.take(patient, message)
		}
		const ack = "\x0bMSH|^~\\&|||||||ACK|1|P|2.5\rMSA|%s|%s\r\x1c\r"
		fmt.Fprintf(conn, ack+ack, "AA", "another", [...]string{"AA", "AE", "AR"}[code], strings.Split(segments[0], "|")[9])
	})
	return record
}

// NewFHIR serves those who have a token, until the test ends. A recipient is a type of resource.
// A search for any Patient finds one whose id is "found".
func NewFHIR(tb testing.TB, token string) *Record {
	record := &Record{boxes: newBoxes[string]()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		kind, id, _ := strings.Cut(r.URL.Path[1:], "/")
		body, _ := io.ReadAll(r.Body)
		switch system, value, _ := strings.Cut(r.FormValue("identifier"), "|"); {
		case record.Down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.Header.Get("Authorization") != "Bearer "+token:
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method == http.MethodPut:
			record.take(kind, string(body))
		case kind == "Patient":
			fmt.Fprintf(w, `{"entry":[{"resource":{"resourceType":"Patient","id":"found","identifier":[{"system":%q,"value":%q}]}}]}`, system, value)
		case id == "" || !strings.Contains(strings.Join(record.Taken(kind), ""), id):
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	tb.Cleanup(server.Close)
	record.Address = server.URL
	return record
}
