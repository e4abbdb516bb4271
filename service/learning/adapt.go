package learning

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/monitor"
	"github.com/wardcast/wardcast/study/compare"
)

const (
	// A candidate learns from the latest patients of lessonLife, up to lessonEvents events.
	lessonLife   = 2 * 365 * clinical.Day
	lessonEvents = 2_000_000
	// longestTraining is when training is given up.
	longestTraining = 6 * time.Hour

	// fewestStays is how many must have ended or deteriorated before a first candidate is adapted.
	fewestStays = 30
	// A candidate is tried on as many events as it learnt from, within these limits, before another takes its place.
	shortestTrial, longestTrial = proposalEvents, 100
	// outgrown is the factor by which the store must have grown, as when history is loaded,
	// to replace a candidate that has gathered under hardlyTried events.
	outgrown, hardlyTried = 4, 5
)

// experience counts the stays in the store that have ended or deteriorated, and those that have deteriorated.
type experience struct {
	Stays  int `json:"stays"`
	Events int `json:"events"`
}

func experienceOf(stays []*clinical.Chart, counted []string) (e experience) {
	for _, stay := range stays {
		struck := len(stay.Deteriorations(counted...)) > 0
		if struck {
			e.Events++
		}
		if struck || !stay.Open() {
			e.Stays++
		}
	}
	return e
}

// hasRoom reports whether to adapt a new candidate, given what the last one learnt from and what is known now.
// It never displaces one that is proposed, or that an administrator chose.
func hasRoom(s compare.Standing, learnt, known experience) bool {
	if s.Candidate == nil {
		return known.Stays >= fewestStays && known != learnt
	}
	if s.Candidate.From == "" || s.Proposed == s.Candidate.ID {
		return false
	}
	tried := s.SideBySide.Models[0].Gate.Events
	return tried >= min(max(learnt.Events, shortestTrial), longestTrial) || tried < hardlyTried && known.Stays >= outgrown*learnt.Stays
}

// trainingError is a failure that trying again with the same stays would not mend.
type trainingError struct{ error }

var errEnough = errors.New("the lesson is full")

// adapt makes a candidate. It always starts from the model that the one in force began as,
// since a model that was adapted before has seen most of these stays already.
func (l *Loop) adapt(ctx context.Context, settings monitor.Settings, stays []*clinical.Chart) (monitor.Model, error) {
	origin, err := l.Config.Model(ctx, settings.InForce().Origin())
	if err != nil {
		return monitor.Model{}, err
	}
	var file bytes.Buffer
	if err := origin.Save(&file); err != nil {
		return monitor.Model{}, err
	}
	lesson, events := Lesson{From: file.Bytes(), Replay: settings.Replay}, 0
	err = l.Store.Records(ctx, patientsOf(stays), func(record *clinical.Record) error {
		var theirs clinical.Packer
		for e := range record.InForce {
			theirs.Add(&e)
			events++
		}
		lesson.Patients = append(lesson.Patients, theirs.Bytes())
		if events >= lessonEvents {
			return errEnough
		}
		return ctx.Err()
	})
	if err != nil && !errors.Is(err, errEnough) {
		return monitor.Model{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, longestTraining)
	defer cancel()
	model, err := l.Train(ctx, lesson)
	if err != nil {
		return monitor.Model{}, trainingError{err}
	}
	return monitor.Model{ID: model.ID(), Since: l.Now(), From: origin.ID(), Loaded: model}, nil
}
