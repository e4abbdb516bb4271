package train

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/internal/demand"
	"github.com/wardcast/wardcast/forecast/internal/future"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
)

// All that follows the scores is adapted alike: the first model's regression is moved to the
// local level, and then mixed with the one that the stays alone gave. The two have the same
// terms, so a mix of weights that may only be positive is positive too.

const (
	// levelDeviation is how far hospitals' log rates are expected to lie apart.
	levelDeviation = 0.5
	// mostPull is how many events' worth that expectation may hold a level back, since some hospitals lie far off.
	mostPull = 1.5
	// evenEvents is how many stays with an event give the local regression half of the mix.
	evenEvents = 30
)

// weightOfEvent is how much of a task's weight tells as much as one stay's event.
func weightOfEvent(task learn.Task, events, stays int) float64 {
	var all, happened float64
	for _, row := range task.Rows {
		all, happened = all+task.Weight[row], happened+task.Weight[row]*task.Y[row]
	}
	if task.Loss == learn.Squared || events == 0 || happened == 0 {
		return max(all/float64(stays), 1e-9)
	}
	return happened / float64(events)
}

// weightOfFate is weightOfEvent for a label that all of a stay's samples share: the weight of the stay that a typical sample is from.
// The few who died may all have had short stays, so their own weight would overstate what is known.
func weightOfFate(samples []sample) float64 {
	var all, squares float64
	sofar := map[*stay]float64{}
	for _, s := range samples {
		all, squares = all+s.weight, squares+s.weight*(2*sofar[s.stay]+s.weight)
		sofar[s.stay] += s.weight
	}
	return squares / all
}

// level is likeliestShift for a task in which so many stays had the event.
func (j *job) level(task learn.Task, events int) float64 {
	return likeliestShift(task, weightOfEvent(task, events, len(j.stays)))
}

// likeliestShift returns what to add to the offsets of a logistic or Poisson task, given how much weight tells as much as one event.
func likeliestShift(task learn.Task, unit float64) float64 {
	const steps, widest = 1 << 14, 8.0
	mean := learn.Sigmoid
	if task.Loss == learn.Poisson {
		mean = math.Exp
	}
	shift := func(step int) float64 { return widest * (2*float64(step)/steps - 1) }
	return shift(sort.Search(steps, func(step int) bool {
		excess := 0.0
		for _, row := range task.Rows {
			excess += task.Weight[row] * (mean(task.Offset[row]+shift(step)) - task.Y[row])
		}
		return excess/unit+min(max(shift(step)/(levelDeviation*levelDeviation), -mostPull), mostPull) >= 0
	}))
}

// localShare is the local regression's part of a mix that reads a target's score. It takes all if the first model had no such score.
func (j *job) localShare(t score.Target, events int) float64 {
	if !j.first.learnt[t] {
		return 1
	}
	return float64(events) / float64(events+evenEvents) * flag(j.fitted[t] != nil)
}

func mix(old learn.Linear, level float64, local learn.Linear, share float64) learn.Linear {
	old.Bias += level
	return sum(1-share, old, share, local)
}

// adaptFuture is fitFuture for an adapted model. Stays none of which has ended say nothing of how stays end.
func (j *job) adaptFuture() error {
	if err := j.fitFuture(); err != nil {
		return err
	}
	m, old := &j.parts.Future, &j.first.Future
	sameColumn := func(a, b learn.Curve) bool { return a.Column == b.Column }
	if !slices.Equal(m.Starts, old.Starts) || !slices.Equal(m.Products, old.Products) || !slices.EqualFunc(m.Scaler.Curves, old.Scaler.Curves, sameColumn) {
		return fmt.Errorf("%w: the course of a stay has other terms in it than this wardcast learns", ErrNotAdaptable)
	}
	terms := j.termsOf(m.Terms)
	if ended := len(j.stays) - j.card.Data.Open; ended == 0 {
		m.Fate, m.Discharge, m.Death, m.Rhythm = old.Fate, old.Discharge, old.Death, old.Rhythm
	} else {
		m.Fate = j.adaptFate(terms)
		m.Discharge = j.adaptHazard(discharge, old.Discharge, m.Discharge, terms)
		m.Death = j.adaptHazard(death, old.Death, m.Death, terms)
		if len(old.Rhythm) > 0 {
			floats.Add(m.Rhythm, floats.ScaleTo(make([]float64, len(old.Rhythm)), evenEvents/float64(ended), old.Rhythm))
			floats.Scale(1/floats.Sum(m.Rhythm), m.Rhythm)
			roundAll(m.Rhythm)
		}
	}
	m.Escalate = j.adaptHazard(escalation, old.Escalate, m.Escalate, terms)
	m.StepDown = j.adaptHazard(stepDown, old.StepDown, m.StepDown, terms)
	j.adaptOnsets()
	return nil
}

func (j *job) adaptFate(terms [][]float64) learn.Linear {
	old, offsets := j.first.Future.Fate, make([]float64, len(terms))
	for i, row := range j.rows {
		offsets[i] = j.layout.Offsets(row).Odds + old.Score(terms[i])
	}
	level := likeliestShift(taskOf(learn.Logistic, j.samples, j.target(score.Death).label, offsets), weightOfFate(j.samples))
	return mix(old, level, j.parts.Future.Fate, j.localShare(score.Death, j.count(died)))
}

