package hl7

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

func (r *reader) readADT() {
	trigger := cmp.Or(r.header().field(9).part(2), next(r.segments, "EVN", "").field(1).text())
	var read func(following []segment) error
	switch trigger {
	case "A01", "A02", "A03", "A04", "A06", "A07", "A11", "A12", "A13", "A17", "A23":
		read = func([]segment) error { return r.readMove(trigger) }
	case "A08":
		read = func([]segment) error {
			r.readSighting()
			return r.readUpdate()
		}
	case "A05", "A14", "A27", "A38":
		read = func(following []segment) error { return r.readPlanned(trigger, following) }
	case "A28", "A31":
		read = func([]segment) error { return r.readUpdate() }
	case "A18", "A30", "A34", "A36", "A39", "A40", "A43", "A46", "A47":
		read = r.readMerge
	case "A21", "A53":
		read = func([]segment) error { return r.readLeave("yes") }
	case "A22", "A52":
		read = func([]segment) error { return r.readLeave("no") }
	case "A42", "A44", "A45", "A50":
		read = func(following []segment) error { return r.readVisitChanges(trigger, following) }
	default:
		r.Pass("HL7 other ADT")
		r.walk(r.readResults)
		return
	}
	if next(r.segments, "PID", "").text == "" {
		r.Unreadable("", errors.New("there is no PID segment"))
		return
	}
	r.walk(func(following []segment) {
		if r.at.name() != "PID" {
			r.readResults(following)
		} else if r.patient == "" {
			r.Unreadable("", errNoPatient)
		} else if err := read(following); err != nil {
			r.Unreadable(r.patient, err)
		}
	})
}

// readMove makes an admission, transfer or discharge, or cancels one.
func (r *reader) readMove(trigger string) (err error) {
	e := clinical.Event{Patient: r.patient, Stay: r.stay(), Name: r.name(), Issued: r.issued(r.evn.field(2).text())}
	times := []string{r.evn.field(6).text()}
	// With no visit number, a move would be applied to the patient's stay on a ward.
	if class := strings.ToUpper(r.pv1.field(2).text()); r.pv1.text != "" && r.isOutpatient() &&
		(trigger == "A01" && class == "R" || e.Stay == "" && trigger != "A01" && trigger != "A06" && trigger != "A07") {
		r.Pass("HL7 outpatient")
		return nil
	}
	switch trigger {
	case "A23":
		e.Kind, e.Stay, times = clinical.Admit, cmp.Or(e.Stay, r.account()), []string{r.pv1.field(44).text()}
		if e.Stay == "" {
			return errors.New("neither PV1-19 nor PID-18 names the visit to delete")
		}
	case "A04":
		if r.isOutpatient() {
			r.Pass("HL7 outpatient")
			return nil
		}
		fallthrough
	case "A01", "A11":
		e.Kind, times = clinical.Admit, append(times, r.pv1.field(44).text())
	case "A06":
		e.Kind = clinical.Admit // if the stay has begun, this moves it
	case "A02", "A12", "A17":
		e.Kind = clinical.Transfer
	default:
		e.Kind, times = clinical.Discharge, slices.Insert(times, 0, r.pv1.field(45).text())
	}
	if e.Time, err = r.time(append(times, r.evn.field(2).text())...); err != nil {
		return err
	}
	e.Retracted = trigger == "A11" || trigger == "A12" || trigger == "A13" || trigger == "A23"
	if e.Retracted {
		r.Emit(&e)
		return nil
	}
	if e.Kind == clinical.Admit {
		e.Stay = cmp.Or(e.Stay, r.account())
		r.noteAccount(r.patient, r.account(), e.Stay)
	}
	if e.Kind == clinical.Discharge {
		e.Value, e.Ward = clinical.Word(string(r.outcome(e.Time))), strings.Clone(r.pv1.field(3).text())
	} else {
		r.place(&e)
	}
	// Of two messages that differ only in what they say, the later to arrive is the correction.
	e.ID = fmt.Sprintf("%s/%s/%d/%d", e.Kind, e.Stay, e.Time.Unix(), e.Issued.Unix())
	person := clinical.Event{Time: e.Time, Patient: e.Patient, Stay: e.Stay, Issued: e.Issued}
	r.Emit(&e)
	if e.Kind == clinical.Admit {
		r.readPerson(person)
	}
	return nil
}

