package clinical

import (
	"cmp"
	"slices"
)

// Cohort gathers the events of many patients. The zero value is empty and ready.
type Cohort struct {
	records map[string]*Record // under every id that the patient has had
	shelves map[*Record]*shelf // of the records that have grown large
}

// Add applies a checked event to its patient's record. What was read from the cohort before must be asked for again.
func (c *Cohort) Add(e Event) {
	record := c.recordOrNew(e.Patient)
	if e.Kind != Merge {
		if c.apply(record, e) {
			for _, theirs := range record.ForOwner(e) {
				c.Add(theirs)
			}
		}
		return
	}
	survivor := c.recordOrNew(e.Value.Word())
	if survivor == record {
		return
	}
	for _, id := range record.Known() {
		c.records[id] = survivor
	}
	e.Patient = record.Patient
	if s := c.shelves[record]; s != nil {
		s.open(record, &e)
		delete(c.shelves, record)
	}
	survivor.Apply(e)
	for e := range record.Events {
		c.apply(survivor, e)
	}
}

// apply is [Record.Apply], with the blocks of a large record sealed before and opened as the event needs.
func (c *Cohort) apply(r *Record, e Event) (fresh bool) {
	if len(r.facts) >= sealFrom && c.shelves[r] == nil {
		if c.shelves == nil {
			c.shelves = map[*Record]*shelf{}
		}
		c.shelves[r] = &shelf{blocks: map[Block][]byte{}}
	}
	if s := c.shelves[r]; s != nil {
		s.seal(r)
		s.open(r, &e)
	}
	_, fresh = r.Apply(e)
	return fresh
}

// Record returns the record that an id leads to, through any merges, or nil.
func (c *Cohort) Record(patient string) *Record {
	record := c.records[patient]
	if record != nil {
		record.End()
	}
	return record
}

// Charts returns every stay that has an admission, in order of admission.
// Of patients who have the same stay number, all but the first admitted get a qualified id.
func (c *Cohort) Charts() []*Chart {
	charts := c.charts(func(chart *Chart) bool { return len(chart.moves) > 0 })
	taken := make(map[string]bool, len(charts))
	for _, chart := range charts {
		if taken[chart.Stay] {
			chart.Stay = QualifyStay(chart.Stay, chart.Patient)
		}
		taken[chart.Stay] = true
	}
	return charts
}

// Unadmitted returns the stays that have readings but no admission, and that no other stay watches.
func (c *Cohort) Unadmitted() []*Chart {
	return c.charts(func(chart *Chart) bool {
		return len(chart.moves) == 0 && chart.readings > 0 && c.records[chart.Patient].Watching(chart) == chart
	})
}

func (c *Cohort) charts(wanted func(*Chart) bool) []*Chart {
	var charts []*Chart
	for id, record := range c.records {
		record.End()
		for _, chart := range record.charts {
			if id == record.Patient && wanted(chart) {
				charts = append(charts, chart)
			}
		}
	}
	slices.SortFunc(charts, func(a, b *Chart) int {
		return cmp.Or(a.Admitted().Compare(b.Admitted()), cmp.Compare(a.Stay, b.Stay), cmp.Compare(a.Patient, b.Patient))
	})
	return charts
}

func (c *Cohort) recordOrNew(patient string) *Record {
	record := c.records[patient]
	if record == nil {
		if c.records == nil {
			c.records = map[string]*Record{}
		}
		record = NewRecord(patient)
		c.records[patient] = record
	}
	record.Begin()
	return record
}
