package store

import (
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver"
	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/planning"
)

// This file declares every table. Users' data and SQL depend on it, so these are
// the only changes allowed. Store.prepare makes them in a store of an earlier schemaVersion.
//   - A new table, which is also listed in schemas.
//   - A new column. In older rows it is empty, zero or, if nullable, NULL.
//   - New columns at the end of a key. A column that exists already cannot join a key.
//   - A new index at the end of indexes.

type (
	event        = clinical.Event
	forecastRow  = record[forecast.Forecast]
	noticeRow    = record[alerts.Notice]
	deliveryRow  = record[deliver.Delivery]
	rejectionRow = record[clinical.Rejection]
	accessRow    = record[Access]
	occupancyRow = record[planning.Row]
)

// eventRows holds every event, one to a row, in ClickHouse.
var eventRows = newTable(schema{name: "events", key: "patient, time_us, fingerprint, stay", large: true}, firstWins,
	text("patient", func(e *event) string { return e.Patient }),
	text("stay", func(e *event) string { return e.Stay }),
	instant("time_us", func(e *event) time.Time { return e.Time }),
	text("kind", func(e *event) clinical.Kind { return e.Kind }),
	text("code", func(e *event) string { return e.Code }),
	nullable("number", numberOf),
	text("comparator", func(e *event) string { return e.Value.Comparator() }),
	text("word", func(e *event) string { return e.Value.Word() }),
	text("unit", func(e *event) string { return e.Unit }),
	text("ward", func(e *event) string { return e.Ward }),
	text("level", func(e *event) clinical.Level { return e.Level }),
	text("bed", func(e *event) string { return e.Bed }),
	text("name", func(e *event) string { return e.Name }),
	text("id", func(e *event) string { return e.ID }),
	instant("issued_us", func(e *event) time.Time { return e.Issued }),
	flag("retracted", func(e *event) bool { return e.Retracted }),
	instant("received_us", func(e *event) time.Time { return e.Received }),
	integer("fingerprint", fingerprint),
	flag("relayed", func(e *event) bool { return e.Relayed }),
	text("who", func(e *event) string { return e.By }),
	text("panel", func(e *event) string { return e.Panel }),
)

var (
	// eventChunks holds every event in SQLite, where an index on single events would be ten times slower.
	eventChunks = newChunkTable("events")
	// outlines repeats the few events that say where a stay was and which drugs it had, so that many stays can be read at once.
	outlines = newChunkTable("outlines")
)

func newChunkTable(name string) *table[chunk] {
	return newTable(schema{name: name, key: "patient, time_us, fingerprint", large: true}, firstWins,
		text("patient", func(c *chunk) string { return c.patient }),
		instant("time_us", func(c *chunk) time.Time { return c.latest }),
		integer("fingerprint", func(c *chunk) int64 { return int64(xxhash.Sum64(c.packed)) }),
		newField("packed", bytesKind, func(c *chunk) []byte { return c.packed }),
	)
}

// links repeats moves and merges, to find patients by stay, by time, and by another of their ids. It has bookings at the time when they are due.
var links = newTable(schema{name: "links", key: "kind, target, patient, time_us", indexes: []string{"patient", "time_us"}}, lastWins,
	text("kind", func(e *event) clinical.Kind { return e.Kind }),
	text("target", linkTarget),
	text("patient", func(e *event) string { return e.Patient }),
	instant("time_us", func(e *event) time.Time { return e.Time }),
)

// standing holds, in ClickHouse, what the view events_in_force needs to know of each patient's record.
var standing = newTable(schema{name: "standing", key: "kind, patient, stay, time_us, fingerprint"}, lastWins,
	text("patient", func(f *finding) string { return f.patient }),
	text("stay", func(f *finding) string { return f.stay }),
	newField("time_us", timeKind, func(f *finding) int64 { return f.micros }),
	text("kind", func(f *finding) clinical.Kind { return f.kind }),
	text("word", func(f *finding) string { return f.word }),
	text("ward", func(f *finding) string { return f.place.Ward }),
	text("level", func(f *finding) clinical.Level { return f.place.Level }),
	text("bed", func(f *finding) string { return f.place.Bed }),
	integer("fingerprint", func(f *finding) int64 { return f.fingerprint }),
	flag("holds", func(f *finding) bool { return f.holds }),
)

