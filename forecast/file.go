package forecast

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxModelBytes is the size of the largest model file that Load reads. Most are a hundredth of it.
const MaxModelBytes = 128 << 20

const (
	fileFormat  = "wardcast model"
	fileVersion = 1
)

// header begins a model file of any version.
type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type file struct {
	Header header `json:",embed"`
	Card   Card   `json:"card"`
	Parts  Parts  `json:",embed"`
}

// Open is Load for the file at a path.
func Open(path string) (*Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	m, err := Load(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Load reads and checks a model file.
func Load(r io.Reader) (*Model, error) {
	text, err := io.ReadAll(io.LimitReader(r, MaxModelBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxModelBytes {
		return nil, fmt.Errorf("a model file holds at most %d MiB", MaxModelBytes>>20)
	}
	var h header
	switch err := json.Unmarshal(text, &h); {
	case h.Format != fileFormat:
		return nil, errors.New("not a wardcast model file")
	case err == nil && h.Version > fileVersion:
		return nil, fmt.Errorf("the model file has version %d, which needs a newer wardcast", h.Version)
	}
	m, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("damaged model file: %w", err)
	}
	return m, nil
}

func decode(text []byte) (*Model, error) {
	var f file
	if err := json.Unmarshal(text, &f, json.RejectUnknownMembers(true)); err != nil {
		return nil, err
	}
	if f.Parts.Inputs == nil {
		return nil, errors.New("it has no inputs")
	}
	if err := f.Parts.Inputs.Compile(); err != nil {
		return nil, err
	}
	return New(f.Card, f.Parts)
}

// Save writes the model as indented JSON, with each list of numbers on one line.
func (m *Model) Save(w io.Writer) error {
	text, err := m.encode(jsontext.WithIndent(" "))
	if err != nil {
		return err
	}
	numbers := regexp.MustCompile(`\[\n[-+0-9.e,\s]*\]`) // a string cannot hold a line break
	text = numbers.ReplaceAllFunc(text, func(list []byte) []byte { return bytes.Join(bytes.Fields(list), nil) })
	_, err = w.Write(append(text, '\n'))
	return err
}

func (m *Model) encode(options ...jsontext.Options) ([]byte, error) {
	return json.Marshal(file{header{fileFormat, fileVersion}, m.Card, m.parts}, append(options, json.Deterministic(true))...)
}

// hash is the model's id.
func (m *Model) hash() string {
	text, _ := m.encode() // fails only for numbers that JSON lacks, which Save reports
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:6])
}
