package nettable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strconv"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/infer"
	"github.com/wardcast/wardcast/internal/parallel"
	"github.com/wardcast/wardcast/internal/sheet"
)

// A Query answers each row of a table of evidence with a CSV row of marginals.
//
// A discrete variable has a column "name=state" for each state, and a
// continuous one "name=mean" and "name=sd". Where answers may be sampled, each
// also has "name=error", its standard error. A row that has no answer goes to
// Skip and is written with empty cells, so that the rows still line up.
type Query struct {
	Reader
	Engine *infer.Engine
	// Targets names the variables to answer for. The default is all, by name.
	Targets []string
	// Likelihood adds the column log_likelihood, of the row's evidence.
	Likelihood bool

	targets []int
	sampled bool
	width   int
}

// A question is one row of evidence, and then its answer.
type question struct {
	evidence []float64
	line     int
	answer   []byte
	err      error
}

// batch is how many rows are read before they are shared among the cores.
const batch = 512

// Answer reads the evidence in a file, and writes the answers to w.
func (q Query) Answer(ctx context.Context, path string, w io.Writer) error {
	q.Variables, q.sampled = q.Engine.Network().Variables(), !q.Engine.Exact()
	header, err := q.header()
	if err != nil {
		return err
	}
	in, err := q.open(path, true)
	if err != nil {
		return err
	}
	defer in.Close()
	places, err := q.places(in.Header())
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	text := appendRow(nil, header)
	workers, questions := make([]*infer.Query, min(runtime.GOMAXPROCS(0), maxWorkers)), make([]question, batch)
	for {
		n, end := q.ask(in, places, questions)
		q.answerAll(ctx, workers, questions[:n])
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for _, asked := range questions[:n] {
			text = append(text, asked.answer...)
			if asked.err != nil && q.Skip == nil {
				return fmt.Errorf("%s: %w", path, asked.err)
			} else if asked.err != nil {
				q.Skip(fmt.Errorf("%s: %w", path, asked.err))
			}
		}
		if _, err := w.Write(text); err != nil || errors.Is(end, io.EOF) {
			return err
		}
		text = text[:0]
		if end != nil {
			return fmt.Errorf("%s: %w", path, end)
		}
	}
}

// maxWorkers bounds the workspaces, each of which may be as large as the junction tree.
const maxWorkers = 8

func (q *Query) header() ([]string, error) {
	names := namesOf(q.Variables)
	if q.Targets == nil {
		q.Targets = slices.Sorted(slices.Values(names))
	}
	var header []string
	for _, name := range q.Targets {
		i, err := find(q.Engine.Network(), names, name)
		if err != nil {
			return nil, err
		}
		parts := q.Variables[i].States
		if !q.Variables[i].Discrete() {
			parts = []string{"mean", "sd"}
		}
		if q.sampled {
			parts = append(slices.Clip(parts), "error")
		}
		for _, part := range parts {
			header = append(header, names[i]+"="+part)
		}
		q.targets = append(q.targets, i)
	}
	if q.Likelihood {
		header = append(header, "log_likelihood")
	}
	q.width = len(header)
	return header, nil
}

func find(net *dbn.Network, names []string, name string) (int, error) {
	i, err := net.Find(name)
	if err != nil {
		if alike := match(names, name); alike >= 0 {
			return alike, nil
		}
	}
	return i, err
}

// places pairs each column of evidence with its node.
func (q *Query) places(header []string) ([][2]int, error) {
	wanted, err := q.wanted(header)
	if err != nil {
		return nil, err
	}
	var places [][2]int
	names, taken := namesOf(q.Variables), map[int]bool{}
	for _, at := range wanted {
		node, err := find(q.Engine.Network(), names, header[at])
		if err != nil {
			return nil, fmt.Errorf("%w; leave the column out with --ignore", err)
		}
		if taken[node] {
			return nil, fmt.Errorf("%w: two columns stand for %s", dbn.ErrData, names[node])
		}
		taken[node], places = true, append(places, [2]int{at, node})
	}
	return places, nil
}

// ask fills the questions from the next rows, and returns how many, and why if not all.
func (q *Query) ask(in *sheet.Reader, places [][2]int, questions []question) (int, error) {
	for n := range questions {
		cells, line, err := in.Next()
		if _, local := errors.AsType[*sheet.RowError](err); err != nil && !local {
			return n, err
		}
		asked := &questions[n]
		asked.line, asked.err = line, err
		if asked.evidence == nil {
			asked.evidence = dbn.Unobserved(len(q.Variables))
		}
		for k := 0; asked.err == nil && k < len(places); k++ {
			at, node := places[k][0], places[k][1]
			if asked.evidence[node], err = q.value(in, q.Variables[node], cells[at]); err != nil {
				asked.err = fmt.Errorf("line %d: %w", line, err)
			}
		}
	}
	return len(questions), nil
}

func (q *Query) answerAll(ctx context.Context, workers []*infer.Query, questions []question) {
	parallel.For(min(len(workers), len(questions)), func(w int) {
		if workers[w] == nil {
			workers[w] = q.Engine.Query()
		}
		for k := w; k < len(questions) && ctx.Err() == nil; k += len(workers) {
			asked := &questions[k]
			if asked.err == nil {
				if err := workers[w].Run(asked.evidence); err != nil {
					asked.err = fmt.Errorf("line %d: %w", asked.line, err)
				}
			}
			if asked.err == nil {
				asked.answer = q.appendAnswer(slices.Grow(asked.answer[:0], 10*q.width), workers[w])
			} else {
				asked.answer = appendRow(nil, make([]string, q.width))
			}
		}
	})
}

func (q *Query) appendAnswer(b []byte, answers *infer.Query) []byte {
	for _, i := range q.targets {
		m := &answers.Marginals[i]
		for _, p := range m.Chances {
			b = appendNumber(b, p)
		}
		if m.Chances == nil {
			b = appendNumber(appendNumber(b, m.Mean), math.Sqrt(m.Variance))
		}
		if q.sampled {
			b = appendNumber(b, m.Error)
		}
	}
	if q.Likelihood {
		b = appendNumber(b, answers.LogLikelihood)
	}
	b[len(b)-1] = '\n'
	return b
}

// appendNumber appends a cell of nine digits, and a comma.
func appendNumber(b []byte, x float64) []byte {
	return append(strconv.AppendFloat(b, cmp.Or(x, 0), 'g', 9, 64), ',') // -0 is written as 0
}

// appendRow appends a line of CSV. A lone empty cell is quoted, so as not to be a blank line.
func appendRow(b []byte, cells []string) []byte {
	return append(append(b, cmp.Or(sheet.Join(cells), `""`)...), '\n')
}
