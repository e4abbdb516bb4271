package dashboards_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wardcast/wardcast/service"
)

func TestFailedDeliveriesAreReplayedUnlessOutdated(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	heard := make(chan string, 10)
	pager := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !mended.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		heard <- r.Header.Get("webhook-id")
	}))
	defer pager.Close()
	h := open(t, service.Options{Webhook: pager.URL})
	h.send(crashing("08:00", "p", "open", "east", "") + crashing("08:00", "q", "over", "east", ""))
	waiting, resolved := h.get("/alerts?stay=open").text("alerts.0.id"), h.get("/alerts?stay=over").text("alerts.0.id")
	h.api(200, "POST /alerts/"+resolved+"/resolve", `{"reason":"seen"}`)
	for deadline := time.Now().Add(time.Minute); h.get("/deliveries?state=failed").text("deliveries.#") != "3"; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("want two pages and a resolution to fail: %s", h.get("/deliveries").body)
		}
	}
	page := h.get("/deliveries?alert=" + waiting).text("deliveries.0.key")
	resolution := h.get("/deliveries?alert=" + resolved).text("deliveries.0.key")

	h.api(200, "POST /deliveries/replay?alert="+waiting, "").has("delivered=0", "outdated=0", "failed=1")
	mended.Store(true)
	h.api(200, "POST /deliveries/replay", "").has("delivered=2", "outdated=1", "failed=0")
	h.api(200, "POST /deliveries/replay", "").has("delivered=0", "outdated=0", "failed=0")
	if got := []string{<-heard, <-heard}; len(heard) > 0 || !slices.Contains(got, page) || !slices.Contains(got, resolution) {
		t.Errorf("the pager heard %v and %d more, want %s and %s", got, len(heard), page, resolution)
	}
	h.get("/deliveries?alert="+waiting).has("deliveries.*.state=[delivered]", "deliveries.0.attempts=3")
	h.get("/audit?action=replay+deliveries").has("audit.*.detail~2 delivered, 1 outdated")
}