// forecasts holds those of every model. The key's model_key repeats model, which was
// not in the key in format 1; it is empty in the rows of that format. Its made_us is to the
// second, so that a forecast that is made again later, after late events, does not replace the first.
var forecasts = newTable(schema{name: "forecasts", key: "stay, time_us, silent, model_key, made_us", indexes: []string{"patient"}, large: true}, lastWins,
	text("stay", func(r *forecastRow) string { return r.v.Stay }),
	instant("time_us", func(r *forecastRow) time.Time { return r.v.AsOf }),
	text("patient", func(r *forecastRow) string { return r.v.Patient }),
	text("ward", func(r *forecastRow) string { return r.v.Ward }),
	text("level", func(r *forecastRow) clinical.Level { return r.v.Level }),
	text("model", func(r *forecastRow) string { return r.v.Model }),
	number("p_death", func(r *forecastRow) float64 { return r.v.Death }),
	nullable("p_icu", func(r *forecastRow) *float64 { return r.v.ICU }),
	number("p_deteriorate_24h", func(r *forecastRow) float64 { return r.v.Deteriorate24h }),
	number("p_deteriorate_7d", func(r *forecastRow) float64 { return r.v.Deteriorate7d }),
	integer("severity", func(r *forecastRow) int { return r.v.Severity }),
	number("remaining_p10", func(r *forecastRow) float64 { return r.v.RemainingP10 }),
	number("remaining_p50", func(r *forecastRow) float64 { return r.v.RemainingP50 }),
	number("remaining_p90", func(r *forecastRow) float64 { return r.v.RemainingP90 }),
	body[forecast.Forecast](),
	flag("silent", func(r *forecastRow) bool { return r.v.Silent }),
	text("model_key", func(r *forecastRow) string { return r.v.Model }),
	integer("made_us", func(r *forecastRow) int64 { return madeMicros(r.v) }),
)

var (
	// latestNotices holds each alert as it now stands, and notices its every revision.
	latestNotices = newNoticeTable(schema{name: "alerts", key: "id", indexes: []string{"time_us, id", "stay", "patient"}})
	notices       = newNoticeTable(schema{name: "notices", key: "id, revision", indexes: []string{"patient"}})
)

func reviewOf(r *noticeRow) alerts.BedsideReview {
	if r.v.Review == nil {
		return alerts.BedsideReview{}
	}
	return *r.v.Review
}

func newNoticeTable(s schema) *table[noticeRow] {
	return newTable(s, func(r *noticeRow, _ uint64) uint64 { return uint64(r.v.Revision) },
		text("id", func(r *noticeRow) string { return r.v.ID }),
		integer("revision", func(r *noticeRow) int { return r.v.Revision }),
		instant("time_us", func(r *noticeRow) time.Time { return r.v.Opened }),
		instant("updated_us", func(r *noticeRow) time.Time { return r.v.Updated }),
		text("stay", func(r *noticeRow) string { return r.v.Stay }),
		text("patient", func(r *noticeRow) string { return r.v.Patient }),
		text("ward", func(r *noticeRow) string { return r.v.Ward }),
		text("rule", func(r *noticeRow) alerts.Rule { return r.v.Rule }),
		text("priority", func(r *noticeRow) alerts.Priority { return r.v.Priority }),
		text("state", func(r *noticeRow) alerts.State { return r.v.State }),
		text("change", func(r *noticeRow) alerts.Change { return r.v.Change }),
		flag("page", func(r *noticeRow) bool { return r.v.Page }),
		text("muted", func(r *noticeRow) string { return r.v.Muted }),
		text("model", func(r *noticeRow) string { return r.v.Model }),
		text("who", func(r *noticeRow) string { return r.v.By }),
		text("summary", func(r *noticeRow) string { return r.v.Summary }),
		text("found", func(r *noticeRow) string { return reviewOf(r).Found }),
		text("did", func(r *noticeRow) string { return strings.Join(reviewOf(r).Did, ",") }),
		body[alerts.Notice](),
		integer("would_have_paged", func(r *noticeRow) int { return r.v.WouldHavePaged }),
	)
}

var deliveries = newTable(schema{name: "deliveries", key: "id", indexes: []string{"time_us, id", "alert"}}, lastWins,
	text("id", func(r *deliveryRow) string { return r.v.ID() }),
	instant("time_us", func(r *deliveryRow) time.Time { return r.v.Time }),
	text("alert", func(r *deliveryRow) string { return r.v.Alert }),
	text("channel", func(r *deliveryRow) string { return r.v.Channel }),
	text("state", func(r *deliveryRow) deliver.State { return r.v.State }),
	body[deliver.Delivery](),
)

