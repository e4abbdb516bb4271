package draft

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/internal/sheet"
)

// headers is a list of patterns for the sheet.Key of a header, the likeliest first.
type headers []*regexp.Regexp

func headersOf(patterns ...string) (h headers) {
	parts := strings.NewReplacer(
		"WHEN", "(at|on|dt|dttm|ts|date|time|stamp|offset|utc|local)*",
		"ID", "(id|no|nr|num|number|key|ref|code)",
		"TEST", "(lab|test|item|param|parameter|obs|observation|measure|measurement|variable|analyte|component|concept|vital|sign|result|assay|flowsheet)+",
		"PLACE", "(curr|current|to|new|first|admit|admitting|admission)?(careunit|ward|nursingunit|unit|department|dept)",
	)
	for _, pattern := range patterns {
		h = append(h, regexp.MustCompile("^(?:"+parts.Replace(pattern)+")$"))
	}
	return h
}

// vocabulary holds the headers that suggest each use of a column. It is bolder than the reader, as a person checks the draft.
type vocabulary struct {
	patient, stay, generic                             headers
	admitted, discharged, start, end, taken, notTaken  headers
	code, drug, dose, label, value, unit               headers
	specimen, specimenID, category, loinc, name        headers
	ward, outcome, diedFlag, status, void, route, step headers
}

func newVocabulary() *vocabulary {
	return &vocabulary{
		patient: headersOf("(patient|subject|person)ID?|mrn|hospitalnumber", "(pat|pt|subj|hosp|nhs)ID?|(unique)?pid"),
		stay:    headersOf("hadmid", `\w*(stay|encounter|visit|admission|episode|spell)(occurrence)?ID|(enc|adm|case)ID|stay|encounter|visit|csn`),
		generic: headersOf("id|code|key"),

		admitted:   headersOf("(hosp|hospital)?(admit|admitted|admission|adm)WHEN|(date|time)ofadmission", "(visit|encounter|stay|spell|episode)startWHEN"),
		discharged: headersOf("(hosp|hospital)?(discharge|discharged|disch|dis)WHEN|(date|time)ofdischarge", "(visit|encounter|stay|spell|episode)endWHEN"),
		start:      headersOf(`(in|from|begin|entered|moved?|transfer|transferred|arrival|arrived)WHEN|\w*start(ed)?WHEN|timein`),
		end:        headersOf(`(out|to|left|until)WHEN|\w*(stop|stopped|end|ended)WHEN|timeout`),
		taken: headersOf(`(chart|collect|sampl|specimen|taken|draw|observ|obs|measur|perform|given|administ)\w*`,
			`\w*(time|at|dttm|offset)`, ".*"),
		notTaken: headersOf(`.*(store|entry|revis|updat|modif|verif|birth|dob|death|dod|regtime).*`),

		code:  headersOf("TEST(code|cd)|code|itemid", "TESTname|TEST|.*valname", "TEST(type)?id|TESTtype|type"),
		drug:  headersOf("(drug|medication|medicine|med)(name)?", "(drug|medication|medicine|med)(code|id)"),
		dose:  headersOf("amount|dose|dosage"),
		label: headersOf("label|TEST(name|label|desc|description)"),
		value: headersOf("valuenum|valueasnumber|num(eric)?(value|result|val)|(value|result|val)(num|numeric|number)",
			"value|val|reading|(TEST|nursingchart)(value|val)|(lab|test)?result", "(value|val|(lab|test)?result)(text|txt|string|asstring)"),
		unit: headersOf("(value|TEST)?(units?|uom)(name|ofmeasure|sourcevalue)?|.*measurenamesystem"),

		specimen:   headersOf("(specimen|sample)(type|source|name)?|fluid|material|matrix"),
		specimenID: headersOf("(specimen|sample|accession)ID"),
		category:   headersOf("category|panel|section|group|class"),
		loinc:      headersOf(".*loinc.*", "conceptcode"),
		name:       headersOf("label|name|display|.*(name|label)", "title|.*(desc|description|title)"),

		ward:     headersOf("PLACE(name|type)?|location", "PLACE(code|id)"),
		outcome:  headersOf("outcome", `(in)?(hosp|hospital)?(expire|death|died|dead|mortality|deceased)\w*`, "(hosp|hospital)?(discharge|disch)(status|outcome|method|disposition|disp)|disposition", "(hosp|hospital)?discharge(location|destination|type|to|dest)"),
		diedFlag: headersOf(`\w*(expire|death|died|dead|mortality|deceased)\w*`),
		status:   headersOf(`\w*status(description)?|state|eventtxt`),
		void:     headersOf(`(is)?(error|deleted|voided|void|invalid)(flag)?|\w*cancell?ed`),
		route:    headersOf(`\w*route\w*`),
		step:     headersOf("(event|move|transfer|adt)?type|event"),
	}
}

// column is one of a table's columns, and what was seen in it.
type column struct {
	at          int
	header, key string
	head        []string // its first cells that are filled
	filled      int
	values      tally // its first few distinct cells

	index  map[string][]string // see source.index
	shared bool                // two rows have the same cell, so it has no index
}

// columns is a list in which nil stands for none.
type columns []*column

// fitting returns the columns whose headers fit, the likeliest first.
func (all columns) fitting(h headers) (found columns) {
	for _, pattern := range h {
		for _, c := range all {
			if pattern.MatchString(c.key) && !slices.Contains(found, c) {
				found = append(found, c)
			}
		}
	}
	return found
}

func (all columns) where(wanted func(*column) bool) columns {
	return slices.DeleteFunc(slices.Clone(all), func(c *column) bool { return c == nil || !wanted(c) })
}

func (all columns) without(others ...*column) columns {
	return all.where(func(c *column) bool { return !slices.Contains(others, c) })
}

func (all columns) best() *column {
	if len(all) == 0 {
		return nil
	}
	return all[0]
}

// cell returns a row's first filled cell in these columns.
func (all columns) cell(cells []string) string {
	for _, c := range all {
		if c != nil && !sheet.IsMissing(cells[c.at]) {
			return cells[c.at]
		}
	}
	return ""
}

func (c *column) fits(h headers) bool { return c != nil && len(columns{c}.fitting(h)) > 0 }

// mostly reports whether over half of the column's first cells pass a test.
func (c *column) mostly(test func(string) bool) bool {
	passed := 0
	for _, cell := range c.head {
		if test(cell) {
			passed++
		}
	}
	return 2*passed > len(c.head)
}

// repeats tells a column of codes from one that numbers the rows.
func (c *column) repeats() bool {
	return len(slices.Compact(slices.Sorted(slices.Values(c.head)))) < len(c.head) || !strings.HasSuffix(c.key, "id") && len(c.head) > 0
}

func (c *column) isOffset() bool { return strings.HasSuffix(c.key, "offset") }

func (c *column) isLOINC() bool {
	return c.mostly(isLOINC)
}

// isTime reports whether a column holds times. Numbers count only under a header that says so.
func (c *column) isTime(dates sheet.Dates) bool {
	dates.Zone = time.UTC
	named := strings.Contains(c.key, "date") || strings.Contains(c.key, "time")
	return c.isOffset() || named && len(c.head) == 0 || c.mostly(func(cell string) bool {
		_, err := dates.Parse(cell)
		return (err == nil || errors.Is(err, sheet.ErrAmbiguous)) && (named || strings.ContainsAny(cell[1:], "-/: ") || strings.Count(cell, ".") == 2)
	})
}
