// Package starter holds the model that comes with the program. It has learnt from
// public stays, most of them in intensive care, and cmd/starter rebuilds it.
package starter

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"io"
	"os"
	"sync"

	"github.com/wardcast/wardcast/forecast"
)

// Name stands for the starter wherever a model is named. A file of that name is ./starter.
const Name = "starter"

//go:embed model.json.gz
var packed []byte

var decode = sync.OnceValues(func() (*forecast.Model, error) {
	text, err := ReadFile(Name)
	if err != nil {
		return nil, err
	}
	return forecast.Load(bytes.NewReader(text))
})

// ReadFile returns the text of the starter's file for its [Name], and otherwise that of the named file.
func ReadFile(name string) ([]byte, error) {
	if name != Name {
		return os.ReadFile(name)
	}
	text, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(text)
}

// Model returns the starter, which it decodes on first use.
func Model() (*forecast.Model, error) { return decode() }

// Open returns the starter for its [Name], and otherwise the model in a file.
func Open(name string) (*forecast.Model, error) {
	if name == Name {
		return Model()
	}
	return forecast.Open(name)
}
