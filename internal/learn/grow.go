package learn

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/wardcast/wardcast/internal/parallel"
)

// shape limits a tree.
type shape struct {
	leaves  int // 0: any number
	depth   int
	minLeaf int // rows, as estimated from curvature
	penalty float64
	columns int       // how many are drawn
	redraw  bool      // for each split, and not once for the tree
	extra   bool      // try one random cut of each column
	signs   []float64 // by column; nil: none is monotone
}

// A grower grows one tree after another, best leaf first, reusing its memory.
type grower struct {
	shape
	data       *Binned
	random     *rand.Rand
	candidates []int     // columns; those drawn come first
	gain       []float64 // by column, over all trees

	// The caller sets these for each tree. Growing reorders the rows.
	sample   []int32 // rows that decide the splits
	riders   []int32 // rows that only follow them
	gradient []float64
	curve    []float64

	pairs         []pair // by row
	gScale, hUnit float64
	gathered      []pair
	spare         []int32
	pool          [][]histogram
}

// leaf is a part of the rows, and the node of the tree that they reach.
type leaf struct {
	node, depth    int
	sample, riders []int32
	total          pair
	histograms     []histogram
	split          split
	gain           float64
	low, high      float64 // bounds on its step that keep the tree monotone
}

func newGrower(data *Binned, candidates []int, s shape, seed uint64) *grower {
	s.columns = min(len(candidates), max(1, s.columns))
	return &grower{
		shape: s, data: data, candidates: slices.Clone(candidates),
		random:   rand.New(rand.NewPCG(seed, 0x7ee5)),
		gain:     make([]float64, len(data.columns)),
		gradient: make([]float64, data.rows), curve: make([]float64, data.rows),
		pairs: make([]pair, data.rows), gathered: make([]pair, data.rows), spare: make([]int32, data.rows),
	}
}

// grow returns a tree whose leaves hold what value says.
func (g *grower) grow(value func(*leaf) float64) tree {
	nodes := tree{{}}
	root := leaf{sample: g.sample, riders: g.riders, total: g.quantise(), low: math.Inf(-1), high: math.Inf(1)}
	g.draw()
	if g.splittable(&root) {
		g.measure(&root)
		g.choose(&root)
	}
	open := []leaf{root}
	for len(open) > 0 {
		next := len(open) - 1
		if g.leaves > 0 {
			for i := range open {
				if open[i].gain > open[next].gain {
					next = i
				}
			}
		}
		l := open[next]
		open = slices.Delete(open, next, next+1)
		count := (len(nodes) + 1) / 2
		if l.gain <= 0 || count == g.leaves {
			nodes[l.node] = node{value: value(&l)}
			g.release(&l)
			continue
		}
		g.gain[l.split.column] += l.gain
		nodes[l.node] = node{g.cut(l.split), l.split.column, len(nodes), len(nodes) + 1, l.split.missingLeft}
		left, right := g.divide(&l, len(nodes))
		if count+1 != g.leaves {
			g.examine(&l, &left, &right)
		}
		g.release(&l)
		nodes, open = append(nodes, node{}, node{}), append(open, left, right)
	}
	return nodes
}

// quantise turns the sample's derivatives into pairs, and returns their sum.
func (g *grower) quantise() (total pair) {
	gSum, hSum := 1e-100, 1e-100
	for _, row := range g.sample {
		gSum += math.Abs(g.gradient[row])
		hSum += g.curve[row]
	}
	g.gScale, g.hUnit = (1<<30)/gSum, (1<<30)/hSum
	for _, row := range g.sample {
		g.pairs[row] = pair(g.gradient[row]*g.gScale)<<32 + pair(g.curve[row]*g.hUnit) + 1
		total += g.pairs[row]
	}
	return total
}

func (g *grower) draw() {
	for i := range g.columns {
		j := i + g.random.IntN(len(g.candidates)-i)
		g.candidates[i], g.candidates[j] = g.candidates[j], g.candidates[i]
	}
}

func (g *grower) splittable(l *leaf) bool {
	return l.depth < g.depth && len(l.sample) >= 2*g.minLeaf
}

// examine finds the best splits of two new leaves. Where both share their
// parent's columns, the larger one's histograms are a difference.
func (g *grower) examine(parent, small, large *leaf) {
	if len(small.sample) > len(large.sample) {
		small, large = large, small
	}
	if !g.redraw && g.splittable(large) {
		g.measure(small)
		large.histograms, parent.histograms = parent.histograms, nil
		subtract(large.histograms, small.histograms)
	}
	for _, l := range []*leaf{small, large} {
		if !g.splittable(l) {
			continue
		}
		if g.redraw {
			g.draw()
			g.measure(l)
		}
		g.choose(l)
	}
}

