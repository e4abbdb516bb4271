package junction

import "slices"

// A numbering says how many states of a node a table has room for, and where
// it keeps the kth possible one.
type numbering func(node, k int) (size, place int)

func (t *Tree) allStates(node, k int) (size, place int) {
	return len(t.net.Variables()[node].States), t.possible[node][k]
}

func (t *Tree) possibleStates(node, k int) (size, place int) { return t.sizes[node], k }

// places returns, for each cell of the full table over the nodes from, its
// place in a table over the nodes onto. Any of onto that from lacks must have
// only one possible state. The result is in buf's memory if there is room.
func (t *Tree) places(buf []int32, from, onto []int, number numbering) []int32 {
	strides, stride, base := make([]int, len(from)), 1, 0
	for _, v := range slices.Backward(onto) {
		size, place := number(v, 0)
		if j := slices.Index(from, v); j >= 0 {
			strides[j] = stride
		}
		base += place * stride
		stride *= size
	}
	places := append(slices.Grow(buf[:0], cellsOf(from, t.sizes)), int32(base))
	for j, v := range slices.Backward(from) {
		inner := places
		_, first := number(v, 0)
		for k := 1; k < t.sizes[v]; k++ {
			_, place := number(v, k)
			places = append(places, inner...)
			if shift := int32((place - first) * strides[j]); shift != 0 {
				added := places[len(places)-len(inner):]
				for i := range added {
					added[i] += shift
				}
			}
		}
	}
	return places
}

// kept returns the places of c's kept cells.
func kept[T uint8 | int32](c *clique, places []int32) []T {
	picked := make([]T, len(c.cells))
	for k, cell := range c.cells {
		picked[k] = T(places[cell])
	}
	return picked
}

func (t *Tree) family(node int) []int {
	return append(slices.Clone(t.net.Nodes()[node].Parents), node)
}

// fill works out the cliques' cells. It goes from the leaves inward and then
// outward, and drops each cell that a neighbour shows to be impossible.
func (t *Tree) fill() {
	var places []int32
	var product []float64
	supported := make([][]bool, len(t.cliques)) // by cell of each clique's separator
	support := func(c *clique, separator []int) []bool {
		places = t.places(places, c.nodes, separator, t.possibleStates)
		has := make([]bool, cellsOf(separator, t.sizes))
		for _, cell := range c.cells {
			has[places[cell]] = true
		}
		return has
	}
	for k, c := range slices.Backward(t.cliques) {
		product = slices.Grow(product[:0], cellsOf(c.nodes, t.sizes))[:cellsOf(c.nodes, t.sizes)]
		for cell := range product {
			product[cell] = 1
		}
		for _, v := range c.factors {
			places = t.places(places, c.nodes, t.family(v), t.allStates)
			for cell, table := 0, t.tables[v]; cell < len(product); cell++ {
				product[cell] *= table[places[cell]]
			}
		}
		c.keepNonZero(product)
		for _, child := range c.children {
			places = t.places(places, c.nodes, t.cliques[child].separator, t.possibleStates)
			c.keepSupported(places, supported[child])
		}
		supported[k] = support(c, c.separator)
	}
	for k, c := range t.cliques {
		places = t.places(places, c.nodes, c.separator, t.possibleStates)
		c.keepSupported(places, supported[k])
		c.toParent = kept[int32](c, places)
		for _, child := range c.children {
			supported[child] = support(c, t.cliques[child].separator)
			c.toChild = append(c.toChild, kept[int32](c, places))
		}
		for _, v := range c.nodes {
			places = t.places(places, c.nodes, []int{v}, t.allStates)
			c.indexStates(v, len(t.net.Variables()[v].States), places)
		}
	}
}

func (c *clique) keepNonZero(product []float64) {
	n := 0
	for _, value := range product {
		if value > 0 {
			n++
		}
	}
	c.cells, c.values = make([]int32, 0, n), make([]float64, 0, n)
	for cell, value := range product {
		if value > 0 {
			c.cells, c.values = append(c.cells, int32(cell)), append(c.values, value)
		}
	}
}

func (c *clique) keepSupported(places []int32, supported []bool) {
	n := 0
	for k, cell := range c.cells {
		if supported[places[cell]] {
			c.cells[n], c.values[n] = cell, c.values[k]
			n++
		}
	}
	c.cells, c.values = c.cells[:n], c.values[:n]
}

func (c *clique) words() int { return (len(c.cells) + 63) / 64 }

// indexStates records which cells have each state of the next node, v.
func (c *clique) indexStates(v, states int, places []int32) {
	words := c.words()
	having := make([]uint64, states*words)
	for k, cell := range c.cells {
		having[int(places[cell])*words+k/64] |= 1 << (k & 63)
	}
	c.having = append(c.having, having)
	if h := slices.IndexFunc(c.homes, func(h home) bool { return h.node == v }); h >= 0 {
		c.homes[h].states = kept[uint8](c, places)
	}
}

func (t *Tree) indexTables() {
	var places []int32
	for _, c := range t.cliques {
		for _, v := range c.factors {
			places = t.places(places, c.nodes, t.family(v), t.allStates)
			c.toTable = append(c.toTable, kept[int32](c, places))
		}
	}
}
