// Package netfile reads and writes Bayesian networks as files.
//
// JSON holds any network. BIF, the Bayesian Interchange Format, and XDSL, the
// format of GeNIe, hold discrete ones. DOT, for Graphviz, is only written.
package netfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/wardcast/wardcast/dbn"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 256 << 20

// A Format is a kind of file, named by its usual extension.
type Format string

// The formats.
const (
	BIF  Format = "bif"
	XDSL Format = "xdsl"
	JSON Format = "json"
	DOT  Format = "dot"
)

// FormatOf returns the format that a file's extension stands for.
func FormatOf(path string) (Format, error) {
	switch f := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))); f {
	case BIF, XDSL, JSON, DOT:
		return f, nil
	}
	return "", fmt.Errorf("%w: %s: a network's file ends in .bif, .xdsl, .json or .dot", dbn.ErrUnknown, path)
}

// Load reads the network in a file. Its errors name the file.
func Load(path string) (*dbn.Network, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	net, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return net, nil
}

// LoadTemplate reads the template in a JSON file. Its errors name the file.
func LoadTemplate(path string) (*dbn.Template, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	t := new(dbn.Template)
	if err := json.NewDecoder(io.LimitReader(file, MaxBytes)).Decode(t); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// SaveTemplate writes a template to a JSON file, or draws it in a DOT file.
func SaveTemplate(path string, t *dbn.Template) error {
	return save(path, func(w io.Writer, format Format) error {
		switch format {
		case JSON:
			return writeJSON(w, t)
		case DOT:
			return WriteDOT(w, t.Next())
		}
		return fmt.Errorf("%w: only JSON and DOT hold a dynamic network", dbn.ErrInvalid)
	})
}

// Read reads a network in JSON, XDSL or BIF, told apart by their first characters.
// An error for malformed content wraps [dbn.ErrInvalid] or [dbn.ErrCycle].
func Read(r io.Reader) (*dbn.Network, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	switch start := bytes.TrimSpace(data); {
	case err != nil:
		return nil, err
	case len(data) > MaxBytes:
		return nil, fmt.Errorf("%w: the file has over %d MB", dbn.ErrTooLarge, MaxBytes>>20)
	case bytes.HasPrefix(start, []byte("<")):
		return parseXDSL(data)
	case bytes.HasPrefix(start, []byte("{")):
		net := new(dbn.Network)
		if err := net.UnmarshalJSON(data); err != nil {
			return nil, err
		}
		return net, nil
	}
	return parseBIF(string(data))
}

// Save writes a network to a file, in the format of its extension. If the
// format cannot hold the network, the file is left as it was.
func Save(path string, net *dbn.Network) error {
	return save(path, func(w io.Writer, format Format) error { return Write(w, net, format) })
}

func save(path string, write func(io.Writer, Format) error) error {
	format, err := FormatOf(path)
	if err != nil {
		return err
	}
	var content bytes.Buffer
	if err := write(&content, format); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return os.WriteFile(path, content.Bytes(), 0o666)
}

// Write writes a network in the given format.
func Write(w io.Writer, net *dbn.Network, format Format) error {
	switch format {
	case JSON:
		return writeJSON(w, net)
	case DOT:
		return WriteDOT(w, &net.Slice)
	case BIF, XDSL:
	default:
		return fmt.Errorf("%w: format %q", dbn.ErrUnknown, format)
	}
	tables := make([][]float64, net.Len())
	for i := range tables {
		var err error
		tables[i], err = net.Tabulate(i)
		if err != nil {
			return fmt.Errorf("%s holds only tables, and JSON any network: %w", strings.ToUpper(string(format)), err)
		}
	}
	if format == BIF {
		return writeBIF(w, net, tables)
	}
	return writeXDSL(w, net, tables)
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(value)
}
