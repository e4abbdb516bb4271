package kalman

// A State is a saved belief. The zero State has taken no step.
// A copy made by assignment shares its memory, so save into only one of them.
type State struct {
	steps   int
	logP    float64
	moments []float64 // means, variances, chances

	// One triangle of the covariances of the nodes not known exactly.
	exact   []float64
	rounded []float32
}

// Steps returns how many slices the saved belief had passed.
func (s *State) Steps() int { return s.steps }

// Save writes b to s, in s's own memory if there is room. Once restored it
// gives exactly the results that b would. It takes 16 bytes for each node, and 8
// for each pair of continuous nodes that are not known exactly.
func (b *Belief) Save(s *State) {
	b.saveMoments(s)
	s.exact, s.rounded = triangle(b, s.exact), nil
}

// Pack is Save in about half the memory: covariances keep seven digits.
func (b *Belief) Pack(s *State) {
	b.saveMoments(s)
	s.exact, s.rounded = nil, triangle(b, s.rounded)
}

func (b *Belief) saveMoments(s *State) {
	n := b.f.n
	s.steps, s.logP = b.steps, b.logP
	s.moments = append(append(append(room(s.moments, 2*n+b.f.states), b.mean[:n]...), b.variance[:n]...), b.chances[0]...)
}

func triangle[T float32 | float64](b *Belief, dst []T) []T {
	b.findVague()
	dst = room(dst, len(b.vague)*(len(b.vague)+1)/2)
	row := b.cross[:b.f.m]
	for k, slot := range b.vague {
		b.posteriorRow(row, slot)
		for _, t := range b.vague[:k+1] {
			dst = append(dst, T(row[t]))
		}
	}
	return dst
}

// room returns an empty slice that holds size values, and no more if it is new.
func room[T any](old []T, size int) []T {
	if cap(old) < size {
		return make([]T, 0, size)
	}
	return old[:0]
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
	moments := s.moments
	for _, part := range [...][]float64{b.mean[:f.n], b.variance[:f.n], b.chances[0]} {
		moments = moments[copy(part, moments):]
	}
	b.findVague()
	if s.rounded != nil {
		unfold(b, s.rounded)
	} else {
		unfold(b, s.exact)
	}
}

func unfold[T float32 | float64](b *Belief, triangle []T) {
	m, prior := b.f.m, b.prior
	for k, slot := range b.vague {
		for j, t := range b.vague[:k+1] {
			prior[slot*m+t], prior[t*m+slot] = float64(triangle[j]), float64(triangle[j])
		}
		triangle = triangle[k+1:]
	}
}
