package learning

import (
	"strings"
	"testing"

	"github.com/wardcast/wardcast/forecast/gate"
	"github.com/wardcast/wardcast/study/compare"
)

func TestAnOutrankedCandidateIsPromisedNoProposal(t *testing.T) {
	const outranked = "it ranks patients worse than the model in force"
	var s compare.Standing
	evidence := &compare.SideBySide{Models: []compare.Contender{{Gate: gate.Verdict{Passed: true, Events: proposalEvents - 1}}}}
	advise(&s, &compare.Entrant{}, "The candidate", evidence, outranked)
	if !strings.Contains(s.Advice[0], outranked) || strings.Contains(s.Advice[0], "proposed") {
		t.Error(s.Advice)
	}
}
