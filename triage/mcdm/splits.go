package mcdm

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/wardcast/wardcast/internal/metrics"
	"github.com/wardcast/wardcast/internal/parallel"
	"github.com/wardcast/wardcast/triage/table"
)

// split repeats the whole choice on stratified splits, in each way,
// and returns each input's selection rate.
func (study *Study) split(ctx context.Context, c *cases, patients []int, o Options) ([]float64, error) {
	for _, name := range panelNames {
		study.Results = append(study.Results, Result{Name: name})
	}
	panels, figures := make([][]ranked, o.Splits), make([][][]float64, o.Splits)
	holdOut := c.splitter(patients)
	err := parallel.Try(o.Splits, func(split int) error {
		held := holdOut(rand.New(rand.NewPCG(o.Seed, uint64(split))))
		t := c.train(floats.SubTo(make([]float64, len(held)), c.Count, held))
		order, significant := t.rank(o, o.Most)
		each := t.panels(order, significant, o)
		panels[split] = each[o.way()]
		for i, panel := range each {
			b := t.judge(panel, held)
			figures[split] = append(figures[split], figuresOf(len(panel), b))
			if split == 0 {
				study.Results[i].ROC = b.ROC(100)
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	for i := range study.Results {
		for j, figure := range study.Results[i].figures() {
			*figure = spread(o.Splits, func(split int) float64 { return figures[split][i][j] })
		}
	}
	return study.count(c, panels), nil
}

func spread(n int, value func(int) float64) metrics.Estimate {
	var values []float64
	for i := range n {
		if v := value(i); !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	if len(values) == 0 {
		return metrics.Exactly(math.NaN())
	}
	slices.Sort(values)
	at := func(level float64) float64 { return stat.Quantile(level, stat.Empirical, values, nil) }
	return metrics.Estimate{Value: stat.Mean(values, nil), Low: at(0.025), High: at(0.975)}
}

func (study *Study) count(c *cases, panels [][]ranked) (rates []float64) {
	rates, times := make([]float64, len(c.Fields)), map[string]float64{}
	for _, panel := range panels {
		for _, r := range panel {
			rates[r.input]++
		}
		names := slices.Sorted(slices.Values(c.names(panel)))
		key := strings.Join(names, "\x00")
		times[key]++
		if times[key] == 1 {
			study.Subsets = append(study.Subsets, Subset{Features: names})
		}
	}
	for i, subset := range study.Subsets {
		study.Subsets[i].Rate = times[strings.Join(subset.Features, "\x00")] / float64(len(panels))
	}
	slices.SortStableFunc(study.Subsets, func(a, b Subset) int { return cmp.Compare(b.Rate, a.Rate) })
	for i := range rates {
		rates[i] /= float64(len(panels))
	}
	return rates
}

// splitter returns a function that holds out a fifth of the patients of each
// class, and says how many times each case is then held out.
func (c *cases) splitter(patients []int) func(*rand.Rand) []float64 {
	casesOf := make([][]int, len(patients))
	for row, patient := range patients {
		if c.Of[row] >= 0 {
			casesOf[patient] = append(casesOf[patient], c.Of[row])
		}
	}
	var classes [2][][]int
	for _, own := range casesOf {
		if slices.ContainsFunc(own, func(i int) bool { return c.Y[i] == 1 }) {
			classes[1] = append(classes[1], own)
		} else if own != nil {
			classes[0] = append(classes[0], own)
		}
	}
	return func(random *rand.Rand) []float64 {
		held := make([]float64, len(c.Y))
		for _, class := range classes {
			wanted := (len(class) + 2) / 5
			for i, own := range class {
				if random.IntN(len(class)-i) < wanted {
					wanted--
					for _, index := range own {
						held[index]++
					}
				}
			}
		}
		return held
	}
}

// heldOut scores a panel on a second table, with intervals from resampling its patients.
func heldOut(s *table.Sample, test *table.Table, target table.Target, panel []ranked, o Options) (*Result, error) {
	for _, r := range panel {
		if name := s.Fields[r.input].Name; !test.Has(name) {
			_, err := test.Need(name)
			return nil, err
		}
	}
	more, err := test.Sample(s.Fields, target)
	if err != nil {
		return nil, err
	}
	both := &table.Sample{
		Fields: s.Fields, X: slices.Concat(s.X, more.X), Y: slices.Concat(s.Y, more.Y),
		Count: slices.Concat(s.Count, make([]float64, len(more.Y))),
	}
	scored := prepare(both).train(both.Count).judge(panel, nil)
	result := &Result{Name: "held-out table", ROC: scored.Weighted(slices.Concat(make([]float64, len(s.Y)), more.Count)).ROC(100)}
	for i, e := range metrics.Bootstrap(test.Patients(), 400, o.Seed, func(weights []float64) []float64 {
		counts := make([]float64, len(both.Y))
		for row, index := range more.Of {
			if index >= 0 && weights != nil {
				counts[len(s.Y)+index] += weights[row]
			} else if index >= 0 {
				counts[len(s.Y)+index]++
			}
		}
		return figuresOf(len(panel), scored.Weighted(counts))
	}) {
		*result.figures()[i] = e
	}
	return result, nil
}
