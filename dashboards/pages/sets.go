package pages

import (
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// setsShown is how many sets a table has.
const setsShown = 12

// A setTable is some of a stay's sets, the newest first.
type setTable struct {
	Path     string // of the stay
	Codes    []string
	Units    []string // by row
	Columns  []setColumn
	Total    int // zero if the sets were not counted
	Editable bool
}

type setColumn struct {
	*clinical.Set
	Cells    []setCell // by row
	NEWS2    badge
	Borrowed int
}

type setCell struct {
	Values   []reading
	Was      []string  // the values that were corrected or withdrawn
	Borrowed time.Time // when the value was taken, if it is another set's
}

// newSetTable shows the last few of some sets.
func (s *Site) newSetTable(chart *clinical.Chart, sets []*clinical.Set, path string, editable bool) setTable {
	t := setTable{Path: path, Total: len(sets), Editable: editable}
	sets = sets[max(0, len(sets)-setsShown):]
	t.Codes = slices.DeleteFunc(withCodesOf(slices.Clone(clinical.BedsideCodes), sets...), func(code string) bool {
		return !slices.Contains(withCodesOf(slices.Clone(vitalCodes[:]), sets...), code)
	})
	for _, code := range t.Codes {
		t.Units = append(t.Units, s.newField(code).Unit)
	}
	for _, set := range slices.Backward(sets) {
		t.Columns = append(t.Columns, s.newSetColumn(chart, set, t.Codes))
	}
	return t
}

// withCodesOf adds to a list the variables that some sets have or had.
func withCodesOf(codes []string, sets ...*clinical.Set) []string {
	add := func(code string) {
		if !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	for _, set := range sets {
		for _, e := range set.Values {
			add(e.Code)
		}
		for _, c := range set.Corrections {
			add(c.Code)
		}
	}
	return codes
}

func valuesOf(set *clinical.Set, code string) (values []clinical.Event) {
	for _, e := range set.Values {
		if e.Code == code {
			values = append(values, e)
		}
	}
	return values
}

func (s *Site) newSetColumn(chart *clinical.Chart, set *clinical.Set, codes []string) setColumn {
	column := setColumn{Set: set}
	var score clinical.Score
	var borrowed []clinical.Part
	if slices.ContainsFunc(set.Values, func(e clinical.Event) bool { return clinical.Scored(e.Code) }) {
		score, borrowed = set.Score(chart, s.hospital.NEWS2Window(chart, set.Time))
		column.NEWS2, column.Borrowed = newBadge(score), len(borrowed)
	}
	for _, code := range codes {
		var cell setCell
		for _, e := range valuesOf(set, code) {
			cell.Values = append(cell.Values, s.setValue(e, score))
		}
		if i := slices.IndexFunc(borrowed, func(p clinical.Part) bool { return p.Parameter == code }); i >= 0 {
			cell.Values, cell.Borrowed = []reading{s.scored(borrowed[i])}, borrowed[i].Time
		}
		for _, c := range set.Corrections {
			if c.Code == code && !c.Was.IsZero() {
				cell.Was = append(cell.Was, s.amount(code, c.Was))
			}
		}
		column.Cells = append(column.Cells, cell)
	}
	return column
}

// setValue shows one of a set's values, with its points if it is the one that was scored.
func (s *Site) setValue(e clinical.Event, score clinical.Score) reading {
	i := slices.IndexFunc(score.Parts, func(p clinical.Part) bool { return p.Code == e.Code && p.Value == e.Value })
	if i < 0 {
		return s.flagged(e.Code, e.Value)
	}
	part := score.Parts[i]
	if part.Code != part.Parameter { // in a row of its own, the number says more than the parameter's word
		return reading{Text: s.amount(e.Code, e.Value)}.withPoints(part.Points)
	}
	return s.scored(part)
}

// allSets pages through every set. Its places count from the oldest, so a new set moves none.
func (s *Site) allSets(r *http.Request) (view, error) {
	v, err := s.gateway.Stays.Whole(r.Context(), r.PathValue("stay"), time.Time{})
	if err != nil {
		return view{}, err
	}
	p := struct {
		banner
		Table        setTable
		Kinds        []link
		Older, Newer string
		First, Last  int
	}{banner: newBanner(&v.Summary)}
	kind := r.FormValue("kind")
	address := func(kind, last string) string { return p.Path + "/sets?" + query("kind", kind, "last", last) }
	p.Kinds = []link{{"All", address("", ""), kind == ""}, {"Charted here", address("hand", ""), kind != ""}}
	sets := v.Record.SetOutlines(v.Chart)
	if kind != "" {
		sets = slices.DeleteFunc(sets, func(set *clinical.Set) bool { return set.By == "" })
	}
	p.Last = len(sets)
	if last, err := strconv.Atoi(r.FormValue("last")); err == nil && last > 0 && last < p.Last {
		p.Last, p.Newer = last, address(kind, strconv.Itoa(last+setsShown))
	}
	p.First = max(1, p.Last-setsShown+1)
	if p.First > 1 {
		p.Older = address(kind, strconv.Itoa(p.First-1))
	}
	for i := p.First - 1; i < p.Last; i++ {
		sets[i] = v.Record.Set(v.Chart, sets[i].ID)
	}
	p.Table = s.newSetTable(v.Chart, sets[:p.Last], p.Path, v.Outcome == "")
	p.Table.Total = len(sets)
	return view{template: "all-sets", title: "Observations", section: "/board", data: p}, nil
}
