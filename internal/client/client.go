// Package client is how commands talk to a running service. It signs requests
// with the token in WARDCAST_TOKEN, waits out a busy service, and turns
// refusals into errors that say what to do.
package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/wardcast/wardcast/internal/segment"
)

// TokenVariable names the environment variable that holds the token. There is
// no flag for it, because other users of a machine can read a command line.
const TokenVariable = "WARDCAST_TOKEN"

// patience is how long a request keeps trying a service that says it is busy.
const patience = 2 * time.Minute

// Client reaches one service. Embedded in a command, it adds the flag --to.
// Paths are relative to /api/v1, and may carry a query: see [Path].
type Client struct {
	To string `help:"The running service. The token comes from WARDCAST_TOKEN." placeholder:"URL" env:"WARDCAST_URL" default:"http://127.0.0.1:8080"`
}

// Path makes each name a segment of a path, and appends the query's non-empty values.
func Path(query map[string]string, names ...string) string {
	var path strings.Builder
	for _, name := range names {
		path.WriteString("/" + segment.Escape(name))
	}
	values := url.Values{}
	for name, value := range query {
		if value != "" {
			values.Set(name, value)
		}
	}
	if len(values) > 0 {
		path.WriteString("?" + values.Encode())
	}
	return path.String()
}

// Get reads path into answer, as [Client.Do] does.
func (c Client) Get(ctx context.Context, path string, answer any) error {
	return c.Do(ctx, http.MethodGet, path, "", nil, answer)
}

// Post sends question as JSON, or no body if it is nil.
func (c Client) Post(ctx context.Context, path string, question, answer any) error {
	if question == nil {
		return c.Do(ctx, http.MethodPost, path, "", nil, answer)
	}
	body, err := json.Marshal(question)
	if err != nil {
		return err
	}
	return c.Do(ctx, http.MethodPost, path, "application/json", body, answer)
}

// Do makes a request. The reply is copied to answer if that is an [io.Writer],
// dropped if it is nil, and otherwise decoded from JSON. A refusal is an [*Error].
func (c Client) Do(ctx context.Context, method, path, contentType string, body []byte, answer any) error {
	reply, err := c.open(ctx, method, path, contentType, body)
	if err != nil {
		return err
	}
	defer reply.Close()
	switch answer := answer.(type) {
	case nil:
		_, err = io.Copy(io.Discard, reply)
	case io.Writer:
		_, err = io.Copy(answer, reply)
	default:
		err = json.NewDecoder(reply).Decode(answer)
	}
	if err != nil {
		return fmt.Errorf("reading the answer of %s: %w", c.To, err)
	}
	return nil
}

// Follow calls each with the data of every server-sent event at path. It
// returns nil once ctx ends, and an error if the service ends the stream.
func (c Client) Follow(ctx context.Context, path string, each func(data []byte) error) error {
	reply, err := c.open(ctx, http.MethodGet, path, "", nil)
	if err != nil {
		return err
	}
	defer reply.Close()
	lines := bufio.NewScanner(reply)
	lines.Buffer(nil, 4<<20)
	for lines.Scan() {
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); ok {
			if err := each(data); err != nil {
				return err
			}
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("lost the connection to %s: %w", c.To, cmp.Or(lines.Err(), io.EOF))
}

// open returns the body of a successful reply, trying again while the service is busy.
func (c Client) open(ctx context.Context, method, path, contentType string, body []byte) (io.ReadCloser, error) {
	giveUp := time.Now().Add(patience)
	for {
		reply, err := c.send(ctx, method, path, contentType, body)
		if err != nil {
			return nil, err
		}
		if reply.StatusCode < http.StatusMultipleChoices {
			return reply.Body, nil
		}
		refusal := readRefusal(reply)
		reply.Body.Close()
		delay, again := retryDelay(reply)
		if !again || time.Now().Add(delay).After(giveUp) {
			return nil, refusal
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil, errors.Join(refusal, ctx.Err())
		}
	}
}

func (c Client) send(ctx context.Context, method, path, contentType string, body []byte) (*http.Response, error) {
	base := strings.TrimRight(c.To, "/")
	if !strings.Contains(base, "://") {
		base = "http://" + base
	}
	request, err := http.NewRequestWithContext(ctx, method, base+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("--to %s is not a URL: %w", c.To, errors.Unwrap(err))
	}
	if token := strings.TrimSpace(os.Getenv(TokenVariable)); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		// The outer error repeats the path, which may name a patient.
		return nil, fmt.Errorf("cannot reach %s: %w", c.To, errors.Unwrap(err))
	}
	return reply, nil
}

func retryDelay(reply *http.Response) (delay time.Duration, again bool) {
	if reply.StatusCode != http.StatusTooManyRequests && reply.StatusCode != http.StatusServiceUnavailable {
		return 0, false
	}
	seconds, err := strconv.Atoi(reply.Header.Get("Retry-After"))
	if err != nil {
		seconds = 1
	}
	return max(time.Duration(seconds)*time.Second, 10*time.Millisecond), true
}

// Error is a request that the service refused.
type Error struct {
	Status int    // the HTTP status
	Detail string // the service's reason
}

func (e *Error) Error() string {
	if e.Status == http.StatusUnauthorized {
		return fmt.Sprintf("%s; set %s to a valid token", e.Detail, TokenVariable)
	}
	return e.Detail
}

// readRefusal reads an RFC 9457 problem. Anything else, such as a proxy's error page, is known by its status.
func readRefusal(reply *http.Response) *Error {
	var problem struct {
		Detail string
		Errors []struct{ Location, Message string }
	}
	body, _ := io.ReadAll(io.LimitReader(reply.Body, 1<<20)) // if it is cut short, the status still tells
	if bytes.Contains(body, []byte("HTTP request to an HTTPS server")) {
		return &Error{reply.StatusCode, "the service uses TLS: give --to or WARDCAST_URL an address that starts with https://"}
	}
	if json.Unmarshal(body, &problem) != nil || problem.Detail == "" {
		return &Error{reply.StatusCode, "the service answered " + reply.Status}
	}
	for _, cause := range problem.Errors {
		problem.Detail += "; " + strings.TrimPrefix(cause.Location+": ", ": ") + cause.Message
	}
	return &Error{reply.StatusCode, problem.Detail}
}
