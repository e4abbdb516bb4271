package alerts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/clinical"
)

// raisedBy joins a forecast's summary to the readings that raise it.
const raisedBy = ", raised by "

// Public returns the notice as it may leave the hospital. It keeps only the fields that are
// named here, and of the readings only the standard catalogue's vital signs and tests.
func (n Notice) Public() Notice {
	public := Notice{Key: n.Key, Change: n.Change, Page: n.Page, By: n.By, Alert: Alert{
		ID: n.ID, Revision: n.Revision, Rule: n.Rule, Title: n.Title, Priority: n.Priority, State: n.State, Stay: n.Stay, Ward: n.Ward, Bed: n.Bed,
		Summary: n.Summary, Trend: n.Trend, Advice: n.Advice, Score: n.Score, Model: n.Model, Muted: n.Muted,
		Round: n.Round, Step: n.Step, Paged: n.Paged, Opened: n.Opened, Updated: n.Updated, Owner: n.Owner, SnoozedUntil: n.SnoozedUntil,
		Inputs:  slices.DeleteFunc(slices.Clone(n.Inputs), func(in Input) bool { return isPrivate(in.Code) }),
		Missing: slices.DeleteFunc(slices.Clone(n.Missing), isPrivate),
	}}
	if withheld := len(n.Inputs) - len(public.Inputs); withheld > 0 {
		public.reword(withheld)
	}
	if !slices.Contains([]string{"", MutedHistory, MutedShadow, MutedSuperseded, MutedDischarged}, n.Muted) {
		public.Muted = "excluded" // an exclusion says something of the person
	}
	return public
}

func isPrivate(code string) bool {
	v := clinical.Standard().Find(code)
	return v == nil || v.Name != code || v.Group != clinical.VitalGroup && v.Group != clinical.LabGroup
}

// reword writes the texts again from the alert's inputs, as the old ones name readings that were taken out.
func (a *Alert) reword(withheld int) {
	var readings []string
	for _, in := range a.Inputs {
		readings = append(readings, in.String())
	}
	rest := "a value that is shown only in wardcast"
	if withheld > 1 {
		rest = fmt.Sprintf("%d values that are shown only in wardcast", withheld)
	}
	list := strings.Join(append(readings, rest), ", ")
	if chance, _, isForecast := strings.Cut(a.Summary, raisedBy); isForecast {
		a.Summary = chance + raisedBy + list // its trend is of the chance alone
		return
	}
	a.Summary, a.Trend = a.Label()+": "+list, ""
}
