package hl7

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
)

// readResults reads the segment at hand if it is an OBX.
func (r *reader) readResults([]segment) {
	if r.at.name() != "OBX" {
		return
	}
	r.Raw = r.excerpt
	if err := r.readResult(r.at); err != nil {
		r.Unreadable(r.patient, err)
	}
}

func (r *reader) readResult(obx segment) (err error) {
	code, value, status := obx.field(3), obx.field(5), strings.ToUpper(obx.field(11).text())
	empty := strings.Trim(value.raw, ` "^`) == ""
	withdrawn := status == "D" || status == "W" || empty && (status == "C" || value.raw == null)
	if !withdrawn && (empty || status == "X" || status == "I" || status == "N" || status == "O") {
		r.Pass("no value")
		return nil
	}
	entry, ok := r.explainResult(obx)
	if !ok {
		return nil
	}
	rank := feed.Final
	switch status {
	case "P", "R", "S":
		rank = feed.Preliminary
	case "C", "A", "D", "W":
		rank = feed.Corrected
	case "F", "U", "V", "B", "":
	default:
		return fmt.Errorf("OBX-11 is a result status such as F, C or D, not %q", status)
	}
	if withdrawn {
		rank = feed.Withdrawn
	}
	if r.patient == "" {
		return errNoPatient
	}
	e := clinical.Event{Patient: r.patient, Stay: r.stay(), Kind: clinical.Observation, Retracted: withdrawn}
	if e.Time, err = r.time(obx.field(14).text(), r.obr.field(7).text(), r.spm.field(17).text(), r.evn.field(6).text()); err != nil {
		return err
	}
	e.Issued = r.issued(r.obr.field(22).text())
	if rank >= feed.Corrected && r.issued("").After(e.Issued) {
		e.Issued = r.issued("") // some senders leave OBR-22 as it was
	}
	e.Issued, e.ID = rank.At(e.Issued), r.resultID(&e, entry.Name, cmp.Or(code.text(), code.part(2)), rank)
	if withdrawn {
		r.Reading(&e, &entry, "")
		return nil
	}
	e.Unit = r.unit(&entry, obx.field(6))
	r.Reading(&e, &entry, r.value(&entry, obx.field(2).text(), value))
	return nil
}

// explainResult finds what an OBX measures. If nothing explains it, it has been dealt with.
func (r *reader) explainResult(obx segment) (entry feed.Code, ok bool) {
	code := obx.field(3)
	codes, labels := []string{code.text(), code.part(4)}, []string{code.part(2), code.part(5)}
	if code.part(3) == "MDC" {
		codes = append(codes, "mdc:"+code.text(), code.part(2))
	}
	if mapped := r.Mapped(append(codes, labels...)...); mapped != nil {
		return *mapped, true
	}
	if entry, ok = r.Explain(clinical.Observation, codes, nil); ok && (code.part(3) == "LN" || r.isUsualSpecimen(entry.Name)) {
		return entry, true
	}
	switch obx.field(2).text() {
	case "NM", "SN", "ST", "CE", "CWE", "CNE", "":
		if isNote := r.header().field(9).text() == "ADT" || code.text()+labels[0] == ""; !isNote || obx.field(2).text() == "NM" {
			return r.Other(feed.Reject, r.patient, cmp.Or(code.text(), labels[0]), labels[0])
		}
	}
	r.Pass("HL7 text or document")
	return entry, false
}

// isUsualSpecimen guards a local code that looks like one of ours: "K" in urine is not the potassium of blood.
func (r *reader) isUsualSpecimen(variable string) bool {
	specimen := r.spm.field(4)
	if specimen.raw == "" {
		specimen = r.obr.field(15)
	}
	for _, name := range [...]string{specimen.text(), specimen.part(2), specimen.subpart(1, 2)} {
		name = strings.ToLower(name)
		switch {
		case name == "ur" || name == "csf" || strings.Contains(name, "urine") || strings.Contains(name, "fluid"):
			return false
		case name == "bldv" || strings.Contains(name, "venous"):
			return variable != "ph" && variable != "pao2" && variable != "paco2"
		}
	}
	return true
}

// resultID names a result so that its corrections find it: by order, code,
// sub-id and time. A laboratory's correction may carry a new OBX-14, so there
// the time is the specimen's, unless the message repeats the code. It may correct
// that time too, so it also amends an order's only result.
func (r *reader) resultID(e *clinical.Event, variable, code string, rank feed.Rank) string {
	order := cmp.Or(r.obr.field(3).text(), r.orc.field(3).text(), r.obr.field(2).text())
	id := order + "/" + code + "/" + r.at.field(4).text() + "/"
	if v := r.Site.Catalogue.Find(variable); v != nil && v.Group == clinical.LabGroup && order != "" {
		taken, err := r.parse(r.obr.field(7).text())
		if err != nil {
			taken = e.Time
		}
		if bySpecimen := id + stamp(taken); !r.results[r.patient+bySpecimen] {
			if r.results == nil {
				r.results = map[string]bool{}
			}
			r.results[r.patient+bySpecimen] = true
			if rank >= feed.Corrected {
				return bySpecimen + clinical.Amends
			}
			return bySpecimen
		}
	}
	return id + stamp(e.Time)
}

func (r *reader) value(entry *feed.Code, kind string, value field) string {
	switch kind {
	case "SN": // comparator, number, separator, number
		return value.part(1) + value.part(2) + value.part(3) + value.part(4)
	case "CE", "CWE", "CNE":
		return r.Choose(entry, false, value.text(), value.part(2), value.part(4), value.part(5), value.part(9))
	case "NM": // a list of numbers is rejected, not cut short
		return strings.TrimSpace(value.marks.unescape(value.raw))
	}
	return value.text()
}

func (r *reader) unit(entry *feed.Code, unit field) string {
	if unit.raw == "" {
		return ""
	}
	if unit.part(3) == "MDC" || strings.HasPrefix(unit.text(), "MDC_DIM_") {
		if ucum := cmp.Or(deviceUnit(unit.text()), deviceUnit(unit.part(2))); ucum != "" {
			return ucum
		}
	}
	// The last is for "10^9/L" whose ^ was not escaped.
	return r.Choose(entry, true, unit.text(), unit.part(2), unit.part(4), unit.text()+"^"+unit.part(2))
}

// deviceUnit returns the UCUM for a unit of IEEE 11073, by its number or name.
func deviceUnit(code string) string {
	switch strings.TrimPrefix(code, "MDC_DIM_") {
	case "266016", "MMHG":
		return "mm[Hg]"
	case "262688", "PERCENT":
		return "%"
	case "264864", "BEAT_PER_MIN", "264896", "PULS_PER_MIN", "264928", "RESP_PER_MIN", "PER_MIN":
		return "/min"
	case "268192", "DEGC":
		return "Cel"
	case "266560", "FAHR":
		return "[degF]"
	case "263875", "KILO_G":
		return "kg"
	case "263441", "CENTI_M":
		return "cm"
	case "X_L_PER_MIN":
		return "L/min"
	}
	return ""
}
