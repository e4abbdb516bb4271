package inputs

import (
	"fmt"
	"math"
)

// Organ scores one kind of derangement by its worst sign. Only models of format 1 have organs.
type Organ struct {
	Name  string      `json:"name"`
	Signs []OrganSign `json:"signs"`
	// Unmeasured is what it adds to the burden while no sign of it has been measured.
	Unmeasured float64 `json:"unmeasured"`
}

// OrganSign earns no points at From, and all of them from To onward, which may lie on either side.
type OrganSign struct {
	Code string `json:"code"`
	// Per, if set, makes the sign the ratio of Code to this variable.
	Per    string  `json:"per,omitempty"`
	From   float64 `json:"from"`
	To     float64 `json:"to"`
	Points float64 `json:"points"`
	// Log makes the points rise with the logarithm.
	Log bool `json:"log,omitzero"`
	// Normal, for a variable of words, is the one that earns nothing. Any other earns all.
	Normal string `json:"normal,omitempty"`

	column, perColumn int // of the variables' first statistics
	normal            float64
	perLog            float64
}

func (o *Organ) bind(l *Layout) error {
	for i := range o.Signs {
		s := &o.Signs[i]
		code, per := l.Find(s.Code), l.Find(s.Per)
		if code < 0 || s.Per != "" && per < 0 || s.Normal == "" && s.From == s.To || s.Log && !(0 < s.From && s.From < s.To) {
			return fmt.Errorf("the sign %q of %q is unsound", s.Code, o.Name)
		}
		s.column, s.perColumn, s.perLog, s.normal = l.Column(code, 0), l.Column(per, 0), 1/math.Log(s.To/s.From), -1
		for j, word := range l.Variables[code].Words {
			if word == s.Normal {
				s.normal = float64(j)
			}
		}
	}
	return nil
}

// points scores the organ on one statistic of a row. It is NaN if no sign has been measured.
func (o *Organ) points(row []float64, of Statistic) float64 {
	worst := math.NaN()
	for i := range o.Signs {
		s := &o.Signs[i]
		x := row[s.column+int(of)]
		if s.Per != "" {
			x /= row[s.perColumn+int(of)]
		}
		if math.IsNaN(x) {
			continue
		}
		if points := s.Points * s.share(x); !(points <= worst) {
			worst = points
		}
	}
	return worst
}

func (s *OrganSign) share(x float64) float64 {
	if s.Normal != "" {
		return min(math.Abs(x-s.normal), 1)
	}
	switch share := (x - s.From) / (s.To - s.From); {
	case share <= 0:
		return 0
	case share >= 1:
		return 1
	case s.Log:
		return math.Log(x/s.From) * s.perLog
	default:
		return share
	}
}

// scoreOrgans fills in the organs and the burdens, from the statistics in the row.
func (l *Layout) scoreOrgans(row []float64) {
	row[Burden], row[MeanBurden], row[BurdenChange] = 0, 0, 0
	for i := range l.Organs {
		o := &l.Organs[i]
		now := o.points(row, Recent)
		row[l.organColumn(i)] = now
		if math.IsNaN(now) {
			row[Burden] += o.Unmeasured
			row[MeanBurden] += o.Unmeasured
			continue
		}
		row[Burden] += now
		if mean, first := o.points(row, Mean), o.points(row, First); !math.IsNaN(mean + first) {
			row[MeanBurden] += mean
			row[BurdenChange] += now - first
		}
	}
}
