package netfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/internal/dbntest"
	"github.com/wardcast/wardcast/dbn/netfile"
)

const rainBIF = `network "wet grass" { property author = "a; b" ; }
variable rain { type discrete [ 2 ] { no, yes }; property position = (1, 2) ; }
variable grass { type discrete[3] {dry, "a bit", wet}; } // a comment
probability ( rain ) { table 0.8, 0.2; }
probability ( grass | rain ) {
  (yes) 0, 0, 1; /* another */
  (no) 0.7, 0.2, 0.1;
}`

const rainXDSL = `<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="n"><nodes>
<cpt id="rain"><state id="no"/><state id="yes"/><probabilities>0.8 0.2</probabilities></cpt>
<deterministic id="grass"><state id="dry"/><state id="wet"/><parents>rain</parents><resultingstates>dry wet</resultingstates></deterministic>
</nodes></smile>`

func TestSpellingsOfATable(t *testing.T) {
	rows := "(yes)" + strings.Split(rainBIF, "(yes)")[1]
	for source, want := range map[string][]float64{
		rainBIF: {0.7, 0.2, 0.1, 0, 0, 1},
		"\ufeff" + strings.ReplaceAll(rainBIF, "\n", "\r\n"):                 {0.7, 0.2, 0.1, 0, 0, 1},
		strings.Replace(rainBIF, rows, "table .7 0 .2 0 .1 1; }", 1):         {0.7, 0.2, 0.1, 0, 0, 1},
		strings.Replace(rainBIF, rows, "default .7 .2 .1; (yes) 0 0 1;}", 1): {0.7, 0.2, 0.1, 0, 0, 1},
		rainXDSL: {1, 0, 0, 1},
	} {
		net, err := netfile.Read(strings.NewReader(source))
		if err != nil || !slices.Equal(net.Nodes()[1].Table, want) {
			t.Errorf("%s:\n%v, %v", source, net, err)
		}
	}
}

func TestMalformedFilesNameThePlace(t *testing.T) {
	for _, c := range []struct{ source, old, new, want string }{
		{rainBIF, "(yes)", "(maybe)", `line 6: rain has no state "maybe"`},
		{rainBIF, "(yes)", "(no)", "line 7: grass has this row twice"},
		{rainBIF, "(yes) 0, 0, 1;", "", "lacks a row"},
		{rainBIF, "0, 0, 1", "0, 1", "line 6: grass needs 3 probabilities here, not 2"},
		{rainBIF, "0, 0, 1", "0, x, 1", `line 6: expected a number, not "x"`},
		{rainBIF, "0, 0, 1", "0, NaN, 1", "not a probability"},
		{rainBIF, "[3]", "[4]", "line 3: grass lists 3 states, not 4"},
		{rainBIF, "| rain", "| snow", "line 5: snow is not a declared variable"},
		{rainBIF, "probability ( rain ) { table 0.8, 0.2; }", "", "rain has no probabilities"},
		{rainBIF, "( rain ) { table", "( rain | grass ) { default", "cycle"},
		{rainBIF, "0.1;\n}", "0.1;", "the file ends"},
		{rainBIF, rainBIF, "", "no nodes"},
		{rainXDSL, "</smile>", "", "line 5"},
		{rainXDSL, ">rain<", ">snow<", "node grass: its parent snow is not a node"},
		{rainXDSL, "</nodes>", `<utility id="u"/></nodes>`, "node u: it is of the kind utility"},
		{rainXDSL, "</nodes>", `</nodes><dynamic numslices="2"/>`, "temporal"},
	} {
		_, err := netfile.Read(strings.NewReader(strings.Replace(c.source, c.old, c.new, 1)))
		if err == nil || !strings.Contains(err.Error(), c.want) || !errors.Is(err, dbn.ErrInvalid) && !errors.Is(err, dbn.ErrCycle) {
			t.Errorf("%q: got %v, want %q", c.new, err, c.want)
		}
	}
}

// byName describes a network whatever the order of its nodes.
func byName(net *dbn.Network) map[string]string {
	all := map[string]string{}
	for _, node := range net.Nodes() {
		all[node.Name] = fmt.Sprintf("%q %v", node.States, node.Table)
	}
	for _, arc := range net.Arcs() {
		all[arc.To] += " " + arc.From
	}
	return all
}

func TestRoundTripKeepsAnyName(t *testing.T) {
	name := rapid.StringMatching(`[a-b1_ ,;"\\/*<&(|{é=-]{1,4}|table|property`)
	rapid.Check(t, func(t *rapid.T) {
		nodes := slices.Clone(dbntest.Shape{Discrete: 4, Zeros: 0.2}.Network(dbntest.Rand(rapid.Uint64().Draw(t, "seed"))).Nodes())
		for i, text := range rapid.SliceOfNDistinct(name, 4, 4, rapid.ID).Draw(t, "names") {
			n := len(nodes[i].States)
			nodes[i].Variable = dbn.Variable{Name: text, States: rapid.SliceOfNDistinct(name, n, n, rapid.ID).Draw(t, "states")}
		}
		want := dbntest.Must(dbn.New(nodes))
		for _, format := range []netfile.Format{netfile.BIF, netfile.XDSL, netfile.JSON} {
			var file bytes.Buffer
			dbntest.Must(0, netfile.Write(&file, want, format))
			got, err := netfile.Read(bytes.NewReader(file.Bytes()))
			if err != nil {
				t.Fatalf("%v\n%s", err, &file)
			}
			if diff := cmp.Diff(byName(want), byName(got)); diff != "" {
				t.Fatal(format, diff)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(rainBIF)
	f.Add(rainXDSL)
	f.Fuzz(func(t *testing.T, source string) {
		net, err := netfile.Read(strings.NewReader(source))
		if err != nil || !net.Discrete() {
			return
		}
		var file bytes.Buffer
		dbntest.Must(0, netfile.Write(&file, net, netfile.BIF))
		if _, err := netfile.Read(&file); err != nil {
			t.Error(err)
		}
	})
}

func ExampleWrite() {
	net, err := netfile.Read(strings.NewReader(rainBIF))
	if err != nil {
		log.Fatal(err)
	}
	if err := netfile.Write(os.Stdout, net, netfile.DOT); err != nil {
		log.Fatal(err)
	}
	// Output:
	// digraph {
	//   node [style=filled, colorscheme=set312];
	//   "rain" [shape=box, fillcolor=1];
	//   "grass" [shape=box, fillcolor=1];
	//   "rain" -> "grass";
	// }
}
