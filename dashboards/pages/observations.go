package pages

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/gateway"
)

type observationPage struct {
	banner
	Form   entryForm
	Set    *clinical.Set // the one being corrected, if any
	Fields []setField    // the bedside's, and any other that is in use
	Others []setField
}

// A setField is a field with the value that the set had in it, exactly as stored.
type setField struct {
	field
	Was clinical.Value
}

// chartedCodes returns the variables that a set can hold: the bedside's, some about the person, urine, results, and what the defined rules read.
func (s *Site) chartedCodes() []string {
	codes := append(slices.Clone(clinical.BedsideCodes), "age", "sex", "weight", "height", "urine_output")
	for _, v := range s.hospital.Catalogue.Variables() {
		if v.Group == clinical.LabGroup {
			codes = append(codes, v.Name)
		}
	}
	for _, rule := range s.hospital.Rules().Defined {
		codes = append(codes, slices.DeleteFunc(slices.Clone(rule.Measured()), func(code string) bool { return slices.Contains(codes, code) })...)
	}
	return codes
}

func (p *observationPage) add(f setField) {
	f.Wrong = f.Code == p.Form.Wrong
	if slices.Contains(clinical.BedsideCodes, f.Code) || f.Value != "" || !f.Was.IsZero() {
		p.Fields = append(p.Fields, f)
	} else {
		p.Others = append(p.Others, f)
	}
}

func (p *observationPage) view() view {
	return view{template: "observations", title: "Observations", section: "/board", data: p}
}

func (s *Site) typedFields(r *http.Request) (fields []field) {
	for _, code := range s.chartedCodes() {
		fields = append(fields, s.newField(code).typed(r))
	}
	return fields
}

func (s *Site) observationForm(r *http.Request, failure error) (view, error) {
	v, err := s.presentStay(r)
	if err != nil {
		return view{}, err
	}
	p := &observationPage{banner: newBanner(&v.Summary), Form: newEntryForm(r, "", v.Patient, "", failure)}
	for _, f := range s.typedFields(r) {
		p.add(setField{field: f})
	}
	return p.view(), nil
}

func (s *Site) observe(r *http.Request) (string, error) {
	taken, err := s.formTime(r, "time")
	events := observations(s.typedFields(r))
	for i := range events {
		events[i].Time = taken
	}
	if len(events) == 0 {
		err = invalid("there is nothing to save")
	}
	if err != nil {
		return "", err
	}
	return stayPath(r.PathValue("stay")), s.gateway.Charting.Observe(r.Context(), entryOf(r), events)
}

// correctionForm shows a set as it now stands, with what the person changed in an attempt that failed.
func (s *Site) correctionForm(r *http.Request, failure error) (view, error) {
	v, set, err := s.gateway.Stays.Set(r.Context(), r.PathValue("stay"), r.PathValue("set"))
	if err != nil {
		return view{}, err
	}
	p := &observationPage{banner: newBanner(&v.Summary), Set: set, Form: newEntryForm(r, "", v.Patient, strconv.Itoa(set.Version()), failure)}
	changed := s.changedFields(r)
	for _, code := range withCodesOf(s.chartedCodes(), set) {
		values := valuesOf(set, code)
		if values == nil {
			values = []clinical.Event{{}}
		}
		for i, was := range values {
			f := setField{s.newField(code), was.Value}
			f.Value, f.Unit = s.amount(code, was.Value), cmp.Or(f.Unit, was.Unit)
			if i > 0 {
				f.Name = fmt.Sprint(code, "~", i+1)
			}
			if slices.ContainsFunc(changed, func(other setField) bool { return other.Name == f.Name }) {
				f.field = f.typed(r)
			}
			p.add(f)
		}
	}
	return p.view(), nil
}

// changedFields returns the fields of a posted correction that no longer hold what the form showed.
func (s *Site) changedFields(r *http.Request) (changed []setField) {
	for _, key := range slices.Sorted(maps.Keys(r.PostForm)) {
		name, isField := strings.CutPrefix(key, "was.")
		if !isField {
			continue
		}
		code, _, _ := strings.Cut(name, "~")
		f := setField{s.newField(code), clinical.ParseValue(r.PostFormValue(key))}
		f.Name = name
		f.field = f.typed(r)
		if r.PostForm.Has("withdraw") {
			f.Value = ""
		}
		if parseTyped(f.Value) != clinical.ParseValue(s.amount(code, f.Was)) {
			changed = append(changed, f)
		}
	}
	return changed
}

func (s *Site) correct(r *http.Request) (string, error) {
	var changes []gateway.Change
	for _, f := range s.changedFields(r) {
		changes = append(changes, gateway.Change{Code: f.Code, Was: f.Was, Value: parseTyped(f.Value), Unit: f.Unit})
	}
	if changes == nil {
		return "", invalid("there is nothing new to save")
	}
	version, _ := strconv.Atoi(r.PostFormValue("seen")) // without it, each value is still checked against what was shown
	return stayPath(r.PathValue("stay")) + "#sets", s.gateway.Charting.Correct(r.Context(), entryOf(r), r.PathValue("set"), version, changes)
}
