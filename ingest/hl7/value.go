package hl7

import (
	"cmp"
	"strings"

	"github.com/wardcast/wardcast/ingest/feed"
)

func (r *reader) value(entry *feed.Code, kind string, value field) string {
	switch kind {
	case "SN": // comparator, number, separator, number
		return value.part(1) + value.part(2) + value.part(3) + value.part(4)
	case "CE", "CWE", "CNE":
		return r.Choose(entry, false, value.text(), value.part(2), value.part(4), value.part(5), value.part(9))
	case "NM": // a list of numbers is rejected, not cut short
		return strings.TrimSpace(value.marks.unescape(value.raw))
	}
	if len(value.repeats()) > 1 || value.text() == "" && value.raw != null { // so is a list of texts, or one that starts with a delimiter
		return value.marks.unescape(value.raw)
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

// rangeOf returns the limits of a value that is a range.
func rangeOf(obx segment) (low, high string, ok bool) {
	switch value := obx.field(5); obx.field(2).text() {
	case "NR":
		return value.part(1), value.part(2), true
	case "SN":
		return value.part(2), value.part(4), value.part(3) == "-" && value.part(1) == "" && value.part(4) != ""
	}
	return "", "", false
}
