//go:build unix

package learning_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	shipped "github.com/wardcast/wardcast/forecast/starter"
	"github.com/wardcast/wardcast/internal/testenv"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/store/storetest"
)

func TestTheStandingAnswersWhileClickHouseIsFrozen(t *testing.T) {
	testenv.Slow(t)
	server := storetest.ClickHouse(t)
	h := open(t, service.Options{Starter: shipped.Model, ClickHouse: server.DSN("frozen") + "?dial_timeout=2s"})
	h.send(h.patient("first", nil)...)
	unread := func(advice string) bool { return strings.Contains(advice, "cannot be read") }

	thaw := server.Freeze()
	patience := time.AfterFunc(time.Minute, thaw) // an answer that waited for this has its evidence, and fails
	s := h.standing()
	patience.Stop()
	thaw()
	if s.InForce == nil || !s.Behind || !slices.ContainsFunc(s.Advice, unread) {
		t.Errorf("frozen, the models stand at %+v", s)
	}
	h.eventually("the evidence is back", func() bool { return !slices.ContainsFunc(h.standing().Advice, unread) })
}
