package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/wardcast/wardcast/internal/sheet"
)

// WriteCSV writes a line for each figure of each row. An empty ward or week stands for all.
func (r *Report) WriteCSV(out io.Writer) error {
	number := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 32) }
	w := sheet.NewWriter(out)
	_ = w.Write([]string{"from", "through", "ward", "week", "figure", "value", "unit", "count", "of", "why"}) // Flush reports any error
	for _, p := range r.Periods {
		for _, row := range slices.Concat([]Row{p.Total}, p.Wards, p.Weeks, p.Cells) {
			for _, d := range r.Definitions {
				f, value := row.Figures[d.Name], ""
				if f.Value != nil {
					value = number(*f.Value)
				}
				_ = w.Write([]string{p.From, p.Through, row.Ward, row.Week, d.Name, value, string(d.Unit), strconv.FormatInt(f.Count, 10), number(f.Of), f.Why})
			}
		}
	}
	return w.Flush()
}

// WriteUnalerted writes as CSV the deteriorations that had no alert before them.
func (r *Report) WriteUnalerted(out io.Writer) error {
	w := sheet.NewWriter(out)
	_ = w.Write([]string{"from", "through", "time", "ward", "kind", "care", "stay"}) // Flush reports any error
	for _, p := range r.Periods {
		for _, u := range p.Unalerted {
			_ = w.Write([]string{p.From, p.Through, u.Time.Format(time.RFC3339), u.Ward, u.Kind, u.Care(), u.Stay})
		}
	}
	return w.Flush()
}

// Scope says in words which wards and alerts are counted.
func (r *Report) Scope() string {
	scope := cmp.Or(strings.Join(r.Wards, ", "), "All wards")
	if r.Priority.Rank() > 1 {
		scope += "; alerts of at least " + string(r.Priority) + " priority"
	}
	return scope
}

// WriteText writes the report for a terminal. Chart returns the address of a stay's page.
func (r *Report) WriteText(out io.Writer, chart func(stay string) string) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	line := func(cells ...string) { fmt.Fprintln(w, strings.Join(cells, "\t")) }
	line(fmt.Sprintf("%s, as of %s.", r.Scope(), r.AsOf.Format("2 Jan 2006 15:04 MST")))
	for _, note := range r.Notes {
		line(note)
	}
	r.writeTotals(line)
	for _, p := range r.Periods {
		line("\n" + p.String())
		for _, note := range p.Notes {
			line(note)
		}
		r.writeRows(line, "ward", p.Wards)
		r.writeRows(line, "week", p.Weeks)
		if len(p.Unalerted) > 0 {
			line("\nDeteriorations with no alert before:")
		}
		for _, u := range p.Unalerted {
			link := "now on another ward"
			if u.Stay != "" {
				link = chart(u.Stay)
			}
			line(u.Time.Format("2006-01-02 15:04"), u.Ward, strings.TrimSpace(u.Kind+" "+u.Care()), link)
		}
	}
	line()
	for _, d := range r.Definitions {
		line(d.Name, d.Meaning)
	}
	return w.Flush()
}

func (r *Report) writeTotals(line func(...string)) {
	header := []string{""}
	for _, p := range r.Periods {
		header = append(header, p.String(), "")
	}
	line()
	line(header...)
	for _, d := range r.Definitions {
		cells := []string{d.Label}
		for _, p := range r.Periods {
			f := p.Total.Figures[d.Name]
			cells = append(cells, d.Text(f), d.Counts(f))
			if d.Counts(f) != "" {
				cells[len(cells)-1] += " " + d.Of
			}
		}
		if len(r.Periods) > 1 {
			cells = append(cells, d.Change(r.Periods[0].Total.Figures[d.Name], r.Periods[1].Total.Figures[d.Name]))
		}
		line(cells...)
	}
}

func (r *Report) writeRows(line func(...string), by string, rows []Row) {
	header := []string{by}
	for _, d := range r.Headlines() {
		header = append(header, d.Name)
	}
	line()
	line(header...)
	for _, row := range rows {
		cells := []string{row.Ward + row.Week}
		for _, d := range r.Headlines() {
			f := row.Figures[d.Name]
			cells = append(cells, strings.TrimSuffix(d.Text(f)+" ("+d.Counts(f)+")", " ()"))
		}
		line(cells...)
	}
}
