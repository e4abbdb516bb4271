package nettable_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/dbn"
	"github.com/wardcast/wardcast/study/nettable"
)

func counting(n int) (cells []string) {
	for i := range n {
		cells = append(cells, fmt.Sprint(i))
	}
	return cells
}

// readColumn reads the cells as a column x, beside a column that keeps each row from being empty.
func readColumn(t *testing.T, r nettable.Reader, cells []string) (*dbn.Table, error) {
	return r.Read(t.Context(), file(t, "k;x\na;"+strings.Join(cells, "\na;")+"\n"))
}

func TestKindsOfColumn(t *testing.T) {
	for _, c := range []struct {
		reader      nettable.Reader
		cells, want string
	}{
		{cells: "b|a||b", want: "[a b] b|a||b"},
		{cells: "Yes|no|YES|No.", want: "[Yes no] Yes|no|Yes|no"},
		{cells: "AA|Aa|aa", want: "[AA Aa aa] AA|Aa|aa"},
		{cells: "10|2|10.0|NA", want: "[2 10] 10|2|10|"},
		{cells: "1,5|2,25|3|n/a", want: "[] 1.5|2.25|3|"},
		{cells: "1|2|3|1|2|3|1|2|3|1|2|3", want: "[1 2 3] 1|2|3|1|2|3|1|2|3|1|2|3"},
		{cells: "10|2|more", want: "[2 10 more] 10|2|more"},
		{cells: "NA|mild", want: "[NA mild] NA|mild"},
		{cells: "NA|mild", want: "[mild] |mild", reader: nettable.Reader{Missing: []string{"NA"}}},
		{cells: "3|1|2", want: "[1 2 3] 3|1|2", reader: nettable.Reader{Discrete: []string{"X"}}},
		{cells: "0|1", want: "[] 0|1", reader: nettable.Reader{Continuous: []string{"x"}}},
		{cells: "39|<38|NA", want: "[<38 >=38] >=38|<38|", reader: nettable.Reader{Variables: []dbn.Variable{{Name: "X", States: dbn.Bins{38}.States()}}}},
		{cells: "|" + strings.Join(counting(300), "|"), want: "[] |" + strings.Join(counting(300), "|")},
	} {
		table, err := readColumn(t, c.reader, strings.Split(c.cells, "|"))
		if err != nil {
			t.Errorf("%s: %v", c.cells, err)
			continue
		}
		column, texts := table.Columns[1], []string{}
		for r := range column.Len() {
			texts = append(texts, column.Format(column.At(r)))
		}
		if got := fmt.Sprint(column.States, " ", strings.Join(texts, "|")); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestTextAmongNumbersIsNamed(t *testing.T) {
	for _, n := range []int{30, 300} {
		_, err := readColumn(t, nettable.Reader{}, append(counting(n), "high"))
		if err == nil || !strings.Contains(err.Error(), fmt.Sprintf("line %d: ", n+2)) || !strings.Contains(err.Error(), "column x") {
			t.Errorf("after %d numbers: got %v", n, err)
		}
	}
}

func TestASkippedRowLeavesNoTrace(t *testing.T) {
	var skipped []error
	table := must(readColumn(t, nettable.Reader{Continuous: []string{"x"}, Skip: func(err error) { skipped = append(skipped, err) }}, []string{"1", "high", "3"}))
	if len(skipped) != 1 || table.Check() != nil || fmt.Sprint(table.Columns[1].Values) != "[1 3]" {
		t.Errorf("%v, skipping %v", table, skipped)
	}
}

func TestInterleavedSequences(t *testing.T) {
	table := must(nettable.Reader{Sequence: "id"}.Read(t.Context(), file(t, "id,x\np,1\nq,2\np,3\nq,4\np,5\n")))
	if got := fmt.Sprint(table.Columns[0].Values, table.Starts); got != "[1 3 5 2 4] [0 3]" {
		t.Error(got)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("a,b\n1,x\n2.5,\nNA,y\n")
	f.Fuzz(func(t *testing.T, content string) {
		table, err := nettable.Reader{Skip: func(error) {}}.Read(t.Context(), file(t, content))
		if err == nil {
			if err := table.Check(); err != nil && !strings.Contains(err.Error(), "e+") { // huge numbers are refused later
				t.Error(err)
			}
		}
	})
}
