package forecast

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wardcast/wardcast/internal/modelfile"
)

const fileFormat = "wardcast model"

// Both versions have the same envelope, and [Parts] says how they differ. Most files are a hundredth of the limit.
var files = modelfile.Kind[*Model]{Name: "model", Format: fileFormat, MaxBytes: 128 << 20, Versions: []func([]byte) (*Model, error){decode, decode}}

type file struct {
	modelfile.Header
	// ID is the hash of the file with an empty ID. A file without one is not checked for changes.
	ID    string `json:"id"`
	Card  Card   `json:"card"`
	Parts Parts  `json:",embed"`
}

// Open is Load for the file at a path.
func Open(path string) (*Model, error) { return files.Open(path) }

// Load reads and checks a model file.
func Load(r io.Reader) (*Model, error) { return files.Load(r) }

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
	m, err := New(f.Card, f.Parts)
	if err != nil || f.ID == "" {
		return m, err
	}
	if hashOf(bytes.Replace(text, []byte(`"`+f.ID+`"`), []byte(`""`), 1)) != f.ID {
		return nil, errors.New("it has changed since it was written, and no longer matches its id")
	}
	m.id = func() string { return f.ID }
	return m, nil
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
	header := modelfile.Header{Format: fileFormat, Version: m.format()}
	return json.Marshal(file{header, id, m.Card, m.parts}, append(options, json.Deterministic(true))...)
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
