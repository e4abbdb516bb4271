package sheet_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"github.com/wardcast/wardcast/internal/sheet"
)

// read returns the header and then each row, as "line:cell|cell".
func read(o sheet.Options, src io.Reader) string {
	r, err := o.NewReader(src, "in")
	if err != nil {
		return err.Error()
	}
	defer r.Close()
	rows := []string{strings.Join(r.Header(), "|")}
	for {
		cells, line, err := r.Next()
		switch {
		case err == nil:
			rows = append(rows, fmt.Sprintf("%d:%s", line, strings.Join(cells, "|")))
		case errors.As(err, new(*sheet.RowError)):
			rows = append(rows, fmt.Sprintf("%d:bad", line))
		default:
			return strings.Join(rows, " ")
		}
	}
}

func TestLayouts(t *testing.T) {
	for _, c := range [][2]string{
		{"a,b\n1,2", "a|b 2:1|2"},
		{"\uFEFFa;b\r\n1,5;2,5\r\n", "a|b 2:1,5|2,5"},
		{"\xff\xfea\x00\t\x00b\x00\r\x001\x00\t\x002\x00", "a|b 2:1|2"},
		{"sep=|\na|b\n1,1|2", "a|b 3:1,1|2"},
		{"Report, for March\n# made today\n\na,b,c\n1,2,3\n,,\n4\nTotal,5,6\n", "a|b|c 5:1|2|3 7:4||"},
		{"a,b\ntotal,1\nx,2", "a|b 2:total|1 3:x|2"},
		{",a,b\n0,1,2", "|a|b 2:0|1|2"},
		{"a, b,\n1 , \"2,\n3\" ,\n4,5,", "a|b 2:1|2,\n3 4:4|5"},
		{"a,b\n1,2,3\n\"4,5\n6,7", "a|b 2:bad 3:bad 4:6|7"},
		{"a,b\n1," + strings.Repeat("x", 3*sheet.MaxRow) + "\n2,3", "a|b 2:bad 3:2|3"},
		{"a.csv" + strings.Repeat("\x00", 252) + "ustar\x0000", "in: this is a tar archive: unpack it, and give the files in it"},
		{"\n \n", "in: the file is empty"},
	} {
		if got := read(sheet.Options{}, strings.NewReader(c[0])); got != c[1] {
			t.Errorf("%.60q: got %.80q, want %q", c[0], got, c[1])
		}
	}
	if got, want := read(sheet.Options{KeepEmpty: true}, strings.NewReader("a,b\n,\n\nTotal,1\n,\n")), "a|b 2:| 4:Total|1 5:|"; got != want {
		t.Errorf("keeping empty rows: got %q, want %q", got, want)
	}
	long := strings.Repeat("x\n", 300) // past the rows that are read first
	got := read(sheet.Options{KeepEmpty: true}, strings.NewReader("\na\nx\n\n\n"+long+"\ny\n\n"))
	if !strings.HasPrefix(got, "a 3:x 4: 5: 6:x ") || !strings.HasSuffix(got, " 305:x 306: 307:y") {
		t.Errorf("empty cells of a single column: got %q", got)
	}
}

