package oversight

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
)

// The card describes each training stay's first readings, and the live figures
// are latest readings, which differ somewhat even in the same hospital. So these
// limits look for gross change: another unit or assay, a lost feed, other patients.
const (
	// FewestStays is the least that anything is concluded from.
	FewestStays = 20
	// outsideLimit is the share of readings that may lie beyond an outer decile, where a tenth belongs.
	outsideLimit = 0.5
	// A variable that at least commonShare of training stays had is lost if under
	// lostShare of that many have it now.
	commonShare, lostShare = 0.8, 0.25
	// leadingInputs is how many of the strongest predictors count singly.
	leadingInputs = 5
)

// A Drift compares one of the model's inputs with its training data, among
// the patients admitted within Window.
type Drift struct {
	Code     string `json:"code"`
	Unit     string `json:"unit,omitempty"`
	Readings int    `json:"readings"`
	// Share is of the stays over a day old that have a reading.
	Share         float64 `json:"share"`
	TrainedShare  float64 `json:"trained_share"`
	Median        float64 `json:"median"`
	TrainedMedian float64 `json:"trained_median"`
	// Finding is "lower", "higher" or "missing" if the input has drifted.
	Finding string `json:"finding,omitempty"`
	// Outside is the share of the readings that lie beyond one of the training data's outer deciles.
	Outside float64 `json:"outside"`
	Limit   float64 `json:"outside_limit"`
	Status  Status  `json:"status"`
}

// A Status says how a figure stands against its limit.
type Status string

// The statuses.
const (
	TooFew   Status = "too few to judge"
	Within   Status = "within its limit"
	Doubtful Status = "over its limit, perhaps by chance"
	Over     Status = "over its limit"
)

func statusOf(enough, over, surely bool) Status {
	switch {
	case surely:
		return Over
	case !enough:
		return TooFew
	case over:
		return Doubtful
	}
	return Within
}

func drifts(card forecast.Card, e Evidence) []Drift {
	all := []Drift{}
	for _, input := range card.Inputs {
		if len(input.Deciles) == 9 {
			all = append(all, drift(input, e))
		}
	}
	return all
}

func drift(input forecast.Input, e Evidence) Drift {
	var values []float64
	var settled, measured, low, high float64
	for _, stay := range e.Stays {
		age := e.Now.Sub(stay.Admitted)
		if age > Window {
			continue
		}
		x, has := stay.Latest[input.Code]
		settled += count(age >= clinical.Day)
		measured += count(age >= clinical.Day && has)
		if has {
			values, low, high = append(values, x), low+count(x < input.Deciles[0]), high+count(x > input.Deciles[8])
		}
	}
	d := Drift{
		Code: input.Code, Unit: input.Unit, Readings: len(values),
		Share: measured / max(settled, 1), TrainedShare: input.Share, TrainedMedian: input.Deciles[4],
	}
	slices.Sort(values)
	if len(values) > 0 {
		d.Median = values[len(values)/2]
	}
	switch n := float64(len(values)); {
	case input.Share >= commonShare && surelyOver(settled-measured, settled, e.limit(1-lostShare*input.Share)):
		d.Finding = "missing"
	case surelyOver(low, n, e.limit(outsideLimit)):
		d.Finding = "lower"
	case surelyOver(high, n, e.limit(outsideLimit)):
		d.Finding = "higher"
	}
	d.Outside, d.Limit = max(low, high)/float64(max(len(values), 1)), e.limit(outsideLimit)
	d.Status = statusOf(len(values) >= FewestStays, d.Outside > d.Limit, d.Finding != "")
	return d
}

// surelyOver reports whether hits among n show their share to be over a limit.
func surelyOver(hits, n, limit float64) bool {
	return n >= FewestStays && hits > 0 && distuv.Binomial{N: n, P: limit}.Survival(hits-1) < chance
}

func count(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}

func (d Drift) difference() string { return d.Code + " " + d.Finding }

// drifted gives a reason for shadow if a leading input has drifted, or a quarter of all, besides the known differences.
func drifted(card forecast.Card, inputs []Drift, known []string) string {
	leaders := card.Predictors["death"]
	leaders = leaders[:min(len(leaders), leadingInputs)]
	var findings []string
	leading := false
	for _, d := range inputs {
		if d.Finding != "" && !slices.Contains(known, d.difference()) {
			findings, leading = append(findings, d.difference()), leading || slices.Contains(leaders, d.Code)
		}
	}
	if len(findings) == 0 || !leading && 4*len(findings) < len(inputs) {
		return ""
	}
	return fmt.Sprintf("its inputs differ from those it learnt from (%s)", strings.Join(findings, ", "))
}
