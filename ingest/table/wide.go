package table

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
	"github.com/wardcast/wardcast/internal/sheet"
)

// wide is the part of a layout that reads many events from one row: a stay's
// beginning and end, and a column for each variable.
type wide struct {
	measures []measure
	unitsRow bool   // the first row holds units, and is yet to come
	lastStay fields // rows repeat their stay, which is told once
	person   []string
}

// measure is a column that holds one variable, or marks when one drug was given or one outcome happened.
type measure struct {
	column   int
	kind     clinical.Kind
	entry    feed.Code // with no name, nothing explains the column
	unit     string    // from the header
	personal bool      // like age, it dates from the admission
}

// isResult reports whether the column holds a known vital or test.
func (m *measure) isResult() bool {
	return m.kind == clinical.Observation && m.entry.Name != "" && !m.personal
}

var loincIn = regexp.MustCompile(`^\d+-\d\b`)

func (l *layout) findMeasures(head [][]string, own int) {
	if len(head) > 0 && l.isUnitsRow(head[0]) {
		l.unitsRow = true
	}
	for column, header := range l.header {
		if header == "" || column == l.clock || slices.ContainsFunc(l.bound, func(b binding) bool { return b.column == column }) {
			continue
		}
		m := l.measureFor(header)
		m.column = column
		if l.unitsRow && column < len(head[0]) && !sheet.IsMissing(head[0][column]) {
			m.unit = cmp.Or(strings.Trim(head[0][column], "()"), m.unit)
		}
		if v := l.out.Site.Catalogue.Find(m.entry.Name); v != nil && m.entry.Name != "" {
			m.personal = v.Name == "age" || v.Name == "sex"
			if v.Group == clinical.DrugGroup {
				m.kind = clinical.Drug
			}
		}
		// Beside a column of codes, or in a joined file, other columns are mostly bookkeeping.
		if aside := l.has(kind) || column >= own; m.entry.Name != feed.Ignore && (!aside || m.personal || m.entry.Outcome != "") {
			l.measures = append(l.measures, m)
		}
	}
	l.person = make([]string, len(l.measures))
}

// isUnitsRow reports whether a row has no patient and no time, and only words.
func (l *layout) isUnitsRow(cells []string) bool {
	for column, cell := range cells {
		_, err := strconv.ParseFloat(cell, 64)
		if err == nil || !sheet.IsMissing(cell) && column == l.columnOf(patient) {
			return false
		}
	}
	return true
}

// measureFor explains a header such as "Pulse", "Creatinine (umol/L)" or "8867-4".
func (l *layout) measureFor(header string) measure {
	m := measure{kind: clinical.Observation}
	if entry := l.out.Mapped(l.codePrefix+header, header); entry != nil {
		m.entry = *entry
		return m
	}
	title := sheet.Normal(header)
	m.entry.Name = l.known(title)
	if m.entry.Name != "" {
		return m
	}
	if at := strings.IndexAny(title, "([,"); at > 0 {
		title, m.unit = strings.TrimSpace(title[:at]), strings.TrimSpace(title[at+1:])
		if n := len(m.unit) - 1; n >= 0 && (m.unit[n] == ')' || m.unit[n] == ']') {
			m.unit = m.unit[:n]
		}
	}
	known, bracketed := l.known(title), feed.Result{Detail: m.unit}
	if entry := l.out.Mapped(l.codePrefix+title, title); entry != nil {
		m.entry = *entry
	} else if known != "" && bracketed.RulesOut(known) { // as in "pH (urine)"
		m.unit = ""
	} else if narrower := bracketed.Narrow(known); narrower != known { // as in "pH (venous)" or "Calcium (ionised, mmol/L)"
		_, unit, _ := strings.Cut(m.unit, ",")
		m.entry.Name, m.unit = narrower, strings.TrimSpace(unit)
	} else if share := l.known(title + "_pct"); share != "" && m.unit == "%" {
		m.entry.Name = share
	} else if known != "" {
		m.entry.Name = known
	} else if l.out.Sender.OtherCodes == feed.Keep {
		m.entry.Name = title
	}
	return m
}

func (l *layout) known(title string) string {
	if v := l.out.Site.Catalogue.Find(title); v != nil {
		return v.Name
	}
	return l.out.Known(clinical.Observation, title)
}

func (l *layout) hasKnownMeasure() bool {
	return slices.ContainsFunc(l.measures, func(m measure) bool { return m.entry.Name != "" })
}

// Whole drops the ".0" that pandas gives each whole number in a column with gaps.
func Whole(cell string) string {
	if digits, ok := strings.CutSuffix(cell, ".0"); ok && digits != "" && strings.Trim(digits, "0123456789") == "" {
		return digits
	}
	return cell
}

// readExport makes the events of a row that is not in the event format.
func (l *layout) readExport(f *fields, cells []string) {
	if l.unitsRow {
		l.unitsRow = false
		return
	}
	for r, text := range f {
		if sheet.IsMissing(text) && role(r) != code { // NA is sodium
			f[r] = ""
		}
	}
	for _, r := range [...]role{code, outcome, ageYear} {
		f[r] = Whole(f[r])
	}
	if l.codePrefix != "" && f[code] != "" {
		f[code] = l.codePrefix + f[code]
	}
	if l.clock >= 0 {
		f[when] = l.dates.Join(f[when], cells[l.clock])
	}
	if f[patient] == "" {
		l.out.Unreadable("", fmt.Errorf("patient is missing: if it is only on each patient's first row, list %q under fill_down in the mapping",
			l.header[max(l.columnOf(patient), 0)]))
		return
	}
	l.readStay(f)
	switch {
	case f[kind] == string(clinical.Observation) && f[value] == "" && f[status] == "":
		l.out.Pass("no value")
	case f[kind] != "":
		l.emit(f)
	}
	l.readMeasures(f, cells)
}

