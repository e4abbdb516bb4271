package result

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// An id is "WC", its kind's initial, and 17 hexadecimal digits. That fits HL7's fields and FHIR's
// ids, and shows a result to be ours whatever else has been rewritten on its way back.
const (
	idMark   = "WC"
	idLength = 20
)

// NewID returns the id of the result, or of the reading, that some texts identify.
func NewID(kind Kind, identity ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", identity))
	return fmt.Sprintf("%s%s%X", idMark, kind.initial(), sum)[:idLength]
}

func (k Kind) initial() string { return strings.ToUpper(string(k[:1])) }

// KindOf returns the kind of an id that came from NewID, and "" for any other text.
func KindOf(id string) Kind {
	rest, marked := strings.CutPrefix(id, idMark)
	if !marked || len(id) != idLength || strings.Trim(rest[1:], "0123456789ABCDEF") != "" {
		return ""
	}
	for _, kind := range Kinds {
		if rest[:1] == kind.initial() {
			return kind
		}
	}
	return ""
}

const echoMark = "record/"

// EchoID returns the ID of an event that brings back one of our readings. The id is the reading's own,
// or its set's. With a set's, the variable picks the reading, and none stands for all.
// Such an event has a time of issue that is not Relayed only if it says that it revises the reading.
func EchoID(id, variable string) string { return echoMark + id + "/" + variable }

// IsEcho reports whether an event's ID came from EchoID.
func IsEcho(eventID string) bool { return strings.HasPrefix(eventID, echoMark) }

// ParseEcho is the inverse of EchoID.
func ParseEcho(eventID string) (id, variable string) {
	id, variable, _ = strings.Cut(strings.TrimPrefix(eventID, echoMark), "/")
	return id, variable
}
