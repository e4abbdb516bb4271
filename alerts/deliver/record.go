package deliver

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/clinical/result"
)

// A Record describes a system that takes results, and no pages. Exactly one of MLLP and FHIR is set.
type Record struct {
	MLLP *MLLP `json:"mllp"`
	FHIR *FHIR `json:"fhir"`

	Send    []result.Kind `json:"send"` // none is every kind
	History bool          `json:"history"`

	// Sender names the feed's mapping that the system's patients came by. The others are as in [result.Naming].
	Sender         string            `json:"sender"`
	Authorities    map[string]string `json:"authorities"`
	VisitAuthority string            `json:"visit_authority"`
}

// Kinds returns the kinds of result that the system takes.
func (r Record) Kinds() []result.Kind {
	if len(r.Send) == 0 {
		return result.Kinds
	}
	return r.Send
}

// Open checks the description, and returns the system's channel. It contacts nobody.
func (r Record) Open(name string, naming result.Naming) (*Channel, error) {
	for _, kind := range r.Send {
		if !slices.Contains(result.Kinds, kind) {
			return nil, fmt.Errorf("send: %q is not one of %v", kind, result.Kinds)
		}
	}
	if (r.MLLP == nil) == (r.FHIR == nil) {
		return nil, errors.New("a recipient needs exactly one of mllp and fhir")
	}
	open := r.FHIR.open
	if r.MLLP != nil {
		open = r.MLLP.open
	}
	sink, err := open(naming)
	return &Channel{Name: name, sink: sink, takes: func(res *result.Result) bool {
		return slices.Contains(r.Kinds(), res.Kind) && (r.History || !res.History) && naming.Knows(res.Patient)
	}}, err
}

// IsRecord reports whether the channel leads to the hospital's record.
func (c *Channel) IsRecord() bool { return c.takes != nil }

// StoredResult returns a result as the outbox takes it. Its notice only names it and orders its versions.
func StoredResult(r *result.Result, seq uint64, stored time.Time) Stored {
	named := alerts.Notice{Key: r.Key(), Alert: alerts.Alert{ID: r.ID, Revision: r.Version, Ward: r.Ward}}
	return Stored{Notice: named, Result: r, Seq: seq, Time: stored}
}

// resultTime bounds an attempt to send a result.
const resultTime = 30 * time.Second

func (r Recipient) owes(n Stored) bool {
	if r.IsRecord() {
		return n.Result != nil && r.takes(n.Result)
	}
	return r.Wants(n.Notice)
}

func (r Recipient) deliver(ctx context.Context, n Stored) error {
	if n.Result == nil {
		return r.Send(ctx, r.Address, n.Notice)
	}
	ctx, cancel := context.WithTimeout(ctx, resultTime)
	defer cancel()
	return r.sink.Send(ctx, Message{Notice: n.Notice, Result: n.Result})
}

// Trust names the PEM files of a TLS connection.
type Trust struct {
	CA   string `json:"ca"` // signs the server's certificate; the system's by default
	Cert string `json:"cert"`
	Key  string `json:"key"`
}

func (t Trust) load() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if cmp.Or(t.Cert, t.Key) != "" {
		pair, err := tls.LoadX509KeyPair(t.Cert, t.Key)
		if err != nil {
			return nil, fmt.Errorf("cert and key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if t.CA == "" {
		return config, nil
	}
	signers, err := os.ReadFile(t.CA)
	config.RootCAs = x509.NewCertPool()
	if err == nil && !config.RootCAs.AppendCertsFromPEM(signers) {
		err = fmt.Errorf("%s holds no PEM certificate", t.CA)
	}
	return config, err
}
