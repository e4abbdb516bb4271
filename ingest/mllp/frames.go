package mllp

import (
	"bufio"
	"bytes"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/wardcast/wardcast/ingest/hl7"
)

// A frame is startBlock, a message, endBlock and a carriage return.
const startBlock, endBlock = 0x0b, 0x1c

// frames reads and writes the frames of one connection. Bytes between frames are passed over.
type frames struct {
	conn     net.Conn
	in       *bufio.Reader
	patience time.Duration

	mu          sync.Mutex
	interrupted bool
}

// next returns the next message. With hl7.ErrTooLong it returns the start of
// one, whose rest the next call passes over.
func (f *frames) next() (message []byte, err error) {
	f.readUntil(time.Time{})
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		_, err = f.in.ReadSlice(startBlock)
	}
	if err != nil {
		return nil, err
	}
	f.readUntil(time.Now().Add(f.patience))
	for {
		part, err := f.in.ReadSlice(endBlock)
		message = append(message, part...)
		switch {
		case len(message) > hl7.MaxMessage:
			return message, hl7.ErrTooLong
		case err == nil:
			// A sender that gave up on a message starts the next without ending it.
			if again := bytes.LastIndex(message, []byte("\x0bMSH")); again >= 0 {
				message = message[again+1:]
			}
			return message[:len(message)-1], nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return message, err
		}
	}
}

func (f *frames) write(message []byte) error {
	if err := f.conn.SetWriteDeadline(time.Now().Add(f.patience)); err != nil {
		return err
	}
	_, err := f.conn.Write(slices.Concat([]byte{startBlock}, message, []byte{endBlock, '\r'}))
	return err
}

func (f *frames) readUntil(deadline time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.interrupted {
		_ = f.conn.SetReadDeadline(deadline) // it fails only if the connection is closed, as the next read will
	}
}

// interrupt ends the wait for a message, and leaves an acknowledgement time to go out.
func (f *frames) interrupt() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.interrupted = true
	_ = f.conn.SetReadDeadline(time.Now())
}