// readStay emits the admission and discharge that a row tells of, unless the row before told the same.
func (l *layout) readStay(f *fields) {
	told := fields{patient: f[patient], stay: f[stay], admitted: f[admitted], discharged: f[discharged], outcome: f[outcome], born: f[born]}
	if told == l.lastStay {
		return
	}
	l.lastStay = told
	clear(l.person)
	if f[admitted] != "" {
		l.emit(&fields{kind: string(clinical.Admit), when: f[admitted], patient: f[patient], stay: f[stay],
			name: f[name], ward: f[ward], level: f[level], bed: f[bed]})
	}
	if f[born] != "" {
		l.readAge(f)
	}
	if f[discharged] == "" {
		return
	}
	if l.out.Sender.Outcome(f[outcome]) == "" {
		l.out.Unreadable(f[patient], fmt.Errorf("the outcome %q is not alive, died or transferred: name it under outcomes in the mapping", f[outcome]))
		return
	}
	l.emit(&fields{kind: string(clinical.Discharge), when: f[discharged], patient: f[patient], stay: f[stay], value: f[outcome]})
}

func (l *layout) readAge(f *fields) {
	e := clinical.Event{Kind: clinical.Observation}
	err := l.identify(&e, &fields{when: cmp.Or(f[admitted], f[when]), patient: f[patient], stay: f[stay]})
	if err != nil {
		return // reported with the row's other events
	}
	dates := l.dates
	dates.Zone = e.Time.Location()
	birth, err := dates.Parse(f[born])
	if err != nil {
		l.out.Unreadable(f[patient], err)
		return
	}
	l.out.Age(e, birth)
}

func (l *layout) readMeasures(f *fields, cells []string) {
	var failed string // a bad time is reported once a row
	withdrawsAll := f[status] != "" && Withdraws(f[status]) && !slices.ContainsFunc(l.measures, func(m measure) bool { return m.isResult() && !sheet.IsMissing(cells[m.column]) })
	for i := range l.measures {
		m := &l.measures[i]
		cell, at := Whole(cells[m.column]), f[when]
		if withdrawsAll && m.isResult() {
			cell = ""
		} else if sheet.IsMissing(cell) || m.personal && strings.EqualFold(cell, l.person[i]) {
			continue
		}
		if m.entry.Outcome != "" {
			if cell != l.person[i] { // a run of equal cells is one onset
				l.readOutcome(m, f, cell)
			}
			l.person[i] = strings.Clone(cell)
			continue
		}
		if m.kind == clinical.Drug {
			given, err := l.out.Given(&m.entry, cell)
			if err != nil {
				l.out.Unreadable(f[patient], fmt.Errorf("column %q: %w", l.header[m.column], err))
			}
			if !given {
				continue
			}
		}
		if m.entry.Name == "" {
			l.out.Other(feed.Reject, f[patient], l.header[m.column], "")
			continue
		}
		if m.personal || !l.has(when) {
			l.person[i], at = cell, cmp.Or(f[admitted], at)
		}
		if f[specimen] != "" {
			sample, own := feed.Result{Specimen: []string{f[specimen]}}, *m
			own.entry.Name = sample.Narrow(m.entry.Name)
			m = &own
			if loinc := feed.Unstated(loincIn.FindString(l.header[m.column]), ""); loinc.System == feed.LOINC && sample.RulesOut(m.entry.Name) {
				sample.Codings = []feed.Coding{loinc}
				if entry, ok := l.out.Explain(sample); ok {
					own.entry = entry
				}
			}
			if !m.entry.InDoubt() && sample.RulesOut(m.entry.Name) {
				l.out.NotTheVariable(f[patient], l.header[m.column], f[specimen])
				continue
			}
		}
		e := clinical.Event{Kind: m.kind, Unit: m.unit}
		if !m.personal {
			_ = l.version(&e, &fields{status: f[status], issued: f[issued]}) // it finds no fault in an export
		}
		if err := l.identify(&e, &fields{when: at, patient: f[patient], stay: f[stay]}); err != nil {
			if at != failed {
				l.out.Unreadable(f[patient], err)
			}
			if !isForSetting(err) {
				l.out.Mark(e, &m.entry, cell)
			}
			failed = at
			continue
		}
		switch {
		case l.isOutside(e.Time):
			l.out.Pass("filtered row")
			continue
		case m.kind == clinical.Drug:
			cell = ""
		case m.entry.Name == "age" && f[ageYear] != "":
			cell = aged(cell, f[ageYear], e.Time.Year())
		}
		identifyReport(&e, f[status], m.entry.Name, cell)
		l.out.Reading(&e, &m.entry, cell)
	}
}

// aged turns an age in one year into the age in another.
func aged(age, then string, now int) string {
	years, ageErr := strconv.Atoi(age)
	year, yearErr := strconv.Atoi(then)
	if ageErr != nil || yearErr != nil {
		return age + " in " + then // not a number, so it is rejected
	}
	return strconv.Itoa(years + now - year)
}
