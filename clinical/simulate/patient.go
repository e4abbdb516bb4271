package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/wardcast/wardcast/clinical"
)

// Thresholds on the scale of illness, where 0 is well.
const (
	fit      = 0.45 // may go home
	settled  = 1.2  // may leave intensive care
	worrying = 1.5  // is watched closely
	critical = 2.4  // needs intensive care
	worst    = 4.0
)

type patient struct {
	id, stay  string
	site      *site
	ward      *ward
	bed       string
	condition *condition

	frailty  float64 // about 0 to 1, rising with age
	recovery float64 // the share of illness shed in a day
	baseline baseline

	illness  float64
	decline  float64 // illness gained in a day during a crash, else 0
	onOxygen bool

	lastRound, nextRound, nextLabs, nextDrugs time.Time
}

// admit brings a new patient to the site, unless it has no bed for them.
func (h *Hospital) admit(s *site, now time.Time) {
	r := h.random
	age := math.Round(min(99, max(18, 68+16*r.NormFloat64())))
	p := &patient{
		site:      s,
		condition: &conditions[r.IntN(len(conditions))],
		frailty:   max(0, (age-40)/60+0.15*r.NormFloat64()),
		baseline:  newBaseline(r),
		lastRound: now,
	}
	p.illness = min(3, (0.9+0.3*p.frailty)*math.Exp(0.4*r.NormFloat64()))
	p.recovery = (0.24 - 0.1*p.frailty) * math.Exp(0.4*r.NormFloat64())
	w := s.room(p.condition.ward)
	if p.illness > critical-0.3 && len(s.icu.free) > 0 {
		w = s.icu
	}
	if w == nil {
		return
	}

	h.admitted++
	p.id, p.stay = fmt.Sprintf("SIM%06d", h.admitted), fmt.Sprintf("V%06d", h.admitted)
	name, sex := newName(r)
	p.move(h, now, clinical.Event{Kind: clinical.Admit, Name: name}, w)
	p.observe(h, now, "age", "a", clinical.Number(age))
	p.observe(h, now, "sex", "", clinical.Word(sex))
	if p.condition.retainsCO2 {
		p.observe(h, now, "spo2_scale", "", clinical.Number(2))
	}
	h.schedule(p, now, p.round(h, now))
}

// act is a nurse's round or, between rounds, a bedside monitor's report.
func (p *patient) act(h *Hospital, now time.Time) (time.Duration, bool) {
	if now.Before(p.nextRound) {
		p.monitor(h, now)
		return p.pause(h, now), true
	}
	elapsed := now.Sub(p.lastRound).Hours() / 24
	p.progress(h.random, elapsed)
	if outcome := p.outcome(h.random, now, elapsed); outcome != "" {
		p.vacate()
		p.emit(h, now, clinical.Event{Kind: clinical.Discharge, Value: clinical.Word(outcome)})
		return 0, false
	}
	if w := p.destination(h.random, now, elapsed); w != nil {
		p.vacate()
		p.move(h, now, clinical.Event{Kind: clinical.Transfer}, w)
	}
	return p.round(h, now), true
}

// progress moves the illness on by some days. A crash may begin at any time,
// and is likelier in the frail and the ill; intensive care ends it soonest.
func (p *patient) progress(r *rand.Rand, elapsed float64) {
	if p.decline == 0 {
		p.illness *= math.Exp(-p.recovery * elapsed)
		if happens(r, (0.012+0.045*p.frailty)*p.illness*p.illness+0.006, elapsed) {
			p.decline = 0.6 + 0.9*r.Float64()
		}
	} else {
		p.illness += p.decline * elapsed
		rescue := 0.25
		if p.inICU() {
			rescue = 2.2 - p.frailty
		}
		if happens(r, rescue, elapsed) {
			p.decline = 0
		}
	}
	p.illness = min(worst, max(0, p.illness+0.13*math.Sqrt(elapsed)*r.NormFloat64()))
}

// outcome returns how the stay ends now, or "" if it goes on.
func (p *patient) outcome(r *rand.Rand, now time.Time, elapsed float64) string {
	if happens(r, (0.4+p.frailty)*math.Exp(3*(p.illness-3.7)), elapsed) {
		return "died"
	}
	leaving := 4.0
	if day := now.Weekday(); day == time.Saturday || day == time.Sunday {
		leaving = 1.8
	}
	if p.illness < fit && !p.inICU() && daytime(now) && happens(r, leaving, elapsed) {
		return "alive"
	}
	return ""
}

// destination returns the ward that the patient moves to now, or nil.
func (p *patient) destination(r *rand.Rand, now time.Time, elapsed float64) *ward {
	switch {
	case p.inICU() && p.illness < settled && daytime(now):
		return p.site.room(p.condition.ward)
	case !p.inICU() && p.illness > critical && len(p.site.icu.free) > 0 && happens(r, 8, elapsed):
		return p.site.icu
	}
	return nil
}

// round takes the vitals, and any labs and drugs that are due. It returns the
// wait until the patient's next turn.
func (p *patient) round(h *Hospital, now time.Time) time.Duration {
	p.takeVitals(h, now)
	if !now.Before(p.nextLabs) {
		p.takeLabs(h, now)
		p.nextLabs = tomorrowAt(now, 5)
		if p.illness < 2*fit {
			p.nextLabs = p.nextLabs.AddDate(0, 0, 1)
		}
	}
	if !now.Before(p.nextDrugs) {
		p.giveDrugs(h, now)
		p.nextDrugs = tomorrowAt(now, 7)
	}

	hours := 4.0
	if p.watched() {
		hours = 1
	}
	hours *= 0.75 + 0.25*h.random.Float64()
	if !p.inICU() && h.random.IntN(60) == 0 {
		hours *= 2 // a missed round
	}
	p.lastRound, p.nextRound = now, now.Add(days(hours/24))
	return p.pause(h, now)
}

// pause returns the wait until the next round or monitor's report.
func (p *patient) pause(h *Hospital, now time.Time) time.Duration {
	wait, live := p.nextRound.Sub(now), h.options.Live
	if live.IsZero() || !p.watched() {
		return wait
	}
	// The offset spreads reports over the minute, and draws no random number
	// that would make the past depend on Live.
	offset := time.Duration(p.nextRound.Unix()%60) * time.Second
	return min(wait, max(59*time.Second, live.Sub(now)+offset))
}

func (p *patient) inICU() bool   { return p.ward == p.site.icu }
func (p *patient) watched() bool { return p.inICU() || p.illness > worrying }
func (p *patient) vacate()       { p.ward.free = append(p.ward.free, p.bed) }

func (p *patient) move(h *Hospital, now time.Time, event clinical.Event, to *ward) {
	p.ward, p.bed = to, to.take(h.random)
	event.Ward, event.Level, event.Bed = to.Name, to.Level, p.bed
	p.emit(h, now, event)
}

func (p *patient) observe(h *Hospital, now time.Time, code, unit string, value clinical.Value) {
	p.emit(h, now, clinical.Event{Kind: clinical.Observation, Code: code, Unit: unit, Value: value})
}

func (p *patient) emit(h *Hospital, now time.Time, event clinical.Event) {
	event.Time, event.Patient, event.Stay = now, p.id, p.stay
	h.pending = append(h.pending, event)
}

// happens draws whether something with a daily rate occurs within some days.
func happens(r *rand.Rand, rate, elapsed float64) bool { return r.ExpFloat64() < rate*elapsed }

func daytime(t time.Time) bool { return t.Hour() >= 10 && t.Hour() < 19 }

func tomorrowAt(t time.Time, hour int) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day()+1, hour, 0, 0, 0, t.Location())
}
