// Package learn fits the general-purpose models that forecasts and triage
// share: boosted trees, random forests, penalised linear models and blends.
//
// Inputs are rows of numbers in which NaN means missing. They are prepared
// once, by [Bin] for trees and by [Scale] for linear models, and then serve any
// number of targets and folds at the same time. A [Task] says what to learn
// from them.
//
// Every model gives a score, which is added to the task's offset, if it had
// one. Under the [Logistic] loss that sum is a log-odds.
//
// The same inputs and seed give the same model at any number of cores. Fitted
// models are immutable and safe for concurrent use.
package learn
