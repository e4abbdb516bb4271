package clinical

import (
	"math"
	"time"
)

// NEWS2Window is how far back a set of observations is assembled by default:
// the longest that NEWS2 allows between two sets.
const NEWS2Window = 12 * time.Hour

// Score is the National Early Warning Score 2 (Royal College of Physicians, 2017).
type Score struct {
	// Total is a lower bound while any parameter is missing.
	Total int `json:"score"`
	// Parts are the parameters that were found, in the chart's order.
	Parts   []Part   `json:"parts"`
	Missing []string `json:"missing"`
	// Red is set when a single parameter scores 3.
	Red bool `json:"red"`
	// Scale is the SpO2 scale: 2 on a clinician's order, and otherwise 1.
	Scale int `json:"scale"`
	// Time is that of the newest reading used; zero if there is none.
	Time time.Time `json:"time,omitzero"`
}

// Part is one parameter's share of a score.
type Part struct {
	Parameter string `json:"parameter"`
	// Code is the variable that was read: the parameter's own, or a stand-in such as gcs.
	Code string `json:"code"`
	Reading
	Points int `json:"points"`
}

// Urgent reports whether the total calls for an urgent review.
func (s Score) Urgent() bool { return s.Total >= 5 }

// Interval returns how soon the next observations are due. Continuous monitoring counts as 30 minutes.
func (s Score) Interval() time.Duration {
	switch {
	case s.Total >= 7:
		return 30 * time.Minute
	case s.Urgent() || s.Red:
		return time.Hour
	case s.Total >= 1:
		return 6 * time.Hour
	}
	return 12 * time.Hour
}

// Scored reports whether a variable has a bearing on NEWS2.
func Scored(code string) bool {
	switch code {
	case "resp_rate", "spo2", "spo2_scale", "oxygen", "oxygen_flow", "fio2", "systolic_bp", "heart_rate", "consciousness", "gcs", "temperature":
		return true
	}
	return false
}

// NEWS2 scores the latest value of each parameter in the window up to and including at.
// Oxygen is also read from a flow or an FiO2 over 21%, and consciousness from the Glasgow Coma Scale.
func NEWS2(c *Chart, at time.Time, window time.Duration) Score {
	set := observationSet{c, at, at.Add(-window)}
	score := Score{Scale: 1, Parts: make([]Part, 0, 7), Missing: []string{}}

	oxygen := set.oxygen()
	saturation := spo2Scale1Bands
	if order, _ := c.Observed("spo2_scale").Latest(at); order.Value == Number(2) {
		score.Scale, saturation = 2, spo2Scale2AirBands
		if oxygen.Points > 0 {
			saturation = spo2Scale2OxygenBands
		}
	}
	for _, part := range [...]Part{
		set.newest(source{"resp_rate", breathBands.points}),
		set.newest(source{"spo2", saturation.points}),
		oxygen,
		set.newest(source{"systolic_bp", systolicBands.points}),
		set.newest(source{"heart_rate", pulseBands.points}),
		set.newest(source{"consciousness", unless("A", 3)}, source{"gcs", gcsBands.points}),
		set.newest(source{"temperature", temperatureBands.points}),
	} {
		score.add(part)
	}
	return score
}

func (s *Score) add(part Part) {
	if part.Code == "" {
		s.Missing = append(s.Missing, part.Parameter)
		return
	}
	s.Parts = append(s.Parts, part)
	s.Total += part.Points
	s.Red = s.Red || part.Points == 3
	if part.Time.After(s.Time) {
		s.Time = part.Time
	}
}

// source is a variable that a parameter can be read from.
type source struct {
	code   string
	points func(Value) int
}

type observationSet struct {
	chart     *Chart
	at, since time.Time
}

