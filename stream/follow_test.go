package stream

import (
	"bytes"
	"context"
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/wardcast/wardcast/internal/testenv"
)

// slowLink dials connections that deliver at most so many bytes a second.
type slowLink int

func (rate slowLink) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	return slowConn{conn, rate}, err
}

type slowConn struct {
	net.Conn
	rate slowLink
}

func (c slowConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	time.Sleep(time.Duration(n) * time.Second / time.Duration(c.rate))
	return n, err
}

func TestASlowReaderGetsPastALargeBody(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	for name, c := range map[string]struct {
		link    slowLink
		backlog int // full messages after the large one
	}{
		"the body takes longer than a request may": {link: 200 << 10},
		"so does the backlog after it":             {link: 8 << 20, backlog: 40},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			open := func(conn *nats.Conn) *broker {
				t.Cleanup(conn.Close)
				b := must(newBroker(conn))
				r.ok(b.open(t.Context(), newLog(0)))
				return b
			}
			writer := open(must(r.server.Connect()))
			body := bytes.Repeat([]byte("0123456789"), maxBody/9)
			must(writer.publish(t.Context(), message(outNotes, body)))
			for range c.backlog {
				must(writer.publish(t.Context(), message(outNotes, body[:maxBody])))
			}

			reader := open(must(connect(r.server.PrivateURL(), nats.SetCustomDialer(c.link))))
			var read [][]byte
			for try := 0; try < 3 && len(read) <= c.backlog; try++ { // as a supervisor would
				ctx, stop := context.WithCancel(t.Context())
				outputs := reader.follow(ctx, reader.outputs, uint64(len(read)))
				for batch := range outputs.batches {
					for _, d := range batch {
						read = append(read, d.data)
					}
					if len(read) > c.backlog {
						stop()
					}
				}
				stop()
			}
			if len(read) != 1+c.backlog || !bytes.Equal(read[0], body) {
				t.Errorf("%d of %d messages came, or the first is not whole", len(read), 1+c.backlog)
			}
		})
	}
}