func TestAgreesWithEncodingCSV(t *testing.T) {
	cell := rapid.OneOf(rapid.StringMatching(`[a"é]([a,;"\n ]{0,5}[a"])?`), rapid.StringMatching(`[a%+.-]{1,9}`))
	rapid.Check(t, func(t *rapid.T) {
		rows := rapid.SliceOfN(rapid.SliceOfN(cell, 3, 3), 1, 5).Draw(t, "rows")
		rows = slices.Repeat(rows, rapid.IntRange(1, 200).Draw(t, "times")) // across the ends of blocks
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.UseCRLF = rapid.Bool().Draw(t, "crlf")
		_ = w.WriteAll(append([][]string{{"x", "y", "z"}}, rows...))
		want, line := []string{"x|y|z"}, 2
		for _, row := range rows {
			text := strings.Join(row, "|")
			want, line = append(want, fmt.Sprintf("%d:%s", line, text)), line+1+strings.Count(text, "\n")
		}
		known := sheet.Options{IsHeader: func(cells []string) bool { return cells[0] == "x" }}
		if got := strings.ReplaceAll(read(known, iotest.HalfReader(&file)), "\r", ""); got != strings.Join(want, " ") {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestWorkbook(t *testing.T) {
	book, old := excelize.NewFile(), true
	_, err := book.NewSheet("Data")
	err = errors.Join(err, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &old}),
		book.SetCellValue("Sheet1", "A1", "Notes"),
		book.SetSheetRow("Data", "A2", &[]any{"when", "x"}),
		book.SetSheetRow("Data", "A3", &[]any{time.Date(2020, 2, 1, 8, 0, 0, 0, time.UTC), 1.234}))
	var file bytes.Buffer
	if err = errors.Join(err, book.Write(&file)); err != nil {
		t.Fatal(err)
	}
	r, err := sheet.NewReader(&file, "in")
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	cells, line, _ := r.Next()
	when, _ := r.Dates(sheet.Dates{Zone: time.UTC}).Parse(cells[0])
	if x, _ := r.Number(cells[1]); line != 3 || x != 1.234 || when.Format(time.DateTime) != "2020-02-01 08:00:00" {
		t.Errorf("line %d: %v, %v", line, when, x)
	}
}

func TestWorkbookWithNumbersAndText(t *testing.T) {
	for want, evidence := range map[string][]any{
		"1207":      {"7,5", "0,25", "12,5", 0.5},
		"1.207":     {"7.5", "0.25", "12.5", 0.5},
		"ambiguous": {"7,5", 0.25, 12.5, 0.5},
	} {
		book := excelize.NewFile()
		var file bytes.Buffer
		err := errors.Join(book.SetSheetRow("Sheet1", "A1", &[]any{"a", "b", "c", "d"}),
			book.SetSheetRow("Sheet1", "A2", &[]any{"1.207", 1.207}), book.SetSheetRow("Sheet1", "A3", &evidence), book.Write(&file))
		r, openErr := sheet.NewReader(&file, "in")
		if err = errors.Join(err, openErr); err != nil {
			t.Fatal(err)
		}
		cells, _, _ := r.Next()
		if typed, err := r.Number(cells[0]); fmt.Sprint(typed) != want && (want != "ambiguous" || !errors.Is(err, sheet.ErrAmbiguous)) {
			t.Errorf("the text 1.207 beside %v: got %v, %v; want %s", evidence, typed, err, want)
		}
		if stored, err := r.Number(cells[1]); stored != 1.207 {
			t.Errorf("the number 1.207 beside %v: got %v, %v", evidence, stored, err)
		}
		r.Close()
	}
}

func TestNumbers(t *testing.T) {
	const points, commas, neither = "a,b\n1.5,2", "a;b\n1,5;2", "a;b\n1;2"
	for _, c := range [][3]string{
		{points, "1.234", "1.234"}, {points, "1,234", "1234"}, {points, "1,234.5", "1234.5"}, {points, "−1e3", "-1000"}, {points, "１２", "12"},
		{commas, "1.234", "1234"}, {commas, "1,234", "1.234"}, {commas, "1\u00a0234,5", "1234.5"},
		{"a,b\n\"1,5\",2", "1.234", "1.234"}, {"a,b,c\n\"1,5\",\"2,5\",\"3,5\"", "1.234", "1234"},
		{neither, "0,123", "0.123"}, {neither, "1,234", "ambiguous"}, {neither, "NaN", "not a number"}, {neither, "1,2,3", "not a number"},
	} {
		r, _ := sheet.NewReader(strings.NewReader(c[0]), "in")
		x, err := r.Number(c[1])
		if err == nil && fmt.Sprint(x) != c[2] || err != nil && !strings.Contains(strings.ReplaceAll(err.Error(), c[1], ""), c[2]) {
			t.Errorf("%q in %q: got %v, %v; want %s", c[1], c[0], x, err, c[2])
		}
	}
}

func TestDates(t *testing.T) {
	dates := sheet.Dates{Zone: time.FixedZone("", 3600)}
	want := time.Date(2020, 2, 13, 13, 30, 0, 0, dates.Zone)
	for _, cell := range []string{
		"2020-02-13T12:30:00Z", "2020-02-13 13:30:00", "2020-02-13 18:00:00+0530", "2020-02-13 12:30:00.000 +00", "2020/2/13 13:30", "13.02.2020 13:30",
		"2/13/2020 1:30 PM", "13 Feb 2020 13:30", "February 13, 2020, 1:30pm", "13-Feb-20 13:30", "202002131330", "43874.5625",
	} {
		if got, err := dates.Parse(cell); err != nil || !got.Equal(want) {
			t.Errorf("%s: got %v, %v", cell, got, err)
		}
	}
	for _, cell := range []string{"01/02/2020", "13/02/20", "2020-02-30", "2020-02-13 25:00", "1581597000", "7", "yesterday"} {
		if got, err := dates.Parse(cell); err == nil {
			t.Errorf("%s: got %v", cell, got)
		}
	}
}

func TestSerialDateIsNamedAsShown(t *testing.T) {
	_, err := sheet.Dates{}.Parse("43865.75")
	if !errors.Is(err, sheet.ErrNoZone) || !strings.Contains(err.Error(), "2020-02-04 18:00:00") {
		t.Errorf("got %v", err)
	}
}

func TestTextIsNoFormula(t *testing.T) {
	cells := []string{"=1+1", "'=a", "@a", "-1.5", "-a", "a,b"}
	line := sheet.Join(cells)
	if want := `'=1+1,''=a,'@a,-1.5,'-a,"a,b"`; line != want {
		t.Errorf("got %s, want %s", line, want)
	}
	if got := read(sheet.Options{}, strings.NewReader(line)); got != strings.Join(cells, "|") {
		t.Errorf("read back as %s", got)
	}
}

func FuzzReader(f *testing.F) {
	f.Add("title\na;b\n\"1\"\"\";1.234,5\n13/02/2020 8:00 pm;x\r", false)
	f.Fuzz(func(t *testing.T, text string, keep bool) {
		r, err := sheet.Options{KeepEmpty: keep}.NewReader(strings.NewReader(text), "in")
		if err != nil {
			return
		}
		defer r.Close()
		dates := r.Dates(sheet.Dates{Zone: time.UTC})
		for last := 0; ; {
			cells, line, err := r.Next()
			if err != nil && !errors.As(err, new(*sheet.RowError)) {
				return
			} else if line <= last || err == nil && len(cells) != len(r.Header()) {
				t.Fatalf("line %d after %d has %d cells of %d", line, last, len(cells), len(r.Header()))
			}
			for _, cell := range cells {
				_, _ = r.Number(cell)
				_, _ = dates.Parse(cell)
			}
			last = line
		}
	})
}

func TestIsMissing(t *testing.T) {
	for want, cells := range map[bool][]string{
		true:  {"", "NA", "n/a", "#N/A", "NaN", "NULL", `\N`, "?", ".", "-", "–"},
		false: {"none", "unknown", "N", "0", "-1", "nil"},
	} {
		for _, cell := range cells {
			if sheet.IsMissing(cell) != want {
				t.Errorf("IsMissing(%q) is %v", cell, !want)
			}
		}
	}
}
