package netfile

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/wardcast/wardcast/dbn"
)

type xdslFile struct {
	XMLName xml.Name `xml:"smile"`
	Version string   `xml:"version,attr"`
	ID      string   `xml:"id,attr"`
	Nodes   struct {
		All []xdslNode `xml:",any"`
	} `xml:"nodes"`
	Dynamic *struct{}   `xml:"dynamic"`
	Genie   *xdslLayout `xml:"extensions>genie"`
}

type xdslNode struct {
	XMLName       xml.Name
	ID            string         `xml:"id,attr"`
	States        []xdslState    `xml:"state"`
	Parents       string         `xml:"parents,omitempty"`
	Probabilities string         `xml:"probabilities"`
	Results       string         `xml:"resultingstates,omitempty"`
	Properties    []xdslProperty `xml:"property"`
}

type xdslState struct {
	ID string `xml:"id,attr"`
}

// An xdslProperty is a user's note on a node. Ours keep the names that are no
// identifiers to GeNIe.
type xdslProperty struct {
	ID   string `xml:"id,attr"`
	Text string `xml:",chardata"`
}

type xdslLayout struct {
	Version string     `xml:"version,attr"`
	Name    string     `xml:"name,attr"`
	Nodes   []xdslIcon `xml:"node"`
}

type xdslIcon struct {
	ID       string `xml:"id,attr"`
	Name     string `xml:"name"`
	Style    string `xml:",innerxml"`
	Position string `xml:"position"`
}

const (
	nameProperty  = "original_name"
	stateProperty = "original_state_"
	iconStyle     = `<interior color="e5f6f7"/><outline color="000080"/><font color="000000" name="Arial" size="8"/>`
)

func parseXDSL(data []byte) (*dbn.Network, error) {
	var file xdslFile
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		charset, err := htmlindex.Get(label)
		if err != nil || strings.HasPrefix(strings.ToLower(label), "utf-16") { // Read has decoded that
			return r, err
		}
		return charset.NewDecoder().Reader(r), nil
	}
	if err := decoder.Decode(&file); err != nil {
		return nil, fmt.Errorf("%w: %w", dbn.ErrInvalid, err)
	}
	if file.Dynamic != nil {
		return nil, fmt.Errorf("%w: it has temporal arcs; unroll it in GeNIe first", dbn.ErrInvalid)
	}
	index := map[string]int{}
	for i, n := range file.Nodes.All {
		index[n.ID] = i
	}
	var nodes []dbn.Node
	for _, n := range file.Nodes.All {
		node, err := n.node(index)
		if err != nil {
			return nil, fmt.Errorf("%w: node %s: %w", dbn.ErrInvalid, n.ID, err)
		}
		nodes = append(nodes, node)
	}
	return dbn.New(nodes)
}

func (n xdslNode) node(index map[string]int) (node dbn.Node, err error) {
	if kind := n.XMLName.Local; kind != "cpt" && kind != "deterministic" {
		return node, fmt.Errorf("it is of the kind %s, and only cpt and deterministic are read", kind)
	}
	if len(n.States) == 0 || len(n.States) > dbn.MaxStates {
		return node, fmt.Errorf("it must have 1 to %d states", dbn.MaxStates)
	}
	node.Name = n.property(nameProperty, n.ID)
	for k, state := range n.States {
		node.States = append(node.States, n.property(stateProperty+strconv.Itoa(k), state.ID))
	}
	for parent := range strings.FieldsSeq(n.Parents) {
		p, ok := index[parent]
		if !ok {
			return node, fmt.Errorf("its parent %s is not a node", parent)
		}
		node.Parents = append(node.Parents, p)
	}
	for field := range strings.FieldsSeq(n.Probabilities) {
		p, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return node, fmt.Errorf("%.40q is not a number", field)
		}
		node.Table = append(node.Table, p)
	}
	for result := range strings.FieldsSeq(n.Results) {
		state := slices.Index(n.States, xdslState{result})
		if state < 0 {
			return node, fmt.Errorf("it has no state %q", result)
		}
		if len(node.Table) > dbn.MaxCells {
			return node, fmt.Errorf("its table is %w", dbn.ErrTooLarge)
		}
		node.Table = append(node.Table, make([]float64, len(n.States))...)
		node.Table[len(node.Table)-len(n.States)+state] = 1
	}
	return node, nil
}

func (n xdslNode) property(id, otherwise string) string {
	if k := slices.IndexFunc(n.Properties, func(p xdslProperty) bool { return p.ID == id }); k >= 0 {
		return n.Properties[k].Text
	}
	return otherwise
}

func writeXDSL(w io.Writer, net *dbn.Network, tables [][]float64) error {
	file := xdslFile{Version: "1.0", ID: "network", Genie: &xdslLayout{Version: "1.0", Name: "network"}}
	unfit := regexp.MustCompile(`[^A-Za-z0-9_]+`)
	ids, taken := make([]string, net.Len()), map[string]bool{}
	depth, across := make([]int, net.Len()), map[int]int{}
	for _, i := range net.Order() { // GeNIe wants parents first
		node := net.Nodes()[i]
		n := xdslNode{XMLName: xml.Name{Local: "cpt"}, Probabilities: join(tables[i], " ", number)}
		identify := func(name, property string, taken map[string]bool) string {
			id := identifier(unfit.ReplaceAllString(name, "_"), taken)
			if id != name {
				n.Properties = append(n.Properties, xdslProperty{property, name})
			}
			return id
		}
		ids[i] = identify(node.Name, nameProperty, taken)
		n.ID, n.Parents = ids[i], join(node.Parents, " ", func(p int) string { return ids[p] })
		states := map[string]bool{}
		for k, state := range node.States {
			n.States = append(n.States, xdslState{identify(state, stateProperty+strconv.Itoa(k), states)})
		}
		for _, p := range node.Parents {
			depth[i] = max(depth[i], depth[p]+1)
		}
		x, y := 20+140*across[depth[i]], 20+100*depth[i]
		across[depth[i]]++
		file.Nodes.All = append(file.Nodes.All, n)
		file.Genie.Nodes = append(file.Genie.Nodes, xdslIcon{n.ID, node.Name, iconStyle, fmt.Sprint(x, y, x+110, y+50)})
	}
	content, err := xml.MarshalIndent(file, "", "\t")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, content)
	return err
}

// identifier makes a word start with a letter and differ from those taken, and takes it.
func identifier(word string, taken map[string]bool) string {
	if word[0] <= '9' || word[0] == '_' {
		word = "x" + word
	}
	id := word
	for k := 2; taken[id]; k++ {
		id = word + "_" + strconv.Itoa(k)
	}
	taken[id] = true
	return id
}
