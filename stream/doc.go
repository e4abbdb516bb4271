// Package stream is all of wardcast that knows NATS.
//
//	producers ─▶ inbox ─▶ router ─┐                 ┌▶ alerts ─▶ outbox ─▶ pagers
//	                              ├▶ log ─▶ workers ┼▶ forecasts
//	HTTP, MLLP, commands ─────────┘           │     └▶ outputs ─▶ projector ─▶ store
//	                                          ▼
//	                                     checkpoints
//
// The log is the truth: everything that changes state is an entry of it. Patients
// are hashed into a fixed number of partitions, and each partition has one worker,
// which feeds its entries to a [monitor.Monitor].
//
// [Open] assembles a [Stream] from parts, each of which holds only the parts that it uses.
//
// Any number of processes may share the work. They agree on owners by heartbeat,
// which is quick but not exclusive. Safety rests on two other things: a worker's
// writes are conditional on its own last write, so a deposed owner is refused;
// and all that it sends before that is deterministic and idempotent.
//
// Recovery has one path. A duty that meets an error drops all it holds and starts
// again from what is stored.
package stream
