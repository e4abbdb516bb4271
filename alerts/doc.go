// Package alerts decides when to page a clinician, and follows each alert
// until it is resolved.
//
// It is pure: it has no clock and does no I/O, so the same inputs always give
// the same alerts with the same ids. A [Watch] holds the state of one stay.
// The [Rules] turn the stay's chart into findings, the findings of one rule
// form an episode, and each change to an episode comes out as a [Notice].
// Package deliver carries notices to people.
package alerts
