package clinical

import (
	"context"
	"slices"
)

// backlogRun is how many events a Backlog packs before it starts new Packers. A Packer remembers every ID that it has seen.
const backlogRun = 500_000

// A Backlog makes a [Cohort] of more events than one could hold with their IDs. It keeps each patient's
// events packed until all have come, and then builds one record at a time. The zero value is empty and ready.
type Backlog struct {
	packers map[string]*Packer  // by patient, the events of the present run
	packed  map[string][][]byte // by patient, those of earlier runs
	inRun   int
	// linked are the patients of a merge or a reassignment. The order of their events
	// among each other matters, so those go straight to the cohort.
	linked map[string]bool
	cohort Cohort
}

// Add takes a checked event.
func (b *Backlog) Add(e Event) {
	if b.packers == nil {
		b.packers, b.packed, b.linked = map[string]*Packer{}, map[string][][]byte{}, map[string]bool{}
	}
	if e.Kind == Merge || e.Kind == Reassign {
		b.link(e.Patient)
		b.link(e.Value.Word())
	}
	if b.linked[e.Patient] {
		b.cohort.Add(e)
		return
	}
	packer := b.packers[e.Patient]
	if packer == nil {
		packer = new(Packer)
		b.packers[e.Patient] = packer
	}
	packer.Add(&e)
	b.inRun++
	if b.inRun == backlogRun {
		b.endRun()
	}
}

func (b *Backlog) link(patient string) {
	b.linked[patient] = true
	b.closePacker(patient)
	b.unpack(patient)
}

func (b *Backlog) endRun() {
	for patient := range b.packers {
		b.closePacker(patient)
	}
	b.inRun = 0
}

func (b *Backlog) closePacker(patient string) {
	if packer := b.packers[patient]; packer != nil {
		b.packed[patient] = append(b.packed[patient], packer.Flush())
		delete(b.packers, patient)
	}
}

// unpack moves a patient's packed events to the cohort.
func (b *Backlog) unpack(patient string) {
	for _, packed := range b.packed[patient] {
		_ = Unpacked(packed, func(e *Event) { b.cohort.Add(*e) }) // a Packer made it
	}
	delete(b.packed, patient)
}

// Cohort empties the backlog, and tells progress the share that is done. The result has the charts, names and bookings
// that [Cohort.Add] would have given. It has forgotten the events' IDs, so no event may be added to it.
func (b *Backlog) Cohort(ctx context.Context, progress func(done float64)) (*Cohort, error) {
	b.endRun()
	for patient := range b.linked {
		b.cohort.finish(patient)
	}
	all := len(b.packed)
	for patient := range b.packed {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		progress(1 - float64(len(b.packed))/float64(all))
		b.unpack(patient)
		b.cohort.finish(patient)
	}
	cohort := b.cohort
	*b = Backlog{}
	return &cohort, nil
}

// finish frees the memory that a patient's record needs only to take further events.
func (c *Cohort) finish(patient string) {
	r := c.Record(patient)
	if r == nil {
		return
	}
	delete(c.shelves, r)
	r.facts, r.amended, r.cancellations, r.changes = nil, nil, nil, nil
	for chart := range r.allCharts {
		for _, kind := range readingKinds {
			chart.seriesOf(kind).trim()
		}
	}
}

// trim gives up the room that was kept for further readings.
func (s *seriesList) trim() {
	*s = slices.Clone(*s)
	for i, series := range *s {
		(*s)[i].points = slices.Clone(series.points)
	}
}
