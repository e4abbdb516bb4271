package store_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/store"
	"github.com/wardcast/wardcast/store/storetest"
)

func TestClickHouseComesAndGoes(t *testing.T) {
	server := storetest.ClickHouse(t)
	server.Stop()
	s := open(t, server.DSN("needs-quoting"))
	for _, patient := range []string{"p", "q"} {
		if err := s.Append(t.Context(), everything(patient)); !errors.Is(err, store.ErrUnavailable) {
			t.Fatalf("got %v, want ErrUnavailable", err)
		}
		server.Start()
		put(t, s, everything(patient))
		equal(t, "the first patient", contents(t, s, "p"), everything("p"))
		server.Stop()
	}
}

func TestErrorsKeepThePasswordSecret(t *testing.T) {
	dsn := strings.Replace(storetest.ClickHouse(t).DSN("db"), storetest.Password, "hunter2", 1)
	wrong := open(t, dsn).Ping(t.Context())
	_, malformed := store.Open(t.Context(), strings.Replace(dsn, "hunter2", "hunter2/%", 1))
	for _, err := range []error{wrong, malformed} {
		if err == nil || errors.Is(err, store.ErrUnavailable) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want a lasting error without the password", err)
		}
	}
}

func TestAnOverloadedClickHouseIsOnlyUnavailable(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer proxy.Close()
	dsn := storetest.ClickHouse(t).DSN("db")
	check(t, open(t, dsn).Ping(t.Context()))
	for _, dsn := range []string{proxy.URL, dsn + "?max_memory_usage=1"} {
		if err := open(t, dsn).Ping(t.Context()); !errors.Is(err, store.ErrUnavailable) {
			t.Errorf("got %v, want ErrUnavailable", err)
		}
	}
}

func TestADatabaseThatIsLostIsMadeAgain(t *testing.T) {
	server := storetest.ClickHouse(t)
	s := open(t, server.DSN("db"))
	put(t, s, everything("p"))
	check(t, storetest.Connect(t, server.DSN("default")).Exec(t.Context(), "DROP DATABASE db"))
	server.Stop()
	server.Start()
	for range 20 { // each idle connection may fail once
		if s.Ping(t.Context()) == nil {
			break
		}
	}
	put(t, s, everything("p"))
}