// newest scores the newest reading among the sources; the first of them names
// the parameter and wins a tie. Of simultaneous readings, the worst counts.
// A reading does not count once an unusable one has followed it.
func (set observationSet) newest(sources ...source) Part {
	part := Part{Parameter: sources[0].code}
	for _, from := range sources {
		series := set.chart.Observed(from.code)
		for i := series.Search(set.at) - 1; i >= 0; i-- {
			r := series.At(i)
			if r.Time.Before(set.since) || r.Time.Before(part.Time) {
				break
			}
			if points := from.points(r.Value); r.Time.After(part.Time) || points > part.Points {
				part.Code, part.Reading, part.Points = from.code, r, points
			}
		}
	}
	if _, doubted := set.chart.Doubted(part.Code, set.at); doubted {
		return Part{Parameter: part.Parameter}
	}
	return part
}

// oxygen scores the newest word on oxygen. A flow of 0 or an FiO2 of 21% does not
// outweigh another sign of oxygen from the 15 minutes before: a device may report only one of them.
func (set observationSet) oxygen() Part {
	sources := []source{{"oxygen", unless("air", 2)}, {"oxygen_flow", flowBands.points}, {"fio2", fio2Bands.points}}
	part := set.newest(sources...)
	if part.Points > 0 || part.Code == "oxygen" || part.Code == "" {
		return part
	}
	set.since = part.Time.Add(-15 * time.Minute)
	stated := set.newest(sources[0])
	for _, from := range sources {
		if other := set.newest(from); other.Points > 0 && !stated.Time.After(other.Time) {
			other.Parameter = part.Parameter
			return other
		}
	}
	return part
}

// unless scores every word but the normal one.
func unless(normal string, points int) func(Value) int {
	return func(v Value) int {
		if v.Word() == normal {
			return 0
		}
		return points
	}
}

// bands is one row of the chart: a value up to and including tops[i] gets
// scores[i], and one above them all gets the last score.
type bands struct {
	step   float64 // the chart's precision
	tops   []float64
	scores []int
}

var (
	breathBands           = &bands{1, []float64{8, 11, 20, 24}, []int{3, 1, 0, 2, 3}}
	spo2Scale1Bands       = &bands{1, []float64{91, 93, 95}, []int{3, 2, 1, 0}}
	spo2Scale2AirBands    = &bands{1, []float64{83, 85, 87}, []int{3, 2, 1, 0}}
	spo2Scale2OxygenBands = &bands{1, []float64{83, 85, 87, 92, 94, 96}, []int{3, 2, 1, 0, 1, 2, 3}}
	flowBands             = &bands{0.01, []float64{0}, []int{0, 2}}
	fio2Bands             = &bands{1, []float64{21}, []int{0, 2}}
	systolicBands         = &bands{1, []float64{90, 100, 110, 219}, []int{3, 2, 1, 0, 3}}
	pulseBands            = &bands{1, []float64{40, 50, 90, 110, 130}, []int{3, 1, 0, 1, 2, 3}}
	gcsBands              = &bands{1, []float64{14}, []int{3, 0}}
	temperatureBands      = &bands{0.1, []float64{35, 36, 38, 39}, []int{3, 1, 0, 1, 2}}
)

// scoredBands gives each scored number the bands whose step is its precision.
var scoredBands = map[string]*bands{
	"resp_rate": breathBands, "spo2": spo2Scale1Bands, "oxygen_flow": flowBands, "fio2": fio2Bands,
	"systolic_bp": systolicBands, "heart_rate": pulseBands, "gcs": gcsBands, "temperature": temperatureBands,
}

// AsScored rounds a vital sign to the precision at which it is scored and shown. It leaves any other value as it is.
func AsScored(code string, v Value) Value {
	if b := scoredBands[code]; b != nil {
		v.number = b.steps(v.number) / math.Round(1/b.step)
	}
	return v
}

func (b *bands) steps(x float64) float64 { return math.Round(x/b.step + halvesUp) }

func (b *bands) points(v Value) int {
	x, _ := v.Float()
	steps := b.steps(x)
	switch v.Comparator() {
	case "<":
		steps--
	case ">":
		steps++
	}
	for i, top := range b.tops {
		if steps <= math.Round(top/b.step) {
			return b.scores[i]
		}
	}
	return b.scores[len(b.tops)]
}
