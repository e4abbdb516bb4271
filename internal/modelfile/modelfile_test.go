package modelfile

import (
	"errors"
	"strings"
	"testing"
)

func TestEachVersionHasItsDecoder(t *testing.T) {
	kind := Kind[string]{Name: "toy", Format: "toy", MaxBytes: 1 << 20, Versions: []func([]byte) (string, error){
		func([]byte) (string, error) { return "first", nil },
		func([]byte) (string, error) { return "second", nil },
		func([]byte) (string, error) { return "", errors.New("it has no parts") },
	}}
	for _, c := range []struct{ text, want string }{
		{`{"format":"toy","version":1}`, "first"},
		{`{"parts":[],"version":2,"format":"toy"}`, "second"},
		{`{"format":"toy","version":3}`, "damaged toy file: it has no parts"},
		{`{"format":"toy","version":4}`, "the toy file has version 4, which needs a newer wardcast"},
		{`{"format":"toy"}`, "damaged toy file: it has no version"},
		{`{"format":"toy","version":1,"parts":[1,`, "damaged toy file: it is cut short"},
		{`{"format":"other","version":1}`, "not a wardcast toy file"},
		{"time,patient\n", "not a wardcast toy file"},
		{strings.Repeat(" ", 1<<20+1), "a toy file holds at most 1 MiB"},
	} {
		got, err := kind.Load(strings.NewReader(c.text))
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%.50s: got %q, want %q", c.text, got, c.want)
		}
	}
}
