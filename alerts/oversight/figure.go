package oversight

import (
	"fmt"

	"github.com/wardcast/wardcast/forecast/gate"
	"github.com/wardcast/wardcast/internal/metrics"
)

// A promoted model's events seen over those expected must be able to lie between these.
const (
	LeastLevel = 0.7
	MostLevel  = 1.4
)

// The limits that figures are held to, in words.
var (
	AUROCLimit = fmt.Sprintf("at least %g", gate.LeastAUROC)
	SlopeLimit = fmt.Sprintf("%g to %g", gate.LeastSlope, gate.MostSlope)
	LevelLimit = fmt.Sprintf("an interval that reaches %g to %g", LeastLevel, MostLevel)
)

// What stands in place of a limit, and of the AUROC of a base rate.
const (
	NoLimit = "no limit"
	NoAUROC = "a base rate has none"
)

// A Figure is an estimate as people read it, with what it rests on.
type Figure struct{ Text, Count string }

// FigureOf words an estimate that rests on so many stays with an event. From too few, it says that instead.
func FigureOf(e metrics.Estimate, decimals, events int) Figure {
	f := Figure{e.Text(decimals), Plural(events, "event")}
	if events < gate.LeastEvents {
		f.Text = string(TooFew)
	}
	return f
}

// Plural returns a count with its noun.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
