package train

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/internal/inputs"
	"github.com/wardcast/wardcast/internal/parallel"
)

// A model reads only the commonest of what the charts hold.
const (
	maxVariables = 160
	maxDrugs     = 200
	maxWards     = 40
	maxWords     = 8
)

// chooseInputs decides what the model reads, and on which scales.
func (j *job) chooseInputs() error {
	observed, drugs, wards := map[string]int{}, map[string]int{}, map[string]int{}
	for _, s := range j.stays {
		for code := range s.chart.Observations() {
			observed[code]++
		}
		for drug := range s.chart.Drugs() {
			drugs[drug]++
		}
		for _, move := range s.chart.Moves() {
			wards[move.Ward]++
		}
	}
	codes, err := j.panel(observed)
	if err != nil {
		return err
	}
	slice := time.Duration(j.Slice)
	step := slice / ((slice + clinical.Day - 1) / clinical.Day)
	if j.Stage == Static {
		step = slice
	}
	j.layout = &inputs.Layout{
		Slice: clinical.Span(slice), Step: clinical.Span(step),
		Wards: commonest(wards, 10, maxWards), Drugs: slices.Sorted(slices.Values(commonest(drugs, 1, maxDrugs))),
	}
	j.parts.Inputs = j.layout
	j.layout.Variables = parallel.Map(len(codes), func(i int) inputs.Variable { return j.scale(codes[i], observed[codes[i]], step) })
	j.layout.Variables = slices.DeleteFunc(j.layout.Variables, func(v inputs.Variable) bool { return len(v.Values)+len(v.Words) == 0 })
	j.layout.Systems = j.chooseSigns()
	j.card.Inputs = parallel.Map(len(j.layout.Variables), func(i int) forecast.Input { return j.describeInput(&j.layout.Variables[i]) })
	return nil
}

// panel returns the variables to read, commonest first, given how many stays have each.
func (j *job) panel(observed map[string]int) ([]string, error) {
	if len(j.Variables) == 0 {
		return commonest(observed, min(leastOutcomes, len(j.stays)), maxVariables), nil
	}
	chosen := map[string]int{}
	for _, code := range j.Variables {
		chosen[code] = observed[code]
		if chosen[code] == 0 {
			return nil, fmt.Errorf("no stay has a reading of %q, which the panel names", code)
		}
	}
	return commonest(chosen, 1, len(chosen)), nil
}

// commonest returns up to limit of the names that were counted at least so often, commonest first.
func commonest(counts map[string]int, least, limit int) []string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	names = slices.DeleteFunc(names, func(name string) bool { return counts[name] < least })
	return names[:min(len(names), limit)]
}

// scale learns a variable's words or its normal scores. Free text gets neither.
func (j *job) scale(code string, stays int, step time.Duration) inputs.Variable {
	v := inputs.Variable{Code: code, Share: rounded(float64(stays) / float64(len(j.stays)))}
	words, units := map[string]int{}, map[string]int{}
	var steps [][]float64 // the numbers in each step of each stay
	numbers, worded := 0, 0
	for _, s := range j.stays {
		series, last := s.chart.Observed(code), -1
		for i := range series.Len() {
			r := series.At(i)
			x, ok := v.Number(r.Value)
			if !ok {
				words[r.Value.Word()]++
				worded++
				continue
			}
			if index := clinical.Slicing(step).Index(s.chart.Admitted(), r.Time); index != last {
				steps, last = append(steps, nil), index
				units[r.Unit]++
			}
			steps[len(steps)-1], numbers = append(steps[len(steps)-1], x), numbers+1
		}
	}
	if known := clinical.Standard().Find(code); known != nil && known.Group == clinical.PersonGroup {
		v.Steady = numbers < 2*stays // a weight that is taken daily is not
	}
	delete(words, "")
	if numbers >= worded {
		v.Unit = commonest(units, 1, 1)[0]
		fitScale(&v, steps)
		v.Fading = j.fading(&v, step)
	} else if len(words) <= 4*maxWords {
		v.Words = commonest(words, 1, maxWords)
		for _, word := range knownWords(code) { // a word that no stay showed still counts as a reading
			if !slices.Contains(v.Words, word) {
				v.Words = append(v.Words, word)
			}
		}
	}
	return v
}

// fitScale maps the quantiles of the steps' means to those of a normal curve.
func fitScale(v *inputs.Variable, steps [][]float64) {
	means := make([]float64, len(steps))
	for i, numbers := range steps {
		means[i] = rounded(stat.Mean(numbers, nil))
	}
	slices.Sort(means)
	n := float64(len(means))
	for z := -3.375; z <= 3.375; z += 0.375 {
		v.Values = append(v.Values, means[int(distuv.UnitNormal.CDF(z)*n)])
	}
	v.Values = slices.Compact(v.Values)
	for _, value := range v.Values {
		first, _ := slices.BinarySearch(means, value)
		past, _ := slices.BinarySearch(means, math.Nextafter(value, math.Inf(1)))
		v.Scores = append(v.Scores, rounded(distuv.UnitNormal.Quantile(float64(first+past)/(2*n))))
	}
	for _, numbers := range steps {
		for i, x := range numbers {
			numbers[i] = v.Score(x)
		}
		v.Noise += stat.PopVariance(numbers, nil) / n
	}
	v.Noise = rounded(max(v.Noise, 0))
}

// fading is the rate, a day, at which a reading's departure from its step's mean dies away.
// It compares how much neighbouring readings differ with how much any two in a step do.
func (j *job) fading(v *inputs.Variable, step time.Duration) float64 {
	const mostPairs, slowest, quickest = 20000, 1.0, 24.0
	var pairs, squares, days float64
	for i := len(j.stays) / 8; i < len(j.stays) && pairs < mostPairs; i++ { // the longest stays come first
		series := j.stays[i].chart.Observed(v.Code)
		for k := 1; k < series.Len(); k++ {
			a, b := series.At(k-1), series.At(k)
			x, first := v.Number(a.Value)
			y, second := v.Number(b.Value)
			if apart := b.Time.Sub(a.Time); first && second && apart > 0 && apart <= step/4 {
				pairs, squares, days = pairs+1, squares+math.Pow(v.Score(y)-v.Score(x), 2), days+apart.Hours()/24
			}
		}
	}
	kept := 1 - squares/pairs/(2*v.Noise)
	if pairs < 30 || !(kept > 0) { // the readings are too far apart to tell
		return slowest + (quickest/6-slowest)*flag(pairs >= 30)
	}
	return rounded(min(max(-math.Log(kept)/(days/pairs), slowest), quickest))
}

func (j *job) describeInput(v *inputs.Variable) forecast.Input {
	input := forecast.Input{Code: v.Code, Unit: v.Unit, Share: v.Share}
	var firsts []float64
	for _, s := range j.stays {
		if series := s.chart.Observed(v.Code); series.Len() > 0 && len(v.Words) == 0 {
			if x, ok := v.Number(series.At(0).Value); ok {
				firsts = append(firsts, x)
			}
		}
	}
	if len(firsts) == 0 {
		return input
	}
	slices.Sort(firsts)
	mean, deviation := stat.PopMeanStdDev(firsts, nil)
	input.Mean, input.SD = rounded(mean), rounded(deviation)
	for decile := 1.0; decile < 10; decile++ {
		input.Deciles = append(input.Deciles, stat.Quantile(decile/10, stat.Empirical, firsts, nil))
	}
	return input
}

// rounded keeps six digits, so that a model file reads well. NaN, which JSON lacks, becomes 0.
func rounded(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'e', 5, 64), 64)
	return x
}
