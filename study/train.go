// Package study works on past stays. It trains a model together with its alert
// thresholds; its subpackages evaluate models, print forecasts and rehearse rules.
package study

import (
	"context"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/study/rehearse"
)

// Train learns a model, and sets its thresholds by replaying the real alert rule on out-of-fold risks.
func Train(ctx context.Context, charts []*clinical.Chart, o train.Options) (*forecast.Model, error) {
	o.Thresholds = rehearse.Thresholds
	return train.Fit(ctx, charts, o)
}