var rejections = newTable(schema{name: "rejections", key: "id", indexes: []string{"time_us, id"}}, lastWins,
	text("id", func(r *rejectionRow) string { return r.v.ID }),
	instant("time_us", func(r *rejectionRow) time.Time { return r.v.Time }),
	text("source", func(r *rejectionRow) string { return r.v.Source }),
	text("cause", func(r *rejectionRow) clinical.Cause { return r.v.Cause }),
	text("code", func(r *rejectionRow) string { return r.v.Code }),
	text("patient", func(r *rejectionRow) string { return r.v.Patient }),
	flag("replayed", func(r *rejectionRow) bool { return r.v.Replayed }),
	body[clinical.Rejection](),
)

var audit = newTable(schema{name: "audit", key: "time_us, id"}, lastWins,
	text("id", func(r *accessRow) string { return strconv.FormatUint(xxhash.Sum64String(r.body), 36) }),
	instant("time_us", func(r *accessRow) time.Time { return r.v.Time }),
	text("who", func(r *accessRow) string { return r.v.Who }),
	text("action", func(r *accessRow) string { return r.v.Action }),
	text("patient", func(r *accessRow) string { return r.v.Patient }),
	text("stay", func(r *accessRow) string { return r.v.Stay }),
	body[Access](),
)

var occupancy = newTable(schema{name: "occupancy", key: "ward, level, time_us, as_of_us"}, lastWins,
	text("ward", func(r *occupancyRow) string { return r.v.Ward }),
	text("level", func(r *occupancyRow) clinical.Level { return r.v.Level }),
	instant("time_us", func(r *occupancyRow) time.Time { return r.v.Time }),
	instant("as_of_us", func(r *occupancyRow) time.Time { return r.v.AsOf }),
	number("mean", func(r *occupancyRow) float64 { return r.v.Mean }),
	integer("p10", func(r *occupancyRow) int { return r.v.P10 }),
	integer("p50", func(r *occupancyRow) int { return r.v.P50 }),
	integer("p90", func(r *occupancyRow) int { return r.v.P90 }),
	nullable("p_overflow", func(r *occupancyRow) *float64 { return r.v.Overflow }),
	body[planning.Row](),
)

var digests = newTable(schema{name: "digests", key: "patient"}, func(d *digestRow, _ uint64) uint64 { return uint64(d.made.UnixNano()) },
	text("patient", func(d *digestRow) string { return d.Patient }),
	instant("time_us", func(d *digestRow) time.Time { return d.From }),
	instant("until_us", func(d *digestRow) time.Time { return d.Until }),
	newField("packed", bytesKind, func(d *digestRow) []byte { return d.Packed }),
)

// marks says whose digests are out of date.
var marks = newTable(schema{name: "digest_marks", key: "patient"}, func(m *mark, _ uint64) uint64 { return uint64(m.until.UnixNano()) },
	text("patient", func(m *mark) string { return m.patient }),
	flag("stale", func(m *mark) bool { return m.stale }),
)

var positions = newTable(schema{name: "positions", key: "log"}, func(p *Position, _ uint64) uint64 { return p.Seq },
	text("log", func(p *Position) string { return p.Log }),
)

var versions = newTable(schema{name: "schema_version", key: "program"}, func(v *uint64, _ uint64) uint64 { return *v },
	text("program", func(*uint64) string { return "wardcast" }),
)

// events returns the table that holds every event.
func (s *Store) events() *schema {
	if s.engine.chunked() {
		return &eventChunks.schema
	}
	return &eventRows.schema
}

func (s *Store) schemas() []*schema {
	return append(s.eventTables(), &forecasts.schema, &latestNotices.schema, &notices.schema,
		&deliveries.schema, &rejections.schema, &audit.schema, &occupancy.schema, &digests.schema, &marks.schema, &positions.schema)
}

// eventTables returns the tables that events are written to.
func (s *Store) eventTables() []*schema {
	if s.engine.chunked() {
		return []*schema{s.events(), &outlines.schema, &links.schema}
	}
	return []*schema{&standing.schema, s.events(), &outlines.schema, &links.schema}
}
