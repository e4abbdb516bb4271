package learn

import "math/rand/v2"

// A pair is a gradient and a curvature in fixed point, in the upper and lower
// half of one word. One addition sums both, and sums are exact, so they do not
// depend on their order (Shi et al. 2022, Quantized training of gradient
// boosting decision trees).
type pair int64

func (p pair) gradient() float64  { return float64(p >> 32) }
func (p pair) curvature() float64 { return float64(uint32(p)) }

// histogram sums the pairs of some rows by their bin in one column.
type histogram [binCount]pair

// fill sets the histogram of each column from rows and their pairs.
func (data *Binned) fill(histograms []histogram, columns []int, rows []int32, pairs []pair) {
	clear(histograms)
	for len(columns) >= 4 {
		c := data.columns
		fillFour((*[4]histogram)(histograms), rows, pairs,
			c[columns[0]].bins, c[columns[1]].bins, c[columns[2]].bins, c[columns[3]].bins)
		histograms, columns = histograms[4:], columns[4:]
	}
	for i, column := range columns {
		h, bins := &histograms[i], data.columns[column].bins
		for j, row := range rows {
			h[bins[row]%binCount] += pairs[j]
		}
	}
}

// fillFour is where training spends its time.
func fillFour(h *[4]histogram, rows []int32, pairs []pair, a, b, c, d []uint8) {
	pairs, b, c, d = pairs[:len(rows)], b[:len(a)], c[:len(a)], d[:len(a)]
	for i, row := range rows {
		p := pairs[i]
		h[0][a[row]%binCount] += p
		h[1][b[row]%binCount] += p
		h[2][c[row]%binCount] += p
		h[3][d[row]%binCount] += p
	}
}

func subtract(from, part []histogram) {
	for i := range from {
		f, p := &from[i], &part[i]
		for bin := range f {
			f[bin] -= p[bin]
		}
	}
}

// split sends the bins from 1 to bin left, and the others right.
type split struct {
	column      int
	bin         uint8
	missingLeft bool
	left        pair
	merit       float64 // gradient² / (curvature + penalty), summed over both sides
}

// splitter finds the best split of one leaf, in the units of its pairs.
type splitter struct {
	total   pair
	least   uint32 // curvature that each side needs
	penalty float64
	best    split
	sign    float64    // of the slope that this column must have; 0 for any
	random  *rand.Rand // if not nil, picks the one cut of each column to try
}

// consider tries every split of one column, with missing values on either side.
func (s *splitter) consider(column int, h *histogram, cuts int) {
	from, to, below := 1, cuts+2, pair(0)
	if s.random != nil {
		from = s.anyBin(h, to)
		to = from + 1
		for _, p := range h[1:from] {
			below += p
		}
	}
	if h[0] != 0 {
		s.scan(column, from, h[from:to], below+h[0], true)
	}
	s.scan(column, from, h[from:to], below, false)
	if best := &s.best; h[0] == 0 && best.column == column {
		// None was seen here, so missing values will follow most rows.
		best.missingLeft = 2*best.left.curvature() > s.total.curvature()
	}
}

// anyBin draws a bin from the first to the last that hold values.
func (s *splitter) anyBin(h *histogram, end int) int {
	first, last := 1, end-1
	for first < last && h[first] == 0 {
		first++
	}
	for first < last && h[last] == 0 {
		last--
	}
	return first + s.random.IntN(max(1, last-first))
}

func (s *splitter) scan(column, from int, values []pair, left pair, missingLeft bool) {
	total, least, penalty, merit := s.total, s.least, s.penalty, s.best.merit
	for i, p := range values {
		left += p
		if uint32(left) < least {
			continue
		}
		right := total - left
		if uint32(right) < least {
			return
		}
		gl, hl := left.gradient(), left.curvature()+penalty
		gr, hr := right.gradient(), right.curvature()+penalty
		if above := gl*gl*hr + gr*gr*hl; above > merit*hl*hr && s.sign*(gl*hr-gr*hl) >= 0 {
			merit = above / (hl * hr) * (1 + 1e-12) // so that a tie keeps the first
			s.best = split{column, uint8(from + i), missingLeft, left, merit}
		}
	}
}
