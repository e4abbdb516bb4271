// Package forecast turns a stay's chart into forecasts of its course.
//
// A [Model] is an immutable file, learnt by package train. A [Tracker] follows
// one chart with it. Every answer is a pure function of the model and of the
// chart as it stood at the moment asked about, and comes by one path:
//
//	chart ─▶ belief and summaries ─▶ scores ─▶ course ─▶ risk, stay, beds, drugs
//
// The belief is the dynamic network's estimate of each variable, carried from
// step to step. Scores condense it, with summaries of the readings, into a few
// numbers. The course is the one distribution over ward, intensive care,
// discharge and death from which every risk and length of stay is read.
package forecast
