package mllp

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"

	"github.com/wardcast/wardcast/ingest/hl7"
)

// clientIdle is how long a client keeps a connection that it does not use.
const clientIdle = 30 * time.Second

// A Client sends messages to one address, one at a time, over a connection that it keeps while it is busy.
type Client struct {
	Address string
	TLS     *tls.Config // nil for plain TCP

	mu   sync.Mutex
	open *frames
	idle *time.Timer
}

// Send returns the acknowledgement that names a message's control id, or that refuses a message
// without naming any. It passes over all other replies, and waits until the context ends.
func (c *Client) Send(ctx context.Context, message []byte, controlID string) (hl7.Ack, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := c.open != nil
	ack, err := c.exchange(ctx, message, controlID)
	if err != nil && kept && ctx.Err() == nil { // many receivers close the connection after each message
		return c.exchange(ctx, message, controlID)
	}
	return ack, err
}

func (c *Client) exchange(ctx context.Context, message []byte, controlID string) (ack hl7.Ack, err error) {
	if c.open == nil {
		if err := c.connect(ctx); err != nil {
			return ack, err
		}
	}
	c.idle.Reset(clientIdle)
	open := c.open
	defer context.AfterFunc(ctx, func() { open.conn.Close() })()
	for err = open.write(message); err == nil; {
		var reply []byte
		if reply, err = open.next(); err != nil {
			break
		}
		ack, _ = hl7.ReadAck(reply) // what is not HL7 acknowledges nothing
		if ack.ControlID == controlID || ack.ControlID == "" && ack.Code != "" && !ack.Accepts() {
			return ack, nil
		}
	}
	c.hangUp()
	return hl7.Ack{}, err
}

func (c *Client) connect(ctx context.Context) error {
	dial := new(net.Dialer).DialContext
	if c.TLS != nil {
		dial = (&tls.Dialer{Config: c.TLS}).DialContext
	}
	conn, err := dial(ctx, "tcp", c.Address)
	if err != nil {
		return err
	}
	c.open = &frames{conn: conn, in: bufio.NewReader(conn), patience: time.Minute}
	if c.idle == nil {
		c.idle = time.AfterFunc(clientIdle, c.Close)
	}
	return nil
}

// Close waits for any Send, and closes the connection. A later Send opens another.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hangUp()
}

func (c *Client) hangUp() {
	if c.open != nil {
		c.open.conn.Close()
		c.open = nil
	}
}
