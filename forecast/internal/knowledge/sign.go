// Package knowledge holds what is known of readings before any stay is seen:
// which way each goes in the gravely ill, and how far is far.
package knowledge

import (
	"fmt"
	"slices"

	"github.com/wardcast/wardcast/clinical"
)

// The grades that a sign's limits mark. A reading's grade runs in straight
// lines between them, and on to Utmost at the pace of the last stretch.
const (
	Normal = iota
	Abnormal
	Severe
	Deep
	Utmost
)

// System is a part of the body's working. Its worst sign speaks for it.
type System struct {
	Name  string `json:"name"`
	Signs []Sign `json:"signs"`
	// Credit is what the prior takes off the log odds once any sign has been measured.
	Credit float64 `json:"credit,omitzero"`
}

// Sign is one side of one variable: a high pulse is one sign, and a low pulse another.
type Sign struct {
	Code string `json:"code"`
	// Words, for a variable that is no number, count as their positions.
	Words []string `json:"words,omitempty"`
	// Limits are the readings of the grades Normal to Deep. They rise for a high sign, and fall for a low one.
	Limits [Deep + 1]float64 `json:"limits"`
	// Weight is the sign's points at the grade Deep.
	Weight float64 `json:"weight"`
	// Grave marks a sign that alone threatens life at the grade Deep.
	Grave bool `json:"grave,omitzero"`
	// Prior is the log odds that the sign adds at each grade, besides what the learners add.
	Prior Scale `json:"prior"`
	// Typical is the mean grade of the training stays that had a reading.
	Typical float64 `json:"typical,omitzero"`
}

// Scale has a value for each grade, and runs in straight lines between them.
type Scale [Utmost + 1]float64

// At returns the value at a grade.
func (s *Scale) At(grade float64) float64 {
	below := min(int(grade), Deep)
	return s[below] + (grade-float64(below))*(s[below+1]-s[below])
}

var (
	// Shares are the parts of its weight that a sign earns.
	Shares = Scale{0, 0.2, 0.6, 1, 1.25}
	// Floor is the log odds that the worst grave sign adds, whatever the data
	// say. At the grade Deep it multiplies the odds by 3.5.
	Floor = Scale{0, 0, 0, 1.25, 2}
)

// Grade returns how far a reading lies from normal, from 0 to Utmost. It is not ok for a value of the wrong type.
func (s *Sign) Grade(value clinical.Value) (grade float64, ok bool) {
	if len(s.Words) > 0 {
		i := slices.Index(s.Words, value.Word())
		return s.GradeOf(float64(i)), i >= 0
	}
	x, ok := value.Float()
	return s.GradeOf(x), ok
}

// GradeOf is Grade for a number.
func (s *Sign) GradeOf(x float64) float64 {
	if (x-s.Limits[Normal])*(s.Limits[Deep]-s.Limits[Normal]) <= 0 {
		return 0
	}
	return s.gradePastNormal(x)
}

func (s *Sign) gradePastNormal(x float64) float64 {
	for below := Normal; ; below++ {
		share := (x - s.Limits[below]) / (s.Limits[below+1] - s.Limits[below])
		if share <= 1 || below == Severe {
			return min(float64(below)+share, Utmost)
		}
	}
}

// Newest grades the worst of the newest readings among a series' first n. It
// also returns their time in Unix microseconds, and how many readings came before.
func (s *Sign) Newest(series *clinical.Series, n int) (grade float64, at int64, before int, ok bool) {
	for ; n > 0; n-- {
		when, value := series.Point(n - 1)
		if ok && when < at {
			break
		}
		if g, readable := s.Grade(value); readable {
			grade, at, ok = max(grade, g), when, true
		}
	}
	return grade, at, n, ok
}

// Check reports whether the limits are in order, and the prior never falls.
func (s *Sign) Check() error {
	sound := s.Weight >= 0 && slices.IsSorted(s.Prior[:]) && 0 <= s.Typical && s.Typical <= Utmost
	for i := range Deep {
		sound = sound && (s.Limits[i+1]-s.Limits[i])*(s.Limits[Deep]-s.Limits[Normal]) > 0
	}
	if !sound {
		return fmt.Errorf("a sign of %q is unsound", s.Code)
	}
	return nil
}
