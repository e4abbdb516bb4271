package stream

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
)

// The subjects that other programs use.
const (
	// SenderHeader names the sender of an input, and so its mapping.
	SenderHeader = "Wardcast-Sender"
	// OccupancySubject answers requests for the occupancy forecast.
	OccupancySubject = "wardcast.occupancy"

	inPrefix        = "wardcast.in."
	unkeyedSubjects = inPrefix + "*"
	keyedSubjects   = inPrefix + "*.*"
	dottedSubjects  = inPrefix + "*.*.>" // JetStream hashes only a fixed number of tokens, so these share a lane
	alertPrefix     = "wardcast.alerts."
	forecastPrefix  = "wardcast.forecasts."
)

// The subjects of our own.
const (
	lanePrefix     = "wardcast.lane."
	logPrefix      = "wardcast.log."
	logAll         = logPrefix + "all" // for entries that concern more than one partition
	outPrefix      = "wardcast.out."
	outNotes       = outPrefix + "notes"    // for what no worker wrote
	outErasures    = outPrefix + "erasures" // which every projector reads
	awaitedSubject = "wardcast.awaited"     // tells the projectors of a place that a reader waits for
	statePrefix    = "wardcast.state."
	blockPrefix    = "wardcast.block."
	askPrefix      = "wardcast.ask."
	probeSubject   = "wardcast.probe" // among the notices, but not on their subjects
	membersSubject = "wardcast.members"
	changesSubject = "wardcast.changes"
)

// InSubjects returns the wildcards that take input. The first is "events" for JSON Lines, "hl7" or "fhir", and any more are the producer's key.
func InSubjects() []string { return []string{unkeyedSubjects, keyedSubjects, dottedSubjects} }

// WardSubjects returns the subjects of a ward's alerts and forecasts.
func WardSubjects(ward string) []string {
	return []string{alertPrefix + wardToken(ward), forecastPrefix + wardToken(ward)}
}

// AllWardSubjects returns the wildcards for every ward's alerts and forecasts.
func AllWardSubjects() []string { return []string{alertPrefix + ">", forecastPrefix + ">"} }

// wardToken escapes a ward's name to one token: each byte but a letter, digit,
// hyphen or underscore becomes %XX. A lone % stands for the whole hospital.
func wardToken(ward string) string {
	if ward == "" {
		return "%"
	}
	var token strings.Builder
	for _, c := range []byte(ward) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_' {
			token.WriteByte(c)
		} else {
			fmt.Fprintf(&token, "%%%02X", c)
		}
	}
	return token.String()
}

// hashToken replaces an id in a subject, where ids must not appear.
func hashToken(id string) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:16])
}

// partition numbers a share of the patients.
type partition int

// hospitalPartition also has the alerts that are about no patient, the outputs of no partition, and the input without a key.
const hospitalPartition partition = 0

func allPartitions(n int) (all []partition) {
	for p := range partition(n) {
		all = append(all, p)
	}
	return all
}

func (p partition) String() string { return strconv.Itoa(int(p)) }

func (b *broker) partitionOf(patient string) partition {
	return partition(crc32.ChecksumIEEE([]byte(patient)) % uint32(b.partitions))
}
