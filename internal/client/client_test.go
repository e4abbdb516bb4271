package client_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/internal/client"
)

func serve(t *testing.T, handler http.HandlerFunc) client.Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return client.Client{To: server.URL + "/"}
}

func TestBusyServiceGetsTheSameRequestAgain(t *testing.T) {
	t.Setenv(client.TokenVariable, "secret\n")
	statuses := []int{503, 429, 200}
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got := fmt.Sprintf("%s %s %s", r.URL, r.Header.Get("Authorization"), body)
		if want := `/api/v1/stays/a%2Fb?ward=4+east Bearer secret {"n":1}`; got != want {
			t.Errorf("request is %s, want %s", got, want)
		}
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(statuses[0])
		statuses = statuses[1:]
		fmt.Fprint(w, `{"accepted":1}`)
	})
	var answer struct{ Accepted int }
	path := client.Path(map[string]string{"ward": "4 east", "rule": ""}, "stays", "a/b")
	if err := c.Post(t.Context(), path, map[string]int{"n": 1}, &answer); err != nil || answer.Accepted != 1 || len(statuses) != 0 {
		t.Errorf("got %+v, %v with %d replies left", answer, err, len(statuses))
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	for _, test := range []struct {
		status     int
		body, want string
	}{
		{401, `{"detail":"this needs a token"}`, "this needs a token; set WARDCAST_TOKEN to a valid token"},
		{422, `{"detail":"invalid","errors":[{"location":"query.days","message":"too many"}]}`, "invalid; query.days: too many"},
		{502, `<html>`, "the service answered 502 Bad Gateway"},
		{503, `{"detail":"the disk is full"}`, "the disk is full"},
	} {
		c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600") // longer than anyone waits
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.body)
		})
		refusal, ok := errors.AsType[*client.Error](c.Get(t.Context(), "/x", nil))
		if !ok || refusal.Status != test.status || refusal.Error() != test.want {
			t.Errorf("%d: got %v, want %s", test.status, refusal, test.want)
		}
	}
}

func TestBrokenConnectionNamesNoPatient(t *testing.T) {
	c := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	err := c.Get(t.Context(), "/patients/smith", nil)
	if err == nil || !strings.Contains(err.Error(), "cannot reach "+c.To) || strings.Contains(err.Error(), "smith") {
		t.Errorf("got %v", err)
	}
}

func TestFollowReportsTheEndOfTheStream(t *testing.T) {
	c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, ": alive\n\nevent: alert\ndata: 1\n\ndata: 2\n\n")
	})
	var got []string
	err := c.Follow(t.Context(), "/stream", func(data []byte) error {
		got = append(got, string(data))
		return nil
	})
	if !slices.Equal(got, []string{"1", "2"}) || !errors.Is(err, io.EOF) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPlainHTTPToATLSServiceNamesTheCause(t *testing.T) {
	service := httptest.NewTLSServer(http.NotFoundHandler())
	defer service.Close()
	if err := (client.Client{To: service.Listener.Addr().String()}).Get(t.Context(), "/me", nil); err == nil || !strings.Contains(err.Error(), "https://") {
		t.Errorf("got %v", err)
	}
}
