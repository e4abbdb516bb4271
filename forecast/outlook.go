package forecast

import "time"

// OutlookDays is how far an [Outlook] reaches.
const OutlookDays = 28

// Chances says where a patient will be at some moment. The four add up to one.
type Chances struct {
	Ward       float64 `json:"ward"`
	ICU        float64 `json:"icu"`
	Discharged float64 `json:"discharged"`
	Dead       float64 `json:"dead"`
}

// InBed is the chance that the stay is still open.
func (c Chances) InBed() float64 { return c.Ward + c.ICU }

// Outlook is where a patient will be on each of the coming days.
type Outlook struct {
	AsOf time.Time `json:"as_of"`
	// Days[d] is for d times 24 hours after AsOf, so Days[0] is certain.
	Days [OutlookDays + 1]Chances `json:"days"`
}

// At interpolates the chances at t. Before AsOf and after the last day it
// gives those of the nearest end.
func (o *Outlook) At(t time.Time) Chances { return o.After(t.Sub(o.AsOf).Hours() / 24) }

// After is At for so many days after AsOf.
func (o *Outlook) After(days float64) Chances {
	days = min(max(days, 0), OutlookDays)
	d := min(int(days), OutlookDays-1)
	from, to, share := &o.Days[d], &o.Days[d+1], days-float64(d)
	between := func(a, b float64) float64 { return a + share*(b-a) }
	return Chances{
		Ward:       between(from.Ward, to.Ward),
		ICU:        between(from.ICU, to.ICU),
		Discharged: between(from.Discharged, to.Discharged),
		Dead:       between(from.Dead, to.Dead),
	}
}

// Outlook returns the daily chances of each place.
func (t *Tracker) Outlook(at time.Time) Outlook {
	w := t.model.plot(t.reader, at, OutlookDays)
	defer t.model.release(w)
	return w.outlook(at)
}

func (w *workspace) outlook(at time.Time) Outlook {
	o := Outlook{AsOf: at.UTC()}
	for day := range o.Days {
		c := &o.Days[day]
		c.Ward, c.ICU, c.Discharged, c.Dead = w.future.Places(float64(day))
	}
	o.Days[0] = (Chances{Ward: 1})
	if w.inICU() { // free of rounding, so that a census adds up exactly
		o.Days[0] = Chances{ICU: 1}
	}
	return o
}