func (r *reader) isOutpatient() bool {
	class := strings.ToUpper(r.pv1.field(2).text())
	return class == "O" || class == "P" || class == "R" || strings.HasPrefix(class, "OUT") || r.pv1.text == ""
}

// place reads PV1-3. A bed's name includes its room's, unless it is plainly unique without.
func (r *reader) place(e *clinical.Event) {
	location := r.pv1.field(3)
	room, bed := location.part(2), location.part(3)
	if room != "" && bed != "" && len(bed) <= 2 {
		bed = room + "-" + bed
	}
	e.Ward, e.Bed = strings.Clone(location.text()), strings.Clone(cmp.Or(bed, room))
	e.Level = r.Sender.Level(e.Ward)
}

// outcome reads PV1-36 by the mapping or by HL7's table 0112, and the death that PID may record.
func (r *reader) outcome(discharged time.Time) clinical.Outcome {
	disposition := r.pv1.field(36)
	code := disposition.text()
	outcome := cmp.Or(r.Sender.Outcome(code), r.Sender.Outcome(disposition.part(2)))
	died, err := r.parse(r.pid.field(29).text())
	switch {
	case err == nil && !died.After(discharged.Add(time.Hour)), err != nil && r.pid.field(30).text() == "Y":
		return clinical.Died
	case outcome != "":
		return outcome
	case code == "20" || code == "40" || code == "41" || code == "42":
		return clinical.Died
	case code == "02" || code == "2":
		return clinical.Transferred
	}
	return clinical.Alive
}

func (r *reader) name() string {
	name := r.pid.field(5)
	return strings.Clone(strings.ToValidUTF8(strings.TrimSpace(name.part(2)+" "+name.text()), "\uFFFD"))
}

// readPerson emits age and sex as of the admission e. What cannot be read is left out.
func (r *reader) readPerson(e clinical.Event) {
	id := fmt.Sprintf("/%s/%d", e.Stay, e.Time.Unix())
	birth := r.pid.field(7).text()
	if born, err := time.Parse("20060102", birth[:min(len(birth), 8)]); err == nil {
		e.ID = "age" + id
		r.Age(e, born)
	}
	if sex := r.pid.field(8).text(); sex == "F" || sex == "M" {
		e.Kind, e.Code, e.Value, e.ID = clinical.Observation, "sex", clinical.Word(sex), "sex"+id
		r.Emit(&e)
	}
}

// readUpdate corrects the name, and the age and sex of a stay.
func (r *reader) readUpdate() error {
	now, err := r.time(r.evn.field(2).text())
	if err != nil {
		return err
	}
	if name := r.name(); name != "" {
		r.Emit(&clinical.Event{Time: now, Patient: r.patient, Kind: clinical.Identity, Name: name})
	} else {
		r.Pass("HL7 other ADT")
	}
	if admitted, err := r.parse(r.pv1.field(44).text()); err == nil && !r.isOutpatient() && !admitted.After(now) {
		r.readPerson(clinical.Event{Time: admitted, Patient: r.patient, Stay: r.stay(), Issued: now})
	}
	return nil
}

// readSighting says where an update puts an inpatient: see [clinical.Seen].
func (r *reader) readSighting() {
	e := clinical.Event{Time: r.issued(r.evn.field(2).text()), Patient: r.patient, Stay: r.stay(), Kind: clinical.Transfer, Value: clinical.Seen}
	r.place(&e)
	if occurred, err := r.parse(r.evn.field(6).text()); err == nil && e.Level == clinical.ICU && occurred.Before(e.Time) {
		e.Time = occurred // an update that was held up must not mute a patient who has left since
	}
	left, err := r.parse(r.pv1.field(45).text()) // some senders put the expected discharge here
	if e.Ward != "" && !e.Time.IsZero() && !r.isOutpatient() && (err != nil || left.After(e.Time)) {
		r.Emit(&e)
	}
}

func (r *reader) readMerge(following []segment) (err error) {
	mrg := next(following, "MRG", "PID")
	e := clinical.Event{Patient: r.identify(mrg.field(1), mrg.field(4)), Kind: clinical.Merge, Value: clinical.Word(r.patient)}
	if e.Patient == "" {
		return errors.New("MRG-1 names no patient to merge")
	}
	if e.Time, err = r.time(r.evn.field(6).text(), r.evn.field(2).text()); err == nil {
		r.Emit(&e)
	}
	return err
}
