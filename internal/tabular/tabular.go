// Package tabular lays out tables of figures, as the reports of several
// commands show them.
package tabular

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wardcast/wardcast/internal/metrics"
	"github.com/wardcast/wardcast/internal/sheet"
)

// Table is a titled table. Every row has a cell for each heading.
type Table struct {
	Title  string
	Note   string
	Header []string
	Rows   [][]Cell
}

// Cell is a value, perhaps with an aside such as its interval.
type Cell struct{ Text, Aside string }

// Figure returns the cell of an estimate with so many decimals.
func Figure(e metrics.Estimate, decimals int) Cell {
	text, aside, _ := strings.Cut(e.Text(decimals), " ")
	return Cell{text, aside}
}

// Add appends a row. An estimate or a float gets three decimals, a list of
// words is joined by commas, and anything else but a Cell is printed as it is.
func (t *Table) Add(values ...any) {
	row := make([]Cell, len(values))
	for i, value := range values {
		switch v := value.(type) {
		case Cell:
			row[i] = v
		case metrics.Estimate:
			row[i] = Figure(v, 3)
		case float64:
			row[i] = Figure(metrics.Exactly(v), 3)
		case []string:
			row[i].Text = strings.Join(v, ", ")
		default:
			row[i].Text = fmt.Sprint(v)
		}
	}
	t.Rows = append(t.Rows, row)
}

// WriteCSV writes the header and rows, without asides.
func WriteCSV(w io.Writer, t Table) error {
	out := sheet.NewWriter(w)
	_ = out.Write(t.Header) // Flush reports it
	for _, row := range t.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cell.Text
		}
		_ = out.Write(cells)
	}
	return out.Flush()
}

// Write prints the tables that have rows, with their columns aligned.
func Write(w io.Writer, tables ...Table) error {
	out, gap := bufio.NewWriter(w), ""
	for _, t := range tables {
		if len(t.Rows) > 0 {
			fmt.Fprint(out, gap)
			t.write(out)
			gap = "\n"
		}
	}
	return out.Flush()
}

func (t *Table) write(out io.Writer) {
	var lines [][]string
	if t.Header != nil {
		lines = append(lines, t.Header)
	}
	for _, row := range t.Rows {
		var line []string
		for _, cell := range row {
			line = append(line, printable(strings.TrimSpace(cell.Text+" "+cell.Aside)))
		}
		lines = append(lines, line)
	}
	widths := make([]int, len(lines[0]))
	for _, line := range lines {
		for i, text := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(text))
		}
	}
	fmt.Fprintln(out, printable(t.Title))
	for _, line := range lines {
		var text strings.Builder
		for i, cell := range line {
			fmt.Fprintf(&text, "  %-*s", widths[i], cell)
		}
		fmt.Fprintln(out, strings.TrimRight(text.String(), " "))
	}
	if t.Note != "" {
		fmt.Fprintln(out, " ", printable(t.Note))
	}
}

// printable quotes text that has control characters, which a terminal would act on.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
