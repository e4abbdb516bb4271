package dbn

import (
	"encoding/json"
	"fmt"
)

// formatVersion is that of the JSON form. Every later release reads it.
const formatVersion = 1

// document is the JSON form of a network, and with Next of a template.
type document struct {
	Version int         `json:"version"`
	Nodes   []namedNode `json:"nodes"`
	Next    []namedNode `json:"next,omitempty"`
}

type namedNode struct {
	Node
	Parents []namedParent `json:"parents,omitempty"`
}

type namedParent struct {
	Name   string `json:"name"`
	Lagged bool   `json:"lagged,omitempty"`
}

// MarshalJSON writes the network, with parents by name.
func (n *Network) MarshalJSON() ([]byte, error) {
	return json.Marshal(document{Version: formatVersion, Nodes: n.named()})
}

// UnmarshalJSON reads a network, and checks it as [New] does.
func (n *Network) UnmarshalJSON(data []byte) error {
	nodes, next, err := decode(data)
	if err != nil {
		return err
	}
	if next != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, ErrDynamic)
	}
	read, err := New(nodes)
	if err == nil {
		*n = *read
	}
	return err
}

// MarshalJSON writes the template, with parents by name.
func (t *Template) MarshalJSON() ([]byte, error) {
	if t.first == nil {
		return nil, fmt.Errorf("%w: it has no nodes", ErrInvalid)
	}
	return json.Marshal(document{Version: formatVersion, Nodes: t.first.named(), Next: t.next.named()})
}

// UnmarshalJSON reads a template, and checks it as [NewTemplate] does.
func (t *Template) UnmarshalJSON(data []byte) error {
	first, next, err := decode(data)
	if err != nil {
		return err
	}
	if next == nil {
		return fmt.Errorf("%w: it has no later slices", ErrInvalid)
	}
	read, err := NewTemplate(first, next)
	if err == nil {
		*t = *read
	}
	return err
}

func (s *Slice) named() []namedNode {
	named := make([]namedNode, s.Len())
	for i, n := range s.nodes {
		named[i].Node = n
		for _, p := range n.Parents {
			named[i].Parents = append(named[i].Parents, namedParent{s.vars[p%s.Len()].Name, p >= s.Len()})
		}
	}
	return named
}

func decode(data []byte) (first, next []Node, err error) {
	var doc document
	if err := json.Unmarshal(data, &doc); err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if doc.Version != formatVersion {
		return nil, nil, fmt.Errorf("%w: format version %d, and this release reads version %d", ErrInvalid, doc.Version, formatVersion)
	}
	first, err = resolve(doc.Nodes)
	if err != nil {
		return nil, nil, err
	}
	next, err = resolve(doc.Next)
	return first, next, err
}

// resolve turns the names of parents into positions.
func resolve(named []namedNode) ([]Node, error) {
	index := make(map[string]int, len(named))
	for i, n := range named {
		index[n.Name] = i
	}
	var nodes []Node
	for _, n := range named {
		for _, parent := range n.Parents {
			p, ok := index[parent.Name]
			if !ok {
				return nil, fmt.Errorf("%w: node %s: %w: parent %q", ErrInvalid, n.Name, ErrUnknown, parent.Name)
			}
			if parent.Lagged {
				p += len(named)
			}
			n.Node.Parents = append(n.Node.Parents, p)
		}
		nodes = append(nodes, n.Node)
	}
	return nodes, nil
}
