package train

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast/internal/future"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
)

// transition is a way for a patient's state to change.
type transition int

const (
	discharge transition = iota
	death
	escalation
	stepDown
)

// had reports whether a stay was seen to make the transition.
func (t transition) had(s *stay) bool {
	if t == stepDown {
		moves := s.chart.Moves()
		first := slices.IndexFunc(moves, inICU)
		return first >= 0 && slices.ContainsFunc(moves[first:], func(m clinical.Move) bool { return !inICU(m) })
	}
	return [...]func(*stay) bool{survived, died, escalated}[t](s)
}

// pace is what knowledge adds to the transition's log rate.
func (t transition) pace(known inputs.Offsets) float64 {
	return [...]float64{discharge: -known.Delay, death: known.Pace, escalation: known.Pace, stepDown: 0}[t]
}

func inICU(m clinical.Move) bool { return m.Level == clinical.ICU }

// exposure is time at risk of a transition, within one span after a sample.
type exposure struct {
	span         int
	shifted      bool // see [future.Rate]
	days, events float64
}

// exposures follows a stay from a sample for as long as it was seen.
func (t transition) exposures(s sample) []exposure {
	if t == discharge && s.died || t == death && !s.died || t > death && s.unrecorded.moves {
		return nil
	}
	var found []exposure
	moves := s.chart.Moves()
	for i, move := range moves {
		from, to, event := max(s.days(move.Time), s.at), s.seen, s.ended && t <= death
		if i+1 < len(moves) {
			to, event = s.days(moves[i+1].Time), t > death && inICU(move) != inICU(moves[i+1])
		}
		if to <= s.at || t == escalation && inICU(move) || t == stepDown && !inICU(move) {
			continue
		}
		shifted := t == discharge && inICU(move) || t > death && s.died
		for span, start := range spanStarts {
			end := math.Inf(1)
			if span+1 < len(spanStarts) {
				end = spanStarts[span+1]
			}
			if end <= from-s.at || start >= to-s.at {
				continue
			}
			if n := len(found); n == 0 || found[n-1].span != span || found[n-1].shifted != shifted {
				found = append(found, exposure{span: span, shifted: shifted})
			}
			last := &found[len(found)-1]
			last.days += min(end, to-s.at) - max(start, from-s.at)
			last.events += flag(event && to-s.at <= end)
		}
	}
	return found
}

// fades gives, at the middle of a span, the shapes through which an effect may change with the time ahead.
func fades(span int) []float64 {
	days := 1.5 * spanStarts[span]
	if span+1 < len(spanStarts) {
		days = (spanStarts[span] + spanStarts[span+1]) / 2
	}
	return []float64{0.4, 1.5 * math.Exp(-days/0.8), math.Exp(-days / 3), math.Exp(-days / 12)}
}

// The spreads of the two effects that follow the course's terms in a hazard.
const shiftSpread, constantSpread = 4, 4

// fitHazard is a Poisson regression on time at risk. Its terms are each of the
// course's terms, the shift and a constant, all times each fade; and a flag for each span.
func (j *job) fitHazard(t transition, terms [][]float64) future.Hazard {
	const mostSamples, manyDeaths = 12000, 400
	atRisk := j.where(func(s sample) bool { return len(t.exposures(s)) > 0 })
	if len(atRisk) == 0 || !slices.ContainsFunc(j.stays, t.had) {
		return nil
	}
	used := make([]float64, len(terms[0]))
	if j.learnable(t.had) {
		floats.AddConst(1, used)
		used[score.Dying], used[score.Stay] = flag(t == death), flag(t != death)
		if t == death {
			// The scores know the time and place already, so only many deaths can add to them.
			floats.Scale(min(math.Pow(float64(j.count(died))/manyDeaths, 2), 1), used[scoreTerms:])
			clear(used[j.parts.Future.Scaler.Len():]) // the products, which could turn the death score's slope
		}
	}
	rows := thin(atRisk, mostSamples)
	// The shift is centred, so that it stays zero if only one of its cases was seen.
	usual := 0.0
	for _, i := range rows {
		usual += flag(t.exposures(j.samples[i])[0].shifted) / float64(len(rows))
	}
	var x [][]float64
	task := learn.Task{Loss: learn.Poisson}
	for _, i := range rows {
		pace := t.pace(j.layout.Offsets(j.rows[i]))
		for _, e := range t.exposures(j.samples[i]) {
			effects := append(floats.MulTo(make([]float64, len(used)), used, terms[i]), shiftSpread*(flag(e.shifted)-usual), constantSpread)
			x = append(x, hazardTerms(e.span, effects))
			task.Y, task.Offset = append(task.Y, e.events), append(task.Offset, math.Log(max(e.days, 1e-3))+pace)
		}
	}
	repeats := max(j.repeats(j.samples)*float64(len(rows))/float64(len(atRisk)), 1)
	data := learn.Terms(x)
	if t == death { // the rate may only rise with the scores
		rising := make([]float64, len(used)+2)
		floats.AddConst(1, rising[:scoreTerms])
		data.Signs = hazardTerms(0, rising)
		data.Signs[0] = 0
	}
	return bySpan(learn.FitLinear(data, task, 5*repeats), len(used), usual)
}

// bySpan sums a regression's fades into a rate for each span.
func bySpan(fitted learn.Linear, terms int, usual float64) future.Hazard {
	hazard := make(future.Hazard, len(spanStarts))
	for span := range hazard {
		effects := make([]float64, terms+2)
		for k, fade := range fades(span) {
			floats.AddScaled(effects, fade, fitted.Weights[len(spanStarts)+k*len(effects):][:len(effects)])
		}
		shift := shiftSpread * effects[terms]
		bias := fitted.Bias + fitted.Weights[span] + constantSpread*effects[terms+1] - usual*shift
		roundAll(effects)
		hazard[span] = future.Rate{Linear: learn.Linear{Bias: rounded(bias), Weights: effects[:terms]}, Shift: rounded(shift)}
	}
	return hazard
}

func hazardTerms(span int, effects []float64) []float64 {
	shapes := fades(span)
	terms := make([]float64, len(spanStarts)+len(shapes)*len(effects))
	terms[span] = 1
	for k, fade := range shapes {
		floats.ScaleTo(terms[len(spanStarts)+k*len(effects):][:len(effects)], fade, effects)
	}
	return terms
}

// flatHazard is so many events a day, for everyone.
func flatHazard(perDay float64, terms int) future.Hazard {
	rate := future.Rate{Linear: learn.Linear{Bias: rounded(math.Log(perDay)), Weights: make([]float64, terms)}}
	return slices.Repeat(future.Hazard{rate}, len(spanStarts))
}
