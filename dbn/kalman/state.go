package kalman

import "slices"

// A State is a belief put away. It is exact: a restored belief goes on to the
// same bits as one never saved. It takes 8 bytes for each pair of unobserved
// continuous nodes, and 16 for each node. The zero State stands before the
// first slice.
type State struct {
	steps  int
	logP   float64
	values []float64 // means, variances, chances, then a triangle of covariances
}

// Steps returns how many slices the saved belief had passed.
func (s *State) Steps() int { return s.steps }

// Save writes b to s, in s's own memory if there is room. A copy of s made by
// assignment shares that memory.
func (b *Belief) Save(s *State) {
	f := b.f
	b.findVague()
	size := 2*f.n + f.states + len(b.vague)*(len(b.vague)+1)/2
	values := s.values[:0]
	if cap(values) < size {
		values = slices.Grow([]float64(nil), size)
	}
	values = append(append(append(values, b.mean[:f.n]...), b.variance[:f.n]...), b.chances[0]...)
	row := b.cross[:f.m]
	for k, slot := range b.vague {
		b.posteriorRow(row, slot)
		for _, t := range b.vague[:k+1] {
			values = append(values, row[t])
		}
	}
	*s = State{b.steps, b.logP, values}
}

// Restore makes b the belief that was saved in s, under the same filter.
func (b *Belief) Restore(s *State) {
	f := b.f
	b.steps, b.logP, b.updates, b.jitter = s.steps, s.logP, b.updates[:0], nil
	if s.steps == 0 {
		clear(b.mean)
		clear(b.variance)
		clear(b.chances[0])
		return
	}
	values := s.values
	for _, part := range [...][]float64{b.mean[:f.n], b.variance[:f.n], b.chances[0]} {
		values = values[copy(part, values):]
	}
	b.findVague()
	for k, slot := range b.vague {
		for j, t := range b.vague[:k+1] {
			b.prior[slot*f.m+t], b.prior[t*f.m+slot] = values[j], values[j]
		}
		values = values[k+1:]
	}
}
