// Package store keeps the history that can be queried: events, forecasts,
// alerts and what surrounds them, in ClickHouse or in embedded SQLite.
//
// The store is a projection of the log. Every row has a deterministic key, so
// appending a batch twice changes nothing, and a failed Append is simply
// repeated. The tables and queries are written once, in SQL that SQLite and
// ClickHouse from 18.16 onward all accept; an engine supplies only what differs.
package store
