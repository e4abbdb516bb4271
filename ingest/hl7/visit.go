package hl7

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/ingest/feed"
)

// readLeave notes that the patient has gone on leave, or has come back.
func (r *reader) readLeave(onLeave string) (err error) {
	e := clinical.Event{Patient: r.patient, Stay: r.stay(), Kind: clinical.Observation, Code: "on_leave", Value: clinical.Word(onLeave)}
	times := []string{r.evn.field(6).text(), r.evn.field(2).text()}
	if trigger := r.header().field(9).part(2); trigger == "A52" || trigger == "A53" {
		times = times[1:] // in a cancellation, EVN-6 is the time of what it cancels
	}
	if e.Time, err = r.time(times...); err == nil {
		r.Emit(&e)
	}
	return err
}

// readVisitChanges reads each MRG of the patient at hand. It moves a visit, or those of
// an account, from the patient in MRG-1, and changes a visit's number from MRG-5 to PV1-19.
func (r *reader) readVisitChanges(trigger string, following []segment) error {
	at, err := r.time(r.evn.field(6).text(), r.evn.field(2).text())
	if err != nil {
		return err
	}
	err = errors.New("there is no MRG segment")
	for i, mrg := range following {
		if mrg.name() == "PID" {
			break
		} else if mrg.name() != "MRG" {
			continue
		}
		from := cmp.Or(r.identify(mrg.field(1), mrg.field(4)), r.patient)
		old, number := strings.Clone(mrg.field(5).text()), strings.Clone(next(following[i+1:], "PV1", "MRG").field(19).text())
		if trigger == "A42" || trigger == "A50" {
			number = cmp.Or(number, r.stay())
		}
		stays := []string{cmp.Or(old, number)}
		account := cmp.Or(strings.Clone(mrg.field(3).text()), r.account())
		if stays[0] == "" || trigger == "A44" && account != "" {
			stays = r.visitsOf(from, account, stays[0])
		}
		renumbered := old != "" && number != "" && old != number
		if len(stays) == 0 || (trigger == "A42" || trigger == "A50") && (old == "" || number == "") {
			return errors.New("MRG-5 and PV1-19 do not name the visit")
		}
		err = nil
		if from == r.patient && !renumbered {
			r.Pass("HL7 other ADT")
		}
		for _, stay := range stays {
			if from != r.patient {
				r.Emit(&clinical.Event{Time: at, Patient: from, Stay: stay, Kind: clinical.Reassign, Value: clinical.Word(r.patient)})
				r.noteAccount(r.patient, cmp.Or(r.account(), account), stay)
			}
		}
		if renumbered {
			r.Emit(&clinical.Event{Time: at, Patient: r.patient, Stay: old, Kind: clinical.Renumber, Value: clinical.Word(number)})
			r.noteAccount(r.patient, r.account(), number)
		}
	}
	return err
}

func (r *reader) account() string { return strings.Clone(r.pid.field(18).text()) }

// accounts holds one patient's visit numbers by account, since an A44 names only the account.
type accounts map[string][]string

func accountsKey(patient string) string { return "Accounts/" + patient }

// accountsOf returns what is known of a patient's accounts, and the key that it is kept under.
func (r *reader) accountsOf(patient string) (known accounts, key string) {
	patient, _ = r.ID(patient) // a faulty one is rejected with its event
	key = accountsKey(patient)
	if r.Site.Store == nil {
		held, _ := r.Site.Notes.Get(key)
		known, _ = held.(accounts)
		return known, key
	}
	_, err := r.Site.Load(context.Background(), key, &known)
	r.checkStore(err)
	return known, key
}

// visitsOf returns the visits of an account, with one that the message names. If there are none, the account is the stay's id.
func (r *reader) visitsOf(patient, account, named string) []string {
	known, _ := r.accountsOf(patient)
	visits := slices.Clone(known[account])
	if named != "" && !slices.Contains(visits, named) {
		visits = append(visits, named)
	}
	if len(visits) == 0 && account != "" {
		return []string{account}
	}
	return visits
}

func (r *reader) noteAccount(patient, account, visit string) {
	if account == "" || account == visit {
		return
	}
	known, key := r.accountsOf(patient)
	if slices.Contains(known[account], visit) {
		return
	}
	const mostVisits, mostAccounts = 32, 256
	visits := known[account]
	updated := accounts{}
	if len(known) < mostAccounts {
		maps.Copy(updated, known)
	}
	updated[account] = slices.Concat(visits[max(0, len(visits)-mostVisits):], []string{visit})
	if r.Site.Store == nil {
		r.Site.Notes.Put(key, updated)
	}
	r.checkStore(r.Site.Save(context.Background(), key, updated))
}

func (r *reader) checkStore(err error) {
	if err != nil {
		r.Unreadable(r.patient, fmt.Errorf("the service could not reach its list of accounts (%w): send or replay this again", err))
	}
}

// Forget drops what the site remembers of a patient's accounts.
func Forget(ctx context.Context, site *feed.Site, patient string) error {
	site.Notes.DeleteFunc(func(key string, _ any) bool { return key == accountsKey(patient) })
	if found, err := site.Load(ctx, accountsKey(patient), new(accounts)); !found {
		return err
	}
	return site.Store.Delete(ctx, feed.StoreKey(accountsKey(patient)))
}
