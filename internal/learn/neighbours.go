package learn

import "math"

// Neighbours finds the points nearest to another, by brute force. It is not
// safe for concurrent use.
type Neighbours struct {
	columns   [][]float64
	distances []float64
	nearest   []int
}

// NewNeighbours indexes points, which must be finite.
func NewNeighbours(points [][]float64) *Neighbours {
	n := &Neighbours{columns: make([][]float64, width(points)), distances: make([]float64, len(points))}
	for c := range n.columns {
		n.columns[c] = make([]float64, len(points))
		for i, point := range points {
			n.columns[c][i] = point[c]
		}
	}
	return n
}

// Nearest returns the k points nearest to x, nearest first; of equals, the
// earlier. The result is reused by the next call.
func (n *Neighbours) Nearest(x []float64, k int) []int {
	distances := n.distances
	clear(distances)
	for c, column := range n.columns {
		at := x[c]
		for i, v := range column[:len(distances)] {
			distances[i] += (v - at) * (v - at)
		}
	}
	nearest, farthest := n.nearest[:0], math.Inf(1)
	for i, d := range distances {
		if d >= farthest {
			continue
		}
		if len(nearest) < k {
			nearest = append(nearest, i)
		}
		j := len(nearest) - 1
		for ; j > 0 && distances[nearest[j-1]] > d; j-- {
			nearest[j] = nearest[j-1]
		}
		nearest[j] = i
		if len(nearest) == k {
			farthest = distances[nearest[k-1]]
		}
	}
	n.nearest = nearest
	return nearest
}
