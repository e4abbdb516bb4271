// Package train learns a forecast model from charts.
package train

import (
	"context"
	"errors"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// Stage says which parts a model is made of.
type Stage string

// The stages that the hybrid network paper compares.
const (
	Hybrid  Stage = "hybrid"  // the dynamic network feeds the learners
	Network Stage = "network" // the dynamic network and its logit nodes alone
	Learner Stage = "learner" // the learners on summaries, without the network
	Static  Stage = "static"  // an ordinary network, which sees the open slice alone
)

// Options adjusts training. The zero value gives the defaults.
type Options struct {
	Slice     clinical.Slicing // weekly if zero
	Seed      uint64
	Stage     Stage    // Hybrid if empty
	Week      int      // for Static: the slice to learn from, counted from 0
	Variables []string // if not empty, the only observations used
	Quick     bool     // a small search on a sample, for demonstrations and tests
	// Progress, if set, is told the current step and the share of all work done.
	Progress func(step string, done float64)
}

// Fit learns a model. The same charts and options give the same model.
func Fit(context.Context, []*clinical.Chart, Options) (*forecast.Model, error) {
	return nil, errors.ErrUnsupported
}
