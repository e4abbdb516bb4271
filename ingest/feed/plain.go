package feed

import (
	"time"
	"unicode/utf8"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/sheet"
)

// EmitPlain is a short cut for most rows of event files: a bare number or a listed word of one of
// the catalogue's variables, in which the mapping changes nothing. If it returns false it has
// done nothing, and the row must go to Reading. Without it, converting takes half as long again.
func (o *Output) EmitPlain(patient, stay string, at time.Time, code, text, unit string) bool {
	if patient == "" || o.Sender.Rewrites || !clinical.InYears(at) || sheet.EndsLikeThousands(text) {
		return false
	}
	if patient != o.patient || stay != o.stay {
		if !o.standsAsWritten(patient) || !o.standsAsWritten(stay) {
			return false
		}
		both := patient + "," + stay // a copy, or the event would keep the reader's buffer alive
		o.patient, o.stay = both[:len(patient)], both[len(patient)+1:]
	}
	v, value := o.Site.Catalogue.Find(code), clinical.ParseValue(text)
	if v == nil || v.Group == clinical.DrugGroup {
		return false
	}
	_, isNumber := value.Float()
	if _, isListed := v.Words[text]; !isNumber && !isListed {
		return false
	}
	value, err := v.Convert(value, unit)
	e := clinical.Event{Time: at, Patient: o.patient, Stay: o.stay, Kind: clinical.Observation, Code: v.Name, Value: value, Unit: v.Unit}
	if err != nil || o.redate(&e) != nil {
		return false
	}
	o.Sink.Event(e)
	return true
}

func (o *Output) standsAsWritten(id string) bool {
	mapped, err := o.ID(id)
	return err == nil && mapped == id && len(id) <= clinical.MaxText && utf8.ValidString(id)
}
