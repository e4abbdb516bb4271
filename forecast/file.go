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
	// ID is the hash of the file with an empty ID. A file without one is taken on trust.
	ID string `json:"id"`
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
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("damaged model file: it is cut short")
	}
	m, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("damaged model file: %w", err)
	}
	if h.ID != "" {
		if hashOf(bytes.Replace(text, []byte(`"`+h.ID+`"`), []byte(`""`), 1)) != h.ID {
			return nil, errors.New("damaged model file: it has changed since it was written, and no longer matches its id")
		}
		m.id = func() string { return h.ID }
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
	text, err := m.encode(m.hash(), jsontext.WithIndent(" "))
	if err != nil {
		return err
	}
	numbers := regexp.MustCompile(`\[\n[-+0-9.e,\s]*\]`) // a string cannot hold a line break
	text = numbers.ReplaceAllFunc(text, func(list []byte) []byte { return bytes.Join(bytes.Fields(list), nil) })
	_, err = w.Write(append(text, '\n'))
	return err
}

func (m *Model) encode(id string, options ...jsontext.Options) ([]byte, error) {
	return json.Marshal(file{header{fileFormat, fileVersion, id}, m.Card, m.parts}, append(options, json.Deterministic(true))...)
}

func (m *Model) hash() string {
	text, _ := m.encode("") // fails only for numbers that JSON lacks, which Save reports
	return hashOf(text)
}

// hashOf hashes JSON, whatever its white space.
func hashOf(text jsontext.Value) string {
	_ = text.Compact() // what is not JSON is hashed as it is
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:6])
}
