package train

import (
	"slices"

	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/internal/score"
	"github.com/wardcast/wardcast/internal/learn"
	"github.com/wardcast/wardcast/internal/parallel"
)

// lesson is samples as the learners take them: a byte for each column, and the terms of the linear models.
type lesson struct {
	view
	samples          []sample
	folds            learn.Folds
	offsets          []float64 // what knowledge adds to each sample's log odds; nil for none
	nodeTerms, terms *learn.Scaled
	binned           *learn.Binned
	carried          [][]float64 // by sample: the first model's scores; nil if there is none
}

// fitScores learns three groups of scores, each from its own draw of the hours.
// It leaves out-of-fold scores in the kept rows.
func (j *job) fitScores() error {
	free := j.freeView()
	j.completeOpenStays(&free.scorer.Parents)
	guarded, size := free, j.lessonSize
	if j.Stage != Static {
		guarded = j.guardedView()
	}
	groups := []struct {
		name string
		view
		draw
		targets []score.Target
	}{
		{"risks", guarded, draw{size: size, events: (*stay).deteriorations, thinned: thinnedShare}, []score.Target{score.Death, score.Crash, score.Dying, score.Setback}},
		{"the length of stay", free, draw{size: size, thinned: thinnedShare}, []score.Target{score.Stay}},
		{"outcomes", free, j.outcomeDraw(), j.outcomeTargets()},
	}
	j.beginScores()
	for _, group := range groups {
		j.doing = "searching learners for " + group.name
		if err := j.teach(group.view, group.draw, group.targets); err != nil {
			return err
		}
	}
	j.endScores()
	return nil
}

func (j *job) outcomeDraw() draw {
	return draw{size: max(j.lessonSize, j.outcomeSize), evenly: true, events: (*stay).onsets, thinned: thinnedShare / 6}
}

func (j *job) outcomeTargets() (targets []score.Target) {
	for i := range j.outcomes {
		targets = append(targets, score.FirstOutcome+score.Target(i))
	}
	return targets
}

// beginScores starts every fold with the first model's scorers, if there are any.
func (j *job) beginScores() {
	j.scorers, j.fitted = slices.Repeat([][]*score.Scorer{slices.Clip(j.first.Scorers)}, j.folds+1), map[score.Target]*fitted{}
}

// endScores scores the kept rows, and calibrates the onsets.
func (j *job) endScores() {
	j.parts.Scorers = j.scorers[j.folds]
	parallel.For(len(j.rows), func(i int) {
		for _, scorer := range j.scorers[j.samples[i].fold] {
			scorer.Fill(j.rows[i][j.layout.Width():], j.rows[i], nil)
		}
	})
	j.fitOnsets()
}

// teach adds a scorer of those targets that have enough to learn from, for each fold and for all the stays.
func (j *job) teach(v view, d draw, targets []score.Target) error {
	var l *lesson
	heads := make([][]score.Head, j.folds+1)
	for _, t := range targets {
		target := j.target(t)
		if target.events == 0 {
			continue
		}
		if l == nil {
			l = j.prepare(v, j.drawSamples(d))
		}
		searched := float64(len(j.fitted)) / float64(int(score.FirstOutcome)+len(j.outcomes))
		if err := j.report(j.doing, max(j.done, searchFrom+(searchTo-searchFrom)*searched)); err != nil {
			return err
		}
		if f := j.fitHeads(l, target); f != nil {
			j.fitted[t] = f
			if j.first.learnt[t] {
				j.carryOn(l, target, f)
			}
			for fold := range heads {
				f.heads[fold].Target = score.Names(j.outcomes)[t]
				heads[fold] = append(heads[fold], f.heads[fold])
			}
		}
	}
	for fold, own := range heads {
		if len(own) == 0 {
			break
		}
		scorer := v.scorer
		scorer.Layer = len(j.first.Seen)
		scorer.Heads, j.scorers[fold] = own, append(j.scorers[fold], &scorer)
		if err := scorer.Bind(j.layout.Width(), score.Names(j.outcomes)); err != nil {
			return err
		}
	}
	return nil
}

// prepare reads some samples into a lesson.
func (j *job) prepare(v view, byStay [][]sample) *lesson {
	l := &lesson{view: v, samples: slices.Concat(byStay...), folds: learn.Folds{Count: j.folds}}
	n, parents := len(l.samples), v.scorer.Parents.Len()
	l.nodeTerms, l.terms = learn.NewTerms(n, parents), learn.NewTerms(n, parents+v.scorer.Summaries.Len())
	l.binned = learn.NewBinned(j.rows, v.columns, n)
	if v.guarded {
		l.offsets = make([]float64, n)
		for term := range parents + v.scorer.Summaries.Len() {
			l.terms.Signs = append(l.terms.Signs, v.termSign(term))
		}
		l.nodeTerms.Signs = l.terms.Signs[:parents]
	}
	for _, s := range l.samples {
		l.folds.Of = append(l.folds.Of, s.fold)
	}
	if len(j.first.Scorers) > 0 {
		l.carried = make([][]float64, n)
	}
	j.read(byStay, func(n int, row []float64) {
		var room [1024]float64
		terms := v.scorer.Terms(room[:0], row)
		l.nodeTerms.Set(n, terms[:parents])
		l.terms.Set(n, terms)
		l.binned.Set(n, row)
		if l.carried != nil {
			l.carried[n] = j.first.scores(row, room[:])
		}
		if v.guarded {
			l.offsets[n] = j.layout.Offsets(row).Odds
		}
	})
	return l
}

// fitOnsets calibrates the hazards of the setbacks and of each outcome.
func (j *job) fitOnsets() {
	if j.count(setBack) > 0 {
		j.parts.Future.Setback = new(j.fitOnset(score.Setback, setbackLabel(0, 1), setbackLabel(1, 7)))
	}
	for i, name := range j.outcomes {
		onset := j.fitOnset(score.FirstOutcome+score.Target(i), outcomeLabel(i, 0, 0.5), outcomeLabel(i, 0.5, 1))
		j.parts.Outcomes = append(j.parts.Outcomes, forecast.Outcome{Name: name, Onset: onset})
	}
}
