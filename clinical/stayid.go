package clinical

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"
)

// A stay's id is the number that its sender gave it. If another patient had that
// number first, qualifierMark and qualifierLength hexadecimal digits follow.
const (
	qualifierMark   = '~'
	qualifierLength = 8
)

// QualifyStay returns the id of a patient's stay whose number is another patient's too.
func QualifyStay(stay, patient string) string {
	return StayNumber(stay) + string(qualifierMark) + hexDigest(patient)[:qualifierLength]
}

// StayNumber returns a stay's id as its sender gave it. Within one Record, ids with the same number are the same stay.
func StayNumber(stay string) string {
	mark := len(stay) - qualifierLength - 1
	if mark < 1 || stay[mark] != qualifierMark || strings.Trim(stay[mark+1:], "0123456789abcdef") != "" {
		return stay
	}
	return stay[:mark]
}

const namedLength = 20

// nameStay names an admission that came without an id. The name leaves the hospital in webhooks, so it does not spell out the patient's.
func nameStay(patient string, admitted time.Time) string {
	return hexDigest(patient + "@" + admitted.UTC().Format(time.RFC3339))[:namedLength]
}

// StaylessID returns the id of the chart that holds a patient's readings that name no stay.
func StaylessID(patient string) string { return nameStay(patient, time.Time{}) }

func hexDigest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// VisitNumber returns the number that the hospital gave a stay, or "" if its id was made here.
func VisitNumber(stay string) string {
	number := StayNumber(stay)
	named := len(number) == namedLength && strings.Trim(number, "0123456789abcdef") == "" && strings.ContainsAny(number, "abcdef")
	if named || IsProvisional(number) {
		return ""
	}
	return number
}