// measure fills a leaf's histograms.
func (g *grower) measure(l *leaf) {
	if last := len(g.pool) - 1; last >= 0 {
		l.histograms, g.pool = g.pool[last], g.pool[:last]
	} else {
		l.histograms = make([]histogram, g.columns)
	}
	rows, histograms := l.sample, l.histograms
	for i, row := range rows {
		g.gathered[i] = g.pairs[row]
	}
	const share, worthSharing = 16, 1 << 19 // columns, and additions
	if len(rows)*g.columns < worthSharing {
		g.data.fill(histograms, g.candidates[:g.columns], rows, g.gathered)
		return
	}
	parallel.For((g.columns+share-1)/share, func(i int) {
		from, to := i*share, min(g.columns, (i+1)*share)
		g.data.fill(histograms[from:to], g.candidates[from:to], rows, g.gathered)
	})
}

func (g *grower) release(l *leaf) {
	if l.histograms != nil {
		g.pool, l.histograms = append(g.pool, l.histograms), nil
	}
}

// choose sets a leaf's best split and its gain, if it has any.
func (g *grower) choose(l *leaf) {
	s := splitter{
		total:   l.total,
		least:   max(1, uint32(l.total.curvature()*(float64(g.minLeaf)-0.5)/float64(len(l.sample)))),
		penalty: g.penalty * g.hUnit,
	}
	unsplit := l.total.gradient() * l.total.gradient() / (l.total.curvature() + s.penalty)
	s.best = split{column: -1, merit: unsplit*(1+1e-6) + 1e-6} // beyond what rounding can give
	if g.extra {
		s.random = g.random
	}
	for i, column := range g.candidates[:g.columns] {
		s.sign = g.sign(column)
		s.consider(column, &l.histograms[i], len(g.data.columns[column].cuts))
	}
	if s.best.column >= 0 {
		l.split, l.gain = s.best, (s.best.merit-unsplit)*g.hUnit/(g.gScale*g.gScale)
	}
}

func (g *grower) sign(column int) float64 {
	if g.signs == nil {
		return 0
	}
	return g.signs[column]
}

func (g *grower) cut(s split) float64 {
	if cuts := g.data.columns[s.column].cuts; int(s.bin) <= len(cuts) {
		return cuts[s.bin-1]
	}
	return math.MaxFloat64 // parts the present from the missing
}

// divide parts a leaf's rows by its split, between the nodes first and first+1.
func (g *grower) divide(l *leaf, first int) (left, right leaf) {
	left = leaf{node: first, depth: l.depth + 1, total: l.split.left, low: l.low, high: l.high}
	right = leaf{node: first + 1, depth: l.depth + 1, total: l.total - l.split.left, low: l.low, high: l.high}
	if sign := g.sign(l.split.column); sign != 0 {
		step := func(p pair) float64 { return -p.gradient() / g.gScale / (p.curvature()/g.hUnit + g.penalty) }
		middle := max(l.low, min(l.high, (step(left.total)+step(right.total))/2))
		if sign > 0 {
			left.high, right.low = middle, middle
		} else {
			left.low, right.high = middle, middle
		}
	}
	bins := g.data.columns[l.split.column].bins
	goesLeft := uint64(1)<<l.split.bin<<1 - 2 + uint64(one(l.split.missingLeft))
	left.sample, right.sample = partition(l.sample, g.spare, bins, goesLeft)
	left.riders, right.riders = partition(l.riders, g.spare, bins, goesLeft)
	return left, right
}

// partition keeps the order of rows on each side. goesLeft has a bit for each bin.
func partition(rows, spare []int32, bins []uint8, goesLeft uint64) (left, right []int32) {
	n := 0
	for i, row := range rows {
		rows[n], spare[i-n] = row, row
		n += int(goesLeft >> (bins[row] % binCount) & 1)
	}
	copy(rows[n:], spare)
	return rows[:n], rows[n:]
}

// newton returns the step that minimises the penalised loss of a leaf's sample.
func (g *grower) newton(l *leaf) float64 {
	gradient, curve := 0.0, g.penalty+1e-100
	for _, row := range l.sample {
		gradient += g.gradient[row]
		curve += g.curve[row]
	}
	return -gradient / curve
}
