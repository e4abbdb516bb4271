// Package dbn describes Bayesian networks, static and dynamic, and the tables
// of data that they are learned from.
//
// A [Network] is a directed acyclic graph of nodes, each a discrete table, a
// conditional linear Gaussian or a logit. A [Template] repeats such a graph
// through time. Both are checked once, when made or decoded, and are then
// immutable and safe for concurrent use.
//
// Every value is a float64: a number for a continuous variable, the index of
// a state for a discrete one, and NaN where it is unknown. A row holds one
// value for each node, in the nodes' order.
//
// The subpackages do the work:
//
//	structure  learns the arcs from data
//	fit        learns the parameters, from incomplete data too
//	infer      answers queries on any static network, by the best method
//	junction   is exact inference in discrete networks
//	kalman     filters, smooths and rolls out dynamic networks
//	netfile    reads and writes BIF, XDSL, JSON and DOT
package dbn
