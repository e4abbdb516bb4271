package nettable_test

import (
	"bytes"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/infer"
	"github.com/wardcast/wardcast/dbn/netfile"
	"github.com/wardcast/wardcast/dbn/structure"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/study/nettable"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func repository(tb testing.TB, pattern string) []string {
	return must(filepath.Glob(filepath.Join(testenv.Shared(tb, "data/networks"), pattern)))
}

func sampled(tb testing.TB, path string, rows int, gaps float64) string {
	var content bytes.Buffer
	must(0, nettable.Sample(tb.Context(), &content, must(netfile.Load(path)), rows, gaps, 1))
	return file(tb, content.String())
}

func file(tb testing.TB, content string) string {
	path := filepath.Join(tb.TempDir(), "t.csv")
	must(0, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// These networks are too large to enumerate. But the marginals of a case, with
// its values revealed one by one, must multiply to the product of its tables.
func TestChainRuleOnPublishedNetworks(t *testing.T) {
	for _, path := range repository(t, "*") {
		net, rng := must(netfile.Load(path)), rand.New(rand.NewPCG(1, 1))
		query, row, evidence := must(infer.Compile(net, infer.Options{})).Query(), make([]float64, net.Len()), dbn.Unobserved(net.Len())
		net.Sample(row, rng)
		var got, want float64
		for _, i := range rng.Perm(net.Len()) {
			must(0, query.Run(evidence))
			got, want, evidence[i] = got+math.Log(query.Marginals[i].Chances[int(row[i])]), want+net.LogDensity(i, row), row[i]
		}
		if !(math.Abs(got-want) < 1e-9) {
			t.Errorf("%s: %v, want %v", path, got, want)
		}
	}
}

// The two files order their parents and states differently.
func TestGeNIesAsiaEqualsTheBIF(t *testing.T) {
	dyspnoea := func(name string) float64 {
		net := must(netfile.Load(repository(t, name)[0]))
		query, i := must(infer.Compile(net, infer.Options{})).Query(), must(net.Find("dysp"))
		must(0, query.Run(must(net.Evidence(map[string]string{"bronc": "no", "xray": "yes"}))))
		return query.Marginals[i].Chances[int(must(net.Variables()[i].Parse("yes")))]
	}
	if got, want := dyspnoea("asia.xdsl"), dyspnoea("asia.bif"); math.Abs(got-want) > 1e-12 {
		t.Errorf("%v, want %v", got, want)
	}
}

func TestRestartsReachTheTrueNetworksScore(t *testing.T) {
	for _, name := range []string{"child.bif", "alarm.bif"} {
		path := repository(t, name)[0]
		table := must(nettable.Reader{}.Read(t.Context(), sampled(t, path, 5000, 0)))
		score := func(g dbn.Graph) float64 { return must(structure.Total(t.Context(), table, g, structure.Options{})) }
		got, truth := score(must(structure.Learn(t.Context(), table, structure.Options{Restarts: 500}))), score(must(netfile.Load(path)).Graph())
		if got < truth*1.0005 {
			t.Errorf("%s: BIC %v, and the true network's is %v", name, got, truth)
		}
	}
}

// BenchmarkQuery is all of the work of 200 cases, with a quarter of the nodes observed.
func BenchmarkQuery(b *testing.B) {
	for _, path := range repository(b, "*.bif") {
		b.Run(filepath.Base(path), func(b *testing.B) {
			cases := sampled(b, path, 200, 0.75)
			for b.Loop() {
				engine := must(infer.Compile(must(netfile.Load(path)), infer.Options{}))
				must(0, nettable.Query{Engine: engine}.Answer(b.Context(), cases, io.Discard))
			}
		})
	}
}

// BenchmarkLearn reads 20,000 rows and climbs.
func BenchmarkLearn(b *testing.B) {
	for _, path := range repository(b, "*.bif") {
		b.Run(filepath.Base(path), func(b *testing.B) {
			data := sampled(b, path, 20_000, 0)
			for b.Loop() {
				must(structure.Learn(b.Context(), must(nettable.Reader{}.Read(b.Context(), data)), structure.Options{}))
			}
		})
	}
}
