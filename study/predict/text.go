package predict

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/internal/percent"
)

const (
	shown  = 8 // rows of each list
	minute = "2006-01-02 15:04 MST"
)

// page writes lines whose tabs line up, within each paragraph.
type page struct{ *tabwriter.Writer }

func newPage(w io.Writer) page { return page{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (p page) line(format string, values ...any) { fmt.Fprintf(p, format+"\n", values...) }

// signed writes a difference to one decimal, with no sign if that is zero.
func signed(x float64) string {
	if math.Abs(x) < 0.05 {
		return " 0.0"
	}
	return fmt.Sprintf("%+.1f", x)
}

// Card writes what a model was trained on, and how it validated.
func Card(w io.Writer, m *forecast.Model) error {
	p, card := newPage(w), &m.Card
	data, v := card.Data, card.Validation
	p.line("Model\t%s, %s", m.ID(), card.Stage)
	p.line("Trained on\t%d stays of %d patients, %s to %s", data.Stays, data.Patients, data.From.Format(time.DateOnly), data.To.Format(time.DateOnly))
	if card.From != "" {
		p.line("Adapted from\t%s", card.From)
	}
	if card.Note != "" {
		p.line("Note\t%s", card.Note)
	}
	for _, s := range card.Sources {
		p.line("Public data\t%d stays of %s, by %s; %s", s.Stays, s.Name, s.Makers, s.Licence)
	}
	p.line("Outcomes\t%d deaths, %d moves to intensive care, %d stays still open", data.Deaths, data.ICUMoves, data.Open)
	p.line("Reads\t%d variables, %d drugs; the network has %d arcs", len(card.Inputs), len(m.Drugs()), len(m.Network().Arcs()))
	if len(card.Deterioration) > 0 {
		p.line("Deterioration includes\t%s", strings.Join(card.Deterioration, ", "))
	}
	p.skill("Death", v.Death, slices.Contains(card.BaseRates, "p_death"))
	p.skill("Deterioration in 24 h", v.Deteriorate24h, slices.Contains(card.BaseRates, "p_deteriorate_24h"))
	if v.StayMAE > 0 {
		p.line("Remaining stay\tmean error %.2f days; the 80%% interval holds %s", v.StayMAE, percent.Share(v.StayCover80))
	}
	if len(card.BaseRates) > 0 {
		p.line("Base rates only\t%s: too few outcomes to learn from", strings.Join(card.BaseRates, ", "))
	}
	p.paging("", card.Thresholds, v.Passed, v.Reason, v.Folds)
	for _, o := range card.Outcomes {
		p.skill("Outcome "+o.Name+" in 24 h", o.Within24h, slices.Contains(card.BaseRates, forecast.OutcomeColumn(o.Name, 24)))
		p.paging("  ", o.Thresholds, o.Passed, o.Reason, v.Folds)
	}
	return p.Flush()
}

// skill writes how one kind of forecast validated. A base rate has no AUROC.
func (p page) skill(name string, s forecast.Skill, baseRate bool) {
	if baseRate || s.Events == 0 {
		p.line("%s\t%d events, too few to score", name, s.Events)
		return
	}
	p.line("%s\t%d events; AUROC %.3f, Brier %.4f (base rate %.4f), calibration slope %.2f", name, s.Events, s.AUROC, s.Brier, s.BaseBrier, s.Slope)
	if b := s.Baseline; b != nil {
		p.line("  beside the baseline\tits AUROC is %.3f, and the model's lead %v", b.AUROC.Value, b.Lead)
	}
	if n := s.NEWS2; n != nil {
		p.line("  beside NEWS2\t%d events; its AUROC is %.3f, and the model's lead %v", n.Events, n.AUROC.Value, n.Lead)
	}
}

func (p page) paging(indent string, t forecast.Thresholds, passed bool, reason string, folds int) {
	if t.Warning > 0 {
		p.line("%sAlert thresholds\twarning %s, urgent %s, for %g pages per 100 patient-days", indent, percent.Chance(t.Warning), percent.Chance(t.Urgent), t.Budget)
	}
	if passed {
		p.line("%sValidation\tpassed, in %d folds by patient", indent, folds)
	} else {
		p.line("%sValidation\tnot passed, so it will run in shadow: %s", indent, reason)
	}
}

// Explanation writes the chief points of a stay's explanation, with values in the given units.
func Explanation(w io.Writer, stay string, e forecast.Explanation, units clinical.Units) error {
	p := newPage(w)
	p.line("Stay %s at %s\n", stay, e.AsOf.Format(minute))
	p.line("Death\t%s", percent.Chance(e.Risk.Death))
	p.line("Deterioration\t%s in 24 hours, %s in 7 days", percent.Chance(e.Risk.Deteriorate24h), percent.Chance(e.Risk.Deteriorate7d))
	p.line("Severity\t%d of 4", e.Risk.Severity)

	// A factor that bears only on an outcome is listed under that outcome.
	const slight = 1e-5
	overall := func(f forecast.Factor) float64 { return f.Effect.Death + f.Effect.Deteriorate7d }
	p.factors("Raises the risk", units, slices.DeleteFunc(slices.Clone(e.Factors), func(f forecast.Factor) bool { return overall(f) < slight }))
	p.factors("Lowers the risk", units, slices.DeleteFunc(slices.Clone(e.Factors), func(f forecast.Factor) bool { return overall(f) > -slight }))
	for _, o := range e.Outcomes {
		p.line("\n%s: %s in 12 hours, %s in 24\tlatest\t24 hours", o.Name, percent.Chance(o.Within12h), percent.Chance(o.Within24h))
		factors := e.FactorsOf(o.Name)
		for _, f := range factors[:min(len(factors), shown)] {
			p.line("  %s\t%s\t%s points", f.Code, units.Write(f.Code, clinical.ParseValue(f.Value), f.Unit), signed(100*f.Effect.Outcomes[o.Name]))
		}
	}
	if c := e.Change; c != nil {
		p.line("\nAt %s the risk of death was %s, and of deterioration in 24 hours %s.",
			c.Since.Format(minute), percent.Chance(c.Before.Death), percent.Chance(c.Before.Deteriorate24h))
		p.factors("Measured since", units, c.Factors)
	}
	if len(e.Missing) > 0 {
		p.line("\nWould tell most\tlast measured\texpected\tdeath if low\tif high")
	}
	for _, g := range e.Missing[:min(len(e.Missing), shown/2)] {
		last := "never"
		if !g.Last.IsZero() {
			last = g.Last.Format(minute)
		}
		p.line("  %s\t%s\t%s to %s %s\t%s\t%s", g.Code, last,
			figure(units.Local(g.Code, g.Expected.P10)), figure(units.Local(g.Code, g.Expected.P90)), clinical.SpellUnit(units.Of(g.Code, g.Unit)),
			percent.Chance(g.DeathIfLow), percent.Chance(g.DeathIfHigh))
	}
	p.line("\n%s", e.Caveat)
	return p.Flush()
}

func (p page) factors(title string, units clinical.Units, factors []forecast.Factor) {
	if len(factors) > 0 {
		p.line("\n%s\tlatest\tdeath\t24 hours\t7 days", title)
	}
	for _, f := range factors[:min(len(factors), shown)] {
		value := units.Write(f.Code, clinical.ParseValue(f.Value), f.Unit)
		if f.Was != "" {
			value += ", was " + units.Amount(f.Code, clinical.ParseValue(f.Was))
		}
		e := f.Effect
		p.line("  %s\t%s\t%s\t%s\t%s points", f.Code, value, signed(100*e.Death), signed(100*e.Deteriorate24h), signed(100*e.Deteriorate7d))
	}
}

// figure writes three digits of a number, and never an exponent.
func figure(x float64) string {
	return fmt.Sprintf("%.*f", max(0, 2-int(math.Floor(math.Log10(cmp.Or(math.Abs(x), 100))))), x)
}

// WhatIf writes the two forecasts side by side.
func WhatIf(w io.Writer, both forecast.WhatIf) error {
	p, a, s := newPage(w), both.Actual, both.Supposed
	chances := func(name string, actual, supposed float64) {
		p.line("%s\t%s\t%s\t%s points", name, percent.Chance(actual), percent.Chance(supposed), signed(100*(supposed-actual)))
	}
	days := func(name string, actual, supposed float64) {
		p.line("%s\t%.1f\t%.1f\t%s days", name, actual, supposed, signed(supposed-actual))
	}
	p.line("Stay %s at %s\n\n\tactual\tsupposed\tchange", a.Stay, a.AsOf.Format(minute))
	chances("p_death", a.Death, s.Death)
	if a.ICU != nil {
		chances("p_icu", *a.ICU, *s.ICU)
	}
	chances("p_deteriorate_24h", a.Deteriorate24h, s.Deteriorate24h)
	chances("p_deteriorate_7d", a.Deteriorate7d, s.Deteriorate7d)
	p.line("severity\t%d\t%d\t%+d", a.Severity, s.Severity, s.Severity-a.Severity)
	days("remaining_p10", a.RemainingP10, s.RemainingP10)
	days("remaining_p50", a.RemainingP50, s.RemainingP50)
	days("remaining_p90", a.RemainingP90, s.RemainingP90)
	supposed := maps.Collect(s.Named)
	for name, actual := range a.Named {
		chances(name, actual, supposed[name])
	}
	p.line("\n%s", both.Caveat)
	return p.Flush()
}
