package ingest_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest"
)

func must(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

func write(t *testing.T, dir, name, content string) string {
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func readerAt(t *testing.T, mapping string) *ingest.Reader {
	config, err := ingest.LoadConfig(mapping)
	must(t, err)
	reader, err := config.Reader()
	must(t, err)
	return reader
}

func readerFor(t *testing.T, yaml string) *ingest.Reader {
	return readerAt(t, write(t, t.TempDir(), "mapping.yaml", yaml))
}

// log is a Sink that notes each event and rejection in a few words.
type log struct {
	ingest.Batch
	lines []string
}

func (l *log) Event(e clinical.Event) {
	l.Batch.Event(e)
	words := []string{e.Time.UTC().Format("01-02T15:04"), e.Patient, cmp.Or(e.Code, string(e.Kind)), e.Value.String(), e.Ward, string(e.Level), e.Bed}
	if e.Kind == clinical.Unusable {
		words = append(words, "unusable")
	}
	if e.Retracted {
		words = append(words, "retracted")
	}
	l.lines = append(l.lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
}

func (l *log) Reject(r clinical.Rejection) {
	l.Batch.Reject(r)
	l.lines = append(l.lines, fmt.Sprintf("%s %d: %s", r.Cause, r.Line, r.Reason))
}

// example is an input and what must come of it. A wanted line that holds "…" need only start with what is before it, and contain what is after.
type example struct {
	mapping, input string
	want           []string
}

func run(t *testing.T, examples map[string]example) {
	for name, ex := range examples {
		t.Run(name, func(t *testing.T) {
			var got log
			if err := readerFor(t, ex.mapping).Read(strings.NewReader(ex.input), "in", ingest.Detect, &got); err != nil {
				got.lines = append(got.lines, "error: "+err.Error())
			}
			expect(t, got.lines, ex.want...)
		})
	}
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if start, middle, ok := strings.Cut(want[i], "…"); ok && strings.HasPrefix(got[i], start) && strings.Contains(got[i], strings.TrimSuffix(middle, "…")) {
			got[i] = want[i]
		}
	}
	if diff := gocmp.Diff(strings.Join(want, "\n"), strings.Join(got, "\n")); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// charts describes the stays that events leave: their course, and the values in force of some variables.
func charts(events []clinical.Event, codes ...string) (stays []string) {
	var cohort clinical.Cohort
	for _, e := range events {
		cohort.Add(e)
	}
	clock := func(t time.Time) string { return t.UTC().Format("15:04") }
	for _, chart := range cohort.Charts() {
		words := []string{chart.Patient, chart.Stay}
		for _, move := range chart.Moves() {
			words = append(words, clock(move.Time)+"="+move.Ward)
		}
		if at, outcome, ok := chart.Discharged(); ok {
			words = append(words, clock(at)+"="+string(outcome))
		}
		for _, code := range codes {
			for _, series := range []*clinical.Series{chart.Observed(code), chart.Given(code)} {
				for i := range series.Len() {
					words = append(words, code+"="+series.At(i).Value.String())
				}
			}
		}
		stays = append(stays, strings.Join(words, " "))
	}
	return stays
}

// story is a run of messages, and the stays that they leave.
type story struct {
	messages []string
	want     []string
}

// tell checks that the messages leave the same stays in every order, and when each comes twice.
func tell(t *testing.T, codes []string, stories map[string]story) {
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			permute(s.messages, 0, func(messages []string) {
				var reader ingest.Reader
				var got ingest.Batch
				for range 2 {
					for _, message := range messages {
						must(t, reader.ReadBytes([]byte(message), "in", ingest.Detect, &got))
					}
					expect(t, charts(got.Events, codes...), s.want...)
					if t.Failed() || len(got.Rejections) > 0 {
						t.Fatalf("rejected %v in this order: %q", got.Rejections, messages)
					}
				}
			})
		})
	}
}

func permute(items []string, from int, visit func([]string)) {
	if from == len(items) {
		visit(items)
	}
	for i := from; i < len(items); i++ {
		items[from], items[i] = items[i], items[from]
		permute(items, from+1, visit)
		items[from], items[i] = items[i], items[from]
	}
}
