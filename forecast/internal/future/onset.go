package future

import (
	"errors"

	"github.com/wardcast/wardcast/internal/learn"
)

// Onset turns a score into the chances that an event comes by two times ahead.
// It is a discrete hazard, so the later chance is never the smaller.
type Onset struct {
	// Soon is the log odds of the event by the first time. Later is that of the
	// event by the second time, given that it has not come by the first.
	Soon  learn.Linear `json:"soon"`
	Later learn.Linear `json:"later"`
}

// OnsetWidth is the number of OnsetTerms.
const OnsetWidth = 2

// OnsetTerms returns the terms of an onset's two models.
func OnsetTerms(score float64, inICU bool) [OnsetWidth]float64 {
	if inICU {
		return [OnsetWidth]float64{score, 1}
	}
	return [OnsetWidth]float64{score, 0}
}

// Chances returns the chances by both times. The offset is added to both log odds.
func (o *Onset) Chances(score float64, inICU bool, offset float64) (soon, later float64) {
	terms := OnsetTerms(score, inICU)
	soon = learn.Sigmoid(o.Soon.Score(terms[:]) + offset)
	return soon, Either(soon, learn.Sigmoid(o.Later.Score(terms[:])+offset))
}

// Either is the chance of one event or another, given the second's chance where the first does not happen.
func Either(first, second float64) float64 { return first + (1-first)*second }

// Check reports whether the onset is sound.
func (o *Onset) Check() error {
	if len(o.Soon.Weights) != OnsetWidth || len(o.Later.Weights) != OnsetWidth {
		return errors.New("the hazard of an outcome has the wrong number of weights")
	}
	return nil
}
