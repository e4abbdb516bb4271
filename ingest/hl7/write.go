package hl7

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
)

// ownSystem is the coding system of scores, forecasts and alerts.
const ownSystem = "99WARDCAST"

var standardMarks = marks{'|', '^', '~', '\\', '&'}

// plain respells the symbols in our own texts, since many receivers take only ASCII.
var plain = strings.NewReplacer("₂", "2", "µ", "u", "°", "deg ", "×10⁹", "x10^9", "×10³", "x10^3", "≥", ">=", "≤", "<=")

// Header holds the fields of MSH that a recipient routes by.
type Header struct {
	SendingFacility      string `json:"sending_facility"`
	ReceivingApplication string `json:"receiving_application"`
	ReceivingFacility    string `json:"receiving_facility"`
}

// fields holds a segment's fields by number, already escaped.
type fields map[int]string

// writer builds one message.
type writer struct {
	result.Naming
	*result.Result
	body strings.Builder
	obx  int
}

// ORU returns a result as an ORU^R01 of version 2.5.1, which is the same whenever it is made. Its control id is the result's Key.
func ORU(r *result.Result, naming result.Naming, header Header) []byte {
	w := &writer{Naming: naming, Result: r}
	w.segment("PID", fields{1: "1", 3: identifier(naming.Patient(r)), 5: "^^^^^^U"})
	w.segment("PV1", fields{1: "1", 2: "I", 3: components(r.Ward, "", r.Bed), 19: identifier(naming.Visit(r))})
	status := statusCodes[r.Status]
	if r.Status == result.Withdrawn { // OBR-25 has no code for that, so each OBX says it
		status = "C"
	}
	service := components(cmp.Or(r.Code, string(r.Kind)), r.Label, ownSystem)
	w.segment("OBR", fields{1: "1", 3: r.ID, 4: service, 7: w.time(r.Time), 22: w.time(r.Issued), 25: status})
	if r.Note != "" {
		w.segment("NTE", fields{1: "1", 3: components(plain.Replace(r.Note))})
	}
	w.results()

	rest := w.body.String()
	msh := fields{
		2: `^~\&`, 3: "WARDCAST", 4: components(header.SendingFacility), 5: components(header.ReceivingApplication), 6: components(header.ReceivingFacility),
		7: w.time(r.Issued), 9: "ORU^R01^ORU_R01", 10: r.Key(), 11: "P", 12: "2.5.1",
	}
	if all := rest + msh[4] + msh[5] + msh[6]; utf8.RuneCountInString(all) != len(all) {
		msh[18] = "UNICODE UTF-8"
	}
	return []byte(msh.join("MSH", 2) + rest)
}

var statusCodes = map[result.Status]string{result.Final: "F", result.Preliminary: "P", result.Corrected: "C", result.Withdrawn: "W"}

func (w *writer) results() {
	switch w.Kind {
	case result.Observations:
		for _, reading := range w.Readings {
			v := w.Variable(reading)
			v.Label = plain.Replace(v.Label)
			code := components(v.Name, v.Label, "L")
			if len(v.LOINC) > 0 {
				code = components(v.LOINC[0], v.Label, "LN", v.Name, v.Label, "L")
			}
			w.observation(reading.Value, fields{
				3: code, 4: reading.ID, 6: unit(reading.Unit), 11: statusCodes[reading.Status], 14: w.time(reading.Time), 16: components("", reading.By),
			})
		}
	case result.Score:
		code := components(w.Code, w.Label, ownSystem)
		if w.SNOMED() != "" {
			code = components(w.SNOMED(), w.Label, "SCT") + "^" + code
		}
		w.observation(w.Total, fields{3: code, 6: unit("{score}")})
	case result.Forecast:
		for _, c := range w.Forecast.Chances {
			w.observation(clinical.Number(math.Round(c.Chance*1e4)/100), fields{3: components(c.Code, c.Label, ownSystem), 6: unit("%")})
		}
		w.observation(clinical.Number(float64(w.Forecast.Severity)), fields{3: components("severity", "Severity, from 1 to 4", ownSystem)})
	case result.Alert:
		flag := "A"
		if w.Alert.Priority == "high" {
			flag = "AA"
		}
		w.observation(clinical.Word(w.Alert.Priority), fields{3: components("alert_priority", w.Label+": priority", ownSystem), 8: flag})
		w.observation(clinical.Word(w.Alert.State), fields{3: components("alert_state", w.Label+": state", ownSystem)})
	}
}

// observation writes an OBX. What its fields leave out is the result's.
func (w *writer) observation(value clinical.Value, f fields) {
	w.obx++
	x, isNumber := value.Float()
	number := strconv.FormatFloat(x, 'f', -1, 64)
	switch {
	case !isNumber:
		f[2], f[5] = "ST", components(value.Word())
	case value.Comparator() != "":
		f[2], f[5] = "SN", components(value.Comparator(), number)
	default:
		f[2], f[5] = "NM", number
	}
	f[1], f[4], f[15] = strconv.Itoa(w.obx), cmp.Or(f[4], w.ID), "WARDCAST"
	f[11], f[14] = cmp.Or(f[11], statusCodes[w.Status]), cmp.Or(f[14], w.time(w.Time))
	w.segment("OBX", f)
}

func (w *writer) segment(name string, f fields) { w.body.WriteString(f.join(name, 1)) }

func (w *writer) time(t time.Time) string { return t.In(w.Zone).Format("20060102150405-0700") }

// join returns a segment whose first field has a given number.
func (f fields) join(name string, first int) string {
	const most = 25
	texts := []string{name}
	for n := first; n <= most; n++ {
		texts = append(texts, f[n])
	}
	return strings.TrimRight(strings.Join(texts, "|"), "|") + "\r"
}

// components escapes some texts, and joins them into a field.
func components(texts ...string) string {
	for i, text := range texts {
		texts[i] = standardMarks.quote(text)
	}
	return strings.TrimRight(strings.Join(texts, "^"), "^")
}

func unit(ucum string) string {
	if ucum == "" {
		return ""
	}
	return components(ucum, "", "UCUM")
}

// identifier writes a CX. An authority that is an OID or a URI is a universal id, and any other a namespace.
func identifier(id result.Identifier) string {
	id.Authority = strings.TrimPrefix(id.Authority, "urn:oid:")
	switch {
	case id.Value == "":
		return ""
	case id.IsOID():
		return fmt.Sprintf("%s^^^&%s&ISO", components(id.Value), id.Authority)
	case strings.Contains(id.Authority, ":"):
		return fmt.Sprintf("%s^^^&%s&URI", components(id.Value), components(id.Authority))
	}
	return components(id.Value, "", "", id.Authority)
}
