package deliver

import (
	"context"
	"errors"
	"net"

	"github.com/wardcast/wardcast/clinical/result"
	"github.com/wardcast/wardcast/ingest/hl7"
	"github.com/wardcast/wardcast/ingest/mllp"
)

// MLLP gets each result as an HL7 ORU^R01.
type MLLP struct {
	Address string `json:"address"`
	// TLS is implied by any of Trust's files.
	TLS        bool `json:"tls"`
	Trust      `json:",inline"`
	hl7.Header `json:",inline"`
}

type mllpSink struct {
	client *mllp.Client
	naming result.Naming
	header hl7.Header
}

func (m *MLLP) open(naming result.Naming) (sink Sink, err error) {
	if host, port, _ := net.SplitHostPort(m.Address); host == "" || port == "" {
		return nil, errors.New("address must be a host and a port, such as engine.example.org:2575")
	}
	client := &mllp.Client{Address: m.Address}
	if m.TLS || m.Trust != (Trust{}) {
		client.TLS, err = m.load()
	}
	return mllpSink{client, naming, m.Header}, err
}

// Send waits for the acknowledgement. AE finds fault with the content and CR with the message's type,
// so they are for good. AR and CE may have other causes, so they are tried again.
func (s mllpSink) Send(ctx context.Context, m Message) error {
	ack, err := s.client.Send(ctx, hl7.ORU(m.Result, s.naming, s.header), m.Key)
	switch {
	case err != nil && ctx.Err() != nil:
		return &Error{Cause: "no acknowledgement with the message's control id came in time"}
	case err != nil:
		return &Error{Cause: err.Error()}
	case ack.Accepts():
		return nil
	}
	cause := "answered " + clip(ack.Code, 5)
	if ack.Condition != "" {
		cause += " with error " + ack.Condition
	}
	return &Error{Cause: cause, Refused: true, Permanent: ack.Code == "AE" || ack.Code == "CR"}
}
