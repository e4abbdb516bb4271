// Package monitor is the one step that all patient data takes: an input goes in, charts
// advance, and forecasts and alerts come out.
//
// It is pure. It has no clock and does no I/O, so the same inputs give the same
// alerts, however they are batched and however often the clock ticks. The live
// workers and rehearsals both run it.
//
// A [Monitor] holds some of the hospital's patients. Those with nothing going on
// can be saved and released, and brought back when an input names them.
package monitor
