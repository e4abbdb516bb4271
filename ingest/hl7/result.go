package hl7

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/clinical/result"
	"github.com/wardcast/wardcast/ingest/feed"
)

// readResults reads the segment at hand if it is an OBX, tells of an outcome, or cancels an order.
func (r *reader) readResults(following []segment) {
	switch r.at.name() {
	case "OBX":
		r.Raw = r.excerpt
		r.readResult(r.at)
	case "DG1", "PR1":
		r.readOutcome()
	default:
		r.readCancellation(following)
	}
}

// cancels reports whether a segment says that its order is cancelled.
func cancels(s segment) bool {
	switch s.name() {
	case "ORC":
		return isCancellation(s.field(1).text()) || s.field(5).text() == "CA"
	case "OBR":
		return s.field(25).text() == "X"
	}
	return false
}

func isCancellation(control string) bool {
	return control == "CA" || control == "OC" || control == "CR"
}

// readCancellation withdraws the results of the order at hand, if that is cancelled. A laboratory may
// give one number to all the tests of a specimen, so only those of the panel in OBR-4 are withdrawn.
func (r *reader) readCancellation(following []segment) {
	if !cancels(r.at) && (r.at.name() != "OBR" || !cancels(r.orc)) {
		return
	}
	order, panel := r.order(), r.obr.field(4).text()
	if r.at.name() == "ORC" {
		if next(following, "OBR", "ORC").text != "" {
			return // it is read at the OBR
		}
		order, panel = cmp.Or(r.orc.field(3).text(), r.orc.field(2).text()), ""
	}
	id := order + "/" + clinical.WholeOrder
	if panel != "" {
		id += "/" + panel
	}
	if own := r.ownOrder(); own != "" {
		if result.KindOf(own) != result.Observations {
			return
		}
		id = result.EchoID(own, "")
	}
	if sent := r.issued(""); order != "" && r.patient != "" {
		r.Emit(&clinical.Event{Time: sent, Patient: r.patient, ID: id, Issued: feed.Withdrawn.At(sent), Retracted: true})
	}
}

func (r *reader) order() string {
	return cmp.Or(r.obr.field(3).text(), r.orc.field(3).text(), r.obr.field(2).text())
}

// flags returns the codes in OBX-8.
func flags(obx segment) (all []string) {
	for _, flag := range obx.field(8).repeats() {
		all = append(all, strings.ToUpper(flag.text()))
	}
	return all
}

// rankOf reads OBX-11.
func rankOf(status string) (feed.Rank, error) {
	switch status {
	case "P", "R", "S", "I":
		return feed.Preliminary, nil
	case "F", "U", "V", "B", "":
		return feed.Final, nil
	case "C", "A":
		return feed.Corrected, nil
	case "D", "W", "X":
		return feed.Withdrawn, nil
	}
	return feed.Final, fmt.Errorf("OBX-11 is a result status such as F, C or D, not %q", status)
}

func (r *reader) readResult(obx segment) {
	code, value, status, flagged := obx.field(3), obx.field(5), strings.ToUpper(obx.field(11).text()), flags(obx)
	flaggedAs := func(wanted ...string) bool {
		return slices.ContainsFunc(flagged, func(flag string) bool { return slices.Contains(wanted, flag) })
	}
	name := cmp.Or(code.text(), code.part(2))
	r.numberRepeat(obx, name)
	own := r.ownID(obx)
	if isDerived(obx, own) {
		r.Pass("our own result")
		return
	}

	rank, statusErr := rankOf(status)
	empty := strings.Trim(value.raw, ` "^`) == ""
	offScale := empty && flaggedAs("<", ">", "HH", "LL", "AA")
	if empty && !offScale && (status == "C" || value.raw == null) || cancels(r.obr) || cancels(r.orc) {
		rank = feed.Withdrawn
	}
	described := r.describe(obx)
	entry, ok := r.Explain(described)
	needless := empty && !offScale && !flaggedAs("INV") && rank != feed.Withdrawn
	if needless || status == "N" || status == "O" || status == "X" && !ok {
		r.Pass("no value")
		return
	}
	doubted := false
	if !ok {
		if entry, ok = r.other(obx); !ok && rank != feed.Withdrawn {
			entry, doubted = r.Resembles(described, flagged)
		}
		if !ok && !doubted {
			return
		}
	}
	if r.patient == "" {
		r.Unreadable("", errNoPatient)
		return
	}
	if flaggedAs("DEMO", "TEST") && r.SetAsideTest(r.patient, "OBX-8") {
		return
	}

	e := clinical.Event{Patient: r.patient, Stay: r.stay(), Kind: clinical.Observation, Unit: r.unit(&entry, obx.field(6))}
	taken := r.taken(obx)
	if v := r.Site.Catalogue.Find(entry.Name); v == nil || v.Group == clinical.LabGroup {
		e.Panel = strings.Clone(r.obr.field(4).text())
	}
	var timeErr error
	e.Time, timeErr = r.parse(taken)
	r.DateOnly = isDate(taken)
	text := r.value(&entry, obx.field(2).text(), value)
	if timeErr == nil {
		r.version(&e, rank)
		e.ID = r.resultID(&e, entry.Name, name, rank)
		if own != "" {
			r.markEcho(&e, own, entry.Name, rank)
		}
	} else {
		e.Time = r.reported() // so that the mark of an old result is history too
	}
	switch low, high, isRange := rangeOf(obx); {
	case doubted:
		e.ID = ""
		r.Mark(e, &entry, text)
	case timeErr != nil || statusErr != nil:
		e.Retracted = rank == feed.Withdrawn
		r.Unusable(e, &entry, text, cmp.Or(statusErr, timeErr))
	case rank == feed.Withdrawn:
		withdrawn := e
		withdrawn.Retracted, withdrawn.Unit = true, ""
		r.Reading(&withdrawn, &entry, "")
		if status == "X" && (!empty || flaggedAs("INV")) && !cancels(r.obr) && !cancels(r.orc) { // such as "haemolysed"
			e.ID = ""
			r.Mark(e, &entry, text)
		}
	case flaggedAs("INV"):
		r.Unusable(e, &entry, text, feed.ErrInvalid)
	case offScale:
		r.Unusable(e, &entry, "flagged "+flagged[0], errors.New("OBX-8 flags the result as extreme, but it has no value"))
	case isRange:
		r.Range(e, &entry, low, high)
	default:
		r.Reading(&e, &entry, feed.OffScale(text, flagged))
	}
}

