package service

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/internal/testenv"
)

func TestAMonitorsOldSetsAreWholeAndCanBeCorrected(t *testing.T) {
	testenv.Slow(t)
	const minutes = 6 * 24 * 60
	s, start := running(t, must(Open(t.Context(), local(t, Options{EventClock: true})))), time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	minute := func(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }
	events := []clinical.Event{{Time: start, Patient: "p", Stay: "s", Kind: clinical.Admit, Ward: "a"}}
	for n := range minutes {
		for code, x := range map[string]int{"heart_rate": 70 + n%7, "resp_rate": 14 + n%3, "spo2": 97} {
			events = append(events, clinical.Event{Time: minute(n), Patient: "p", Stay: "s", Kind: clinical.Observation, Code: code, Value: clinical.Number(float64(x)), ID: fmt.Sprint(code, n)})
		}
	}
	must(0, errors.Join(s.Stream.Log.Submit(t.Context(), events, nil), s.Stream.Log.Settle(t.Context())))
	eventually(t, "old readings are thinned", func() bool { return len(must(s.Stream.Queries.Stay(t.Context(), "s")).Packed.Thinned()) > 10 })

	type set struct {
		ID     string
		Values []struct{ Code string }
	}
	for _, since := range []int{0, 2000} {
		var list struct{ Sets []set }
		call(t, s, "GET", "/api/v1/stays/s/sets?since="+minute(since).Format(time.RFC3339), "", &list)
		values := 0
		for _, set := range list.Sets {
			values += len(set.Values)
		}
		if want := minutes - since; len(list.Sets) != want || values != 3*want {
			t.Errorf("since minute %d: %d sets with %d values, want %d with three each", since, len(list.Sets), values, want)
		}
	}

	ask := func(method, path, body string) string {
		request := must(http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body)))
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		return string(must(io.ReadAll(response.Body)))
	}
	old := fmt.Sprint("/stays/s/sets/at.", minute(29).UnixMicro())
	if page := ask("GET", "/stays/s/sets?last=30", ""); !strings.Contains(page, old) || !strings.Contains(page, fmt.Sprint(minutes)) {
		t.Errorf("the page lacks the set of minute 29, or the number of sets:\n%s", page)
	}
	corrected := ask("POST", "/api/v1"+old, `{"changes":[{"code":"heart_rate","was":71,"value":61}]}`)
	if !strings.Contains(corrected, `"version":2`) || !strings.Contains(corrected, `"resp_rate"`) {
		t.Errorf("correcting an old set gave %s", corrected)
	}
}
