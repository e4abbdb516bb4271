package filing

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
)

const (
	// scoreGap is the least time between two filed scores that are the same, as from a bedside monitor.
	scoreGap = 15 * time.Minute
	// keptScores is how many of a stay's latest scores can still be corrected.
	keptScores = 500
)

type scoreEntry struct {
	entry
	Total  clinical.Value `json:"total"`
	Digest uint32         `json:"d,omitzero"` // of its note; zero once it is withdrawn
}

// Rescore returns the corrections that some changes to a chart call for, and the scores of their new readings.
func (l *Ledger) Rescore(s Scorer, changes []clinical.Change, now time.Time) (results []result.Result) {
	var times []time.Time
	for _, c := range changes {
		if s.reads(c.Code) {
			times = append(times, c.Since)
		}
	}
	if times == nil {
		return nil
	}
	slices.SortFunc(times, time.Time.Compare)
	filed := l.Scores[s.name]
	find := func(t time.Time) (int, bool) {
		return slices.BinarySearchFunc(filed, t, func(e scoreEntry, t time.Time) int { return e.Time.Compare(t) })
	}
	for i, _ := find(times[0]); i < len(filed); i++ {
		if t := filed[i].Time; s.isWhole(t) || slices.ContainsFunc(times, t.Equal) {
			results = append(results, l.revise(s, &filed[i], s.at(t))...)
		}
	}
	for _, t := range slices.CompactFunc(times, time.Time.Equal) {
		i, known := find(t)
		if known {
			continue
		}
		score := s.at(t)
		repeated := i > 0 && filed[i-1].Digest != 0 && filed[i-1].Total == total(score) && t.Sub(filed[i-1].Time) < scoreGap
		if !score.Time.Equal(t) || repeated || score.Total == 0 && len(score.Missing) > len(score.Parts) {
			continue
		}
		filed = slices.Insert(filed, i, scoreEntry{entry: entry{Time: t, History: now.Sub(t) >= historic}})
		results = append(results, l.revise(s, &filed[i], score)...)
	}
	if l.Scores == nil {
		l.Scores = map[string][]scoreEntry{}
	}
	l.Scores[s.name] = filed[max(0, len(filed)-keptScores):]
	return results
}

// WithdrawScores withdraws every score of one kind that still stands.
func (l *Ledger) WithdrawScores(s Scorer) (results []result.Result) {
	for i := range l.Scores[s.name] {
		results = append(results, l.revise(s, &l.Scores[s.name][i], clinical.Score{})...)
	}
	return results
}

// revise returns an entry's next version, if its score has changed. One that has no reading of its own moment is withdrawn.
func (l *Ledger) revise(s Scorer, e *scoreEntry, score clinical.Score) []result.Result {
	note, digest := "The readings behind this score were withdrawn.", uint32(0)
	if score.Time.Equal(e.Time) {
		note = explain(score)
		e.Total, digest = total(score), crc32.ChecksumIEEE([]byte(note))|1
	}
	if digest == e.Digest {
		return nil
	}
	e.Version, e.Digest = e.Version+1, digest
	r := e.result(l, result.Score, s.name)
	r.Label, r.Total, r.Note = s.label, e.Total, note
	if digest == 0 {
		r.Status = result.Withdrawn
	} else if len(score.Missing) > 0 && e.Version == 1 {
		r.Status = result.Preliminary
	}
	return []result.Result{r}
}

func total(score clinical.Score) clinical.Value {
	if len(score.Missing) > 0 {
		return clinical.Bound(">=", float64(score.Total))
	}
	return clinical.Number(float64(score.Total))
}

// explain lists each parameter's points, and those that are missing.
func explain(score clinical.Score) string {
	var parts []string
	for _, p := range score.Parts {
		parts = append(parts, fmt.Sprint(p.Parameter, " ", p.Points))
	}
	note := "Points: " + strings.Join(parts, ", ") + "."
	if score.Scale == 2 {
		note += " SpO2 scale 2."
	}
	if len(score.Missing) > 0 {
		note += " Incomplete, so the score may be higher. Missing: " + strings.Join(score.Missing, ", ") + "."
	}
	return note
}
