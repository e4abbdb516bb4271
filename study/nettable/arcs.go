package nettable

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/dbn/structure"
	"github.com/wardcast/wardcast/internal/sheet"
)

// ReadArcs reads a table with the columns from, to and perhaps lag, which is 0
// or 1. An empty path gives no arcs.
func ReadArcs(path string) ([]dbn.Arc, error) {
	if path == "" {
		return nil, nil
	}
	isHeader := func(cells []string) bool { return match(cells, "from") >= 0 && match(cells, "to") >= 0 }
	in, err := sheet.Options{IsHeader: isHeader}.Open(path)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	if !isHeader(in.Header()) {
		return nil, fmt.Errorf("%s: %w: a table of arcs has the columns from and to", path, dbn.ErrData)
	}
	from, to, lag := match(in.Header(), "from"), match(in.Header(), "to"), match(in.Header(), "lag")
	var arcs []dbn.Arc
	for {
		cells, line, err := in.Next()
		if errors.Is(err, io.EOF) {
			return arcs, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		lagged := lag >= 0 && cells[lag] != "" && cells[lag] != "0"
		if cells[from] == "" || cells[to] == "" || lagged && cells[lag] != "1" {
			return nil, fmt.Errorf("%s: line %d: %w: an arc has two ends, and a lag of 0 or 1", path, line, dbn.ErrData)
		}
		arcs = append(arcs, dbn.Arc{From: strings.Clone(cells[from]), To: strings.Clone(cells[to]), Lagged: lagged})
	}
}

// WriteArcs writes arcs as CSV, with the column lag if they are a template's.
func WriteArcs(w io.Writer, arcs []dbn.Arc, dynamic bool) error {
	width := 2
	if dynamic {
		width = 3
	}
	text := appendRow(nil, []string{"from", "to", "lag"}[:width])
	for _, arc := range arcs {
		lag := "0"
		if arc.Lagged {
			lag = "1"
		}
		text = appendRow(text, []string{arc.From, arc.To, lag}[:width])
	}
	_, err := w.Write(text)
	return err
}

// WriteConfidences writes the outcome of a bootstrap as CSV.
func WriteConfidences(w io.Writer, confidences []structure.Confidence) error {
	share := func(x float64) string { return strconv.FormatFloat(x, 'g', 4, 64) }
	text := appendRow(nil, []string{"from", "to", "strength", "direction"})
	for _, c := range confidences {
		text = appendRow(text, []string{c.From, c.To, share(c.Strength), share(c.Direction)})
	}
	_, err := w.Write(text)
	return err
}

// Spelled returns the names as the table's columns spell them. A name that
// matches no column stays as it is.
func Spelled(t *dbn.Table, names ...string) []string {
	columns, spelled := namesOf(t.Variables()), make([]string, len(names))
	for k, name := range names {
		spelled[k] = strings.TrimSpace(name)
		if at := match(columns, spelled[k]); at >= 0 {
			spelled[k] = columns[at]
		}
	}
	return spelled
}

// Respell spells the ends of the arcs as the table's columns do.
func Respell(t *dbn.Table, arcs []dbn.Arc) {
	for k, arc := range arcs {
		ends := Spelled(t, arc.From, arc.To)
		arcs[k].From, arcs[k].To = ends[0], ends[1]
	}
}