// taken returns the field that says when a result was measured. Without one, the time
// of its report or its event comes before that of the message, which may be loading history.
func (r *reader) taken(obx segment) string {
	measured := []string{obx.field(14).text(), r.obr.field(7).text(), r.spm.field(17).text(), r.evn.field(6).text()}
	if cmp.Or(measured...) != "" {
		return r.choose(measured...)
	}
	return r.choose(r.obr.field(22).text(), obx.field(19).text(), r.evn.field(2).text())
}

// reported returns the report time of the result at hand, or zero if it has none.
func (r *reader) reported() time.Time {
	for _, text := range [...]string{r.obr.field(22).text(), r.at.field(19).text()} {
		if t, err := r.parse(text); err == nil && !isDate(text) {
			return t
		}
	}
	return time.Time{}
}

// numberRepeat sets subID. A result that shares its order, code, sub-id and time
// with an earlier one in the message gets a number, so that both are kept.
func (r *reader) numberRepeat(obx segment, code string) {
	r.subID = obx.field(4).text()
	key := strings.Join([]string{r.patient, r.order(), code, r.subID, cmp.Or(obx.field(14).text(), r.obr.field(7).text())}, "\x00")
	r.results[key]++
	if n := r.results[key]; n > 1 {
		r.subID += "#" + strconv.Itoa(n)
	}
}

// version sets Issued to the result's own report time, or failing that to the message's.
func (r *reader) version(e *clinical.Event, rank feed.Rank) {
	sent, reported := r.issued(""), r.reported()
	e.Issued = reported
	if reported.IsZero() || rank >= feed.Corrected && sent.After(reported) { // in a correction, some senders leave OBR-22 as it was
		e.Issued, e.Relayed = sent, feed.IsRelayed(reported, sent)
	}
	e.Issued = rank.At(e.Issued)
}

// describe gathers what a message says about the thing that an OBX measures.
func (r *reader) describe(obx segment) feed.Result {
	code, specimen := obx.field(3), r.spm.field(4)
	if specimen.raw == "" {
		specimen = r.obr.field(15)
	}
	described := feed.Result{
		Specimen: []string{specimen.text(), specimen.part(2), specimen.subpart(1, 2)},
		Order:    r.obr.field(4).part(2),
		Detail:   obx.field(6).text() + " " + obx.field(20).part(2),
	}
	for _, first := range [...]int{1, 4} {
		c := feed.Unstated(code.part(first), code.part(first+1))
		switch strings.ToUpper(code.part(first + 2)) {
		case "LN", "LOINC":
			c.System = feed.LOINC
		case "SCT", "SNM", "SNOMED":
			c.System = feed.SNOMED
		case "MDC":
			c.System = feed.MDC
		}
		if c.Code+c.Label != "" {
			described.Codings = append(described.Codings, c)
		}
	}
	return described
}

// other deals with a result that nothing explains. It is ok if the mapping keeps such results.
func (r *reader) other(obx segment) (entry feed.Code, ok bool) {
	code, label := obx.field(3).text(), obx.field(3).part(2)
	switch obx.field(2).text() {
	case "NM", "SN", "ST", "CE", "CWE", "CNE", "":
		if isNote := r.header().field(9).text() == "ADT" || code+label == ""; !isNote || obx.field(2).text() == "NM" {
			return r.Other(feed.Reject, r.patient, cmp.Or(code, label), label)
		}
	}
	r.Pass("HL7 text or document")
	return entry, false
}

// resultID names a result so that its corrections find it: by order, code,
// sub-id and time. A laboratory's correction may carry a new OBX-14, so there
// the time is the specimen's, unless the message repeats the code. It may correct
// that time too, so it also amends an order's only result.
func (r *reader) resultID(e *clinical.Event, variable, code string, rank feed.Rank) string {
	order := r.order()
	id := order + "/" + code + "/" + r.subID + "/"
	if v := r.Site.Catalogue.Find(variable); v != nil && v.Group == clinical.LabGroup && order != "" {
		taken, err := r.parse(r.obr.field(7).text())
		if err != nil {
			taken = e.Time
		}
		bySpecimen := id + stamp(taken)
		r.results[r.patient+bySpecimen]++
		switch first := r.results[r.patient+bySpecimen] == 1; {
		case first && rank >= feed.Corrected:
			return bySpecimen + clinical.Amends
		case first:
			return bySpecimen
		case taken.Equal(e.Time):
			return bySpecimen + "+" // the first has taken this time
		}
	}
	return id + stamp(e.Time)
}
