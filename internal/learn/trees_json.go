package learn

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
)

const (
	maxDepth  = 64
	maxColumn = 1 << 20
	maxScore  = 1e100 // so that no sum overflows
)

type treesJSON struct {
	Base  float64    `json:"base"`
	Trees []treeJSON `json:"trees"`
}

// treeJSON lists a tree's nodes in preorder.
type treeJSON struct {
	Shape   string    `json:"shape"`   // '.' is a leaf; 'l' and 'r' are splits that send missing values left and right
	Columns []int     `json:"columns"` // of the splits
	Values  []float64 `json:"values"`  // the greatest value that goes left, or a leaf's score
}

// MarshalJSON implements [json.Marshaler].
func (t *Trees) MarshalJSON() ([]byte, error) {
	out := treesJSON{Base: t.base, Trees: make([]treeJSON, len(t.trees))}
	for i, nodes := range t.trees {
		var shape []byte
		flat := treeJSON{Columns: []int{}}
		for stack := []int{0}; len(stack) > 0; {
			n := nodes[stack[len(stack)-1]]
			stack, flat.Values = stack[:len(stack)-1], append(flat.Values, n.value)
			if n.isLeaf() {
				shape = append(shape, '.')
				continue
			}
			shape = append(shape, "rl"[one(n.missingLeft)])
			stack, flat.Columns = append(stack, n.right, n.left), append(flat.Columns, n.column)
		}
		flat.Shape = string(shape)
		out.Trees[i] = flat
	}
	return json.Marshal(out)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Trees) UnmarshalJSON(text []byte) error {
	var in treesJSON
	if err := json.Unmarshal(text, &in); err != nil {
		return err
	}
	if math.Abs(in.Base) > maxScore {
		return errors.New("the trees' base score is out of range")
	}
	trees := make([]tree, len(in.Trees))
	for i, flat := range in.Trees {
		err := flat.read(&trees[i], 0)
		if err == nil && len(flat.Shape)+len(flat.Columns)+len(flat.Values) > 0 {
			err = errors.New("it goes on after its last leaf")
		}
		if err != nil {
			return fmt.Errorf("tree %d: %w", i+1, err)
		}
	}
	*t = *newTrees(in.Base, trees, nil)
	return nil
}

// read moves the first subtree of flat to the end of nodes.
func (flat *treeJSON) read(nodes *tree, depth int) error {
	if flat.Shape == "" || len(flat.Values) == 0 {
		return errors.New("it ends before its last leaf")
	}
	self, kind, value := len(*nodes), flat.Shape[0], flat.Values[0]
	flat.Shape, flat.Values = flat.Shape[1:], flat.Values[1:]
	*nodes = append(*nodes, node{value: value})
	switch {
	case kind == '.' && math.Abs(value) > maxScore:
		return errors.New("a leaf's score is out of range")
	case kind == '.':
		return nil
	case kind != 'l' && kind != 'r':
		return fmt.Errorf("its shape holds %q", kind)
	case depth == maxDepth:
		return fmt.Errorf("it is deeper than %d", maxDepth)
	case len(flat.Columns) == 0 || flat.Columns[0] < 0 || flat.Columns[0] >= maxColumn:
		return errors.New("a split has no valid column")
	}
	column := flat.Columns[0]
	flat.Columns = flat.Columns[1:]
	if err := flat.read(nodes, depth+1); err != nil {
		return err
	}
	(*nodes)[self] = node{value, column, self + 1, len(*nodes), kind == 'l'}
	return flat.read(nodes, depth+1)
}
