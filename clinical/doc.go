// Package clinical is wardcast's vocabulary: what happens to a patient, and the
// chart that it adds up to.
//
// An [Event] is checked against the [Catalogue], which rewrites it in standard
// names and units. A [Record] gathers one patient's events into a [Chart] for
// each stay, and a [Cohort] gathers many records. Duplicates, late events and the
// order of arrival make no difference to a chart.
//
// A chart borrows the patient's other readings from the day before its admission
// to its end, whichever stay they name. See [Record.Watching] for the rest.
//
// A chart is always read as of some moment, and nothing later shows through:
// see [Series.Latest], [Chart.PlaceAt], [Chart.Slice] and [NEWS2].
package clinical