func (j *job) adaptHazard(t transition, old, local future.Hazard, terms [][]float64) future.Hazard {
	if len(old) == 0 {
		return local
	}
	task := learn.Task{Loss: learn.Poisson}
	for i, s := range j.samples {
		pace := t.pace(j.layout.Offsets(j.rows[i]))
		for _, e := range t.exposures(s) {
			rate := old[e.span].Score(terms[i]) + old[e.span].Shift*flag(e.shifted) + pace
			task.Rows, task.Y, task.Weight = append(task.Rows, len(task.Y)), append(task.Y, e.events), append(task.Weight, 1)
			task.Offset = append(task.Offset, rate+math.Log(max(e.days, 1e-3)))
		}
	}
	events := j.count(t.had)
	level, share := j.level(task, events), j.localShare([...]score.Target{score.Stay, score.Death, score.Stay, score.Stay}[t], events)
	if len(local) == 0 {
		local, share = old, 0
	}
	mixed := make(future.Hazard, len(old))
	for span := range mixed {
		mixed[span] = future.Rate{Linear: mix(old[span].Linear, level, local[span].Linear, share), Shift: rounded((1-share)*old[span].Shift + share*local[span].Shift)}
	}
	return mixed
}

// adaptOnsets mixes the onsets that fitScores left with the first model's. An outcome
// that no stay had keeps its level, since the hospital may not record it.
func (j *job) adaptOnsets() {
	shares := map[score.Target]float64{score.Setback: j.localShare(score.Setback, j.count(setBack))}
	for i := range j.outcomes {
		t := score.FirstOutcome + score.Target(i)
		shares[t] = j.localShare(t, j.count(had(i)))
	}
	j.adoptScores()
	adapt := func(t score.Target, old future.Onset, local *future.Onset, soon, later label, events int) future.Onset {
		if local == nil {
			local = &old
		}
		f := j.fitted[t]
		window := func(old, local learn.Linear, of label) learn.Linear {
			offsets := make([]float64, len(f.samples))
			for i, s := range f.samples {
				terms := future.OnsetTerms(f.scores[i], s.chart.PlaceAt(s.time(s.at)).Level == clinical.ICU)
				offsets[i] = old.Score(terms[:])
			}
			return mix(old, j.level(taskOf(learn.Logistic, f.samples, of, plus(offsets, f.offsets)), events), local, shares[t])
		}
		return future.Onset{Soon: window(old.Soon, local.Soon, soon), Later: window(old.Later, local.Later, later)}
	}
	if m, old := &j.parts.Future, j.first.Future.Setback; old != nil && j.first.learnt[score.Setback] {
		m.Setback = new(adapt(score.Setback, *old, m.Setback, setbackLabel(0, 1), setbackLabel(1, 7), j.count(setBack)))
	}
	for i := range j.parts.Outcomes {
		own, t := &j.parts.Outcomes[i], score.FirstOutcome+score.Target(i)
		if !j.first.learnt[t] {
			continue
		}
		old := j.first.onset(own.Name)
		if events := j.count(had(i)); events > 0 {
			old = adapt(t, old, &own.Onset, outcomeLabel(i, 0, 0.5), outcomeLabel(i, 0.5, 1), events)
		}
		own.Onset = old
	}
}

func (f *first) onset(outcome string) future.Onset {
	return f.Outcomes[slices.IndexFunc(f.Outcomes, func(o forecast.Outcome) bool { return o.Name == outcome })].Onset
}

// carryDrugs mixes a window's nodes with the first model's. Where the stays hold no drug at all, the first model's stand.
func (j *job) carryDrugs(w *demand.Window, rows []int, dosings []dosing) {
	recorded := slices.ContainsFunc(j.rows, func(row []float64) bool {
		return slices.Contains(row[j.layout.DrugColumn(0):j.layout.Column(0, inputs.State)], 1)
	})
	from, to := w.From.Duration(), w.To.Duration()
	for k, drug := range j.first.drugs {
		i := slices.Index(j.layout.Drugs, drug)
		old := j.first.Demand.Find(from, to).Drugs[k]
		old.Weights = slices.Concat(old.Weights, make([]float64, len(w.Drugs[i].Weights)-len(old.Weights)))
		if !recorded {
			w.Drugs[i] = old
			continue
		}
		task := j.doseTask(drug, from, to, rows)
		for _, terms := range dosings[i].terms {
			task.Offset, task.Weight = append(task.Offset, old.Score(terms)), append(task.Weight, 1)
		}
		users := j.count(func(s *stay) bool { return s.chart.Given(drug).Len() > 0 })
		share := float64(users) / float64(users+evenEvents) * flag(slices.ContainsFunc(w.Drugs[i].Weights, func(x float64) bool { return x != 0 }))
		if slices.Contains(j.From.Card.BaseRates, forecast.DrugPrefix+drug) {
			share = 1
		}
		w.Drugs[i] = mix(old, j.level(task, users), w.Drugs[i], share)
	}
}
