package store

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/store/storetest"
)

// interrupted calls before once, just before it first writes findings.
type interrupted struct {
	engine
	before func()
}

func (e *interrupted) insert(ctx context.Context, blocks ...block) error {
	if before := e.before; before != nil && blocks[0].schema == &standing.schema && blocks[0].rows > 0 {
		e.before = nil
		before()
	}
	return e.engine.insert(ctx, blocks...)
}

func TestTwoWritersAgreeOnAMergedRecord(t *testing.T) {
	t.Parallel()
	dsn, at := storetest.ClickHouse(t).DSN("shared"), time.Date(2020, 2, 1, 0, 0, 0, 0, time.UTC)
	open := func() *Store {
		s, err := Open(t.Context(), dsn)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { s.Close() })
		s.Share(true)
		return s
	}
	put := func(s *Store, e event) {
		if err := s.Append(t.Context(), Batch{Events: []event{e}}); err != nil {
			t.Fatal(err)
		}
	}
	one, other := open(), open()
	put(one, event{Time: at, Patient: "first", Kind: clinical.Observation, Code: "spo2", Value: clinical.Number(97)}) // which derives everything once
	one.engine = &interrupted{one.engine, func() {
		put(other, event{Time: at.Add(time.Hour), Patient: "old", Kind: clinical.Merge, Value: clinical.Word("new")})
	}}
	put(one, event{Time: at, Patient: "old", Stay: "s", Kind: clinical.Admit, Ward: "a"})
	admitted, err := firstColumn(t.Context(), other.engine, "SELECT patient FROM events_in_force WHERE kind = 'admit'")
	if err != nil || !slices.Equal(admitted, []string{"new"}) {
		t.Errorf("the admissions in force are of %v, %v", admitted, err)
	}
}
