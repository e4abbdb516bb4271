package monitor

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"

	"github.com/wardcast/wardcast/clinical"
)

// rejectPanic, when deferred, turns a panic over one patient into a rejection, so
// that the others are still watched. The event in hand, if any, is kept in it.
func (m *Monitor) rejectPanic(p *patient, e *clinical.Event) {
	fault := recover()
	if fault == nil {
		return
	}
	rejection := clinical.Rejection{
		Time: m.now, Source: "monitor", Patient: p.Patient, Cause: clinical.Unreadable,
		Reason: fmt.Sprint("internal error: ", fault),
	}
	if e != nil {
		raw, _ := json.Marshal(e) // an event always encodes
		rejection.Format, rejection.Raw = "jsonl", string(raw)
	}
	rejection.ID = digest(p.Patient + rejection.Reason + rejection.Raw)
	m.out.Rejections = append(m.out.Rejections, rejection)
}

// mustBeFinite makes a fault of a figure that could be neither saved nor sent.
func mustBeFinite(x float64) {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		panic("the model gave no number")
	}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}
