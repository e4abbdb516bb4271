package draft

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
)

// Patterns for the words of a heading.
var (
	headsOtherFluid = regexp.MustCompile(`\b(urin|csf|cord\b|fo?etal|dipstick|microscop|fluid|pleural|ascit|dialys|drain|stool)`)
	headsOtherBlood = regexp.MustCompile(`\b(venous|vbg|capillar|cbg)`)
	headsNoReading  = regexp.MustCompile(`\b(alarm|limit|target|goal|setting|threshold|fo?etal)`)
	headsLaboratory = regexp.MustCompile(`\b(lab(s|oratory|events?|results?|tests?)?|(blood)?gas(es)?|[av]bgs?)\b`)
	headsBedside    = regexp.MustCompile(`\b(vital|obs)`)

	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)
)

// heading returns the words that a code is listed under: its table's name, and its category in a dictionary.
func (s *source) heading(it *item) string {
	return strings.Join(wordsOf(wordStart.ReplaceAllString(s.stem(), "$1 $2")+" "+it.category), " ")
}

// doubtOf returns a question if a code's heading suggests that it is not the variable that its label names, and otherwise "".
func doubtOf(v *clinical.Variable, it *item, heading string) string {
	isVital, isGas := v.Group == clinical.VitalGroup, v.Name == "ph" || v.Name == "pao2" || v.Name == "paco2"
	var wanted string
	switch {
	case v.Group == clinical.LabGroup && headsOtherFluid.MatchString(heading) && !feed.IsBlood(it.specimen, it.title()):
		wanted = "of the patient's blood"
	case isGas && headsOtherBlood.MatchString(heading):
		wanted = "arterial"
	case isVital && headsNoReading.MatchString(heading):
		wanted = "a reading of the patient"
	case isVital && headsLaboratory.MatchString(heading) && !headsBedside.MatchString(heading):
		wanted = "from the bedside"
	default:
		return ""
	}
	return fmt.Sprintf("it is listed under %q, so is it %s?", heading, wanted)
}
