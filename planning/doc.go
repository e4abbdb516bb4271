// Package planning forecasts the beds and drugs that a hospital will need.
//
// The beds in use at a later moment are the sum of two independent counts:
// today's patients who are still there, each with the chance that their own
// forecast gives, and patients yet to arrive. [Diary.Learn] takes the rate of
// arrivals, and the way that a new patient goes through the wards, from recent
// stays. The sum is worked out, not sampled, so no answer depends on a seed.
// The forecasts of past days are then made again, and their errors correct the
// bias and the spread of this one.
//
// The forecast is of demand: nobody is turned away when the beds are full.
package planning
