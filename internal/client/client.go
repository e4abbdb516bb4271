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

	"github.com/wardcast/wardcast/internal/retry"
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
func (c Client) open(ctx context.Context, method, path, contentType string, body []byte) (answer io.ReadCloser, err error) {
	err = retry.Policy{First: 10 * time.Millisecond, Limit: patience, If: isBusy}.Do(ctx, func() error {
		reply, err := c.send(ctx, method, path, contentType, body)
		if err != nil {
			return err
		}
		if reply.StatusCode < http.StatusMultipleChoices {
			answer = reply.Body
			return nil
		}
		defer reply.Body.Close()
		seconds, err := strconv.Atoi(reply.Header.Get("Retry-After"))
		if err != nil {
			seconds = 1
		}
		return &Error{Status: reply.StatusCode, Detail: readReason(reply), wait: time.Duration(seconds) * time.Second}
	})
	if isBusy(err) {
		err = errors.Join(err, ctx.Err())
	}
	return answer, err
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

func isBusy(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && (refusal.Status == http.StatusTooManyRequests || refusal.Status == http.StatusServiceUnavailable)
}

// Error is a request that the service refused.
type Error struct {
	Status int    // the HTTP status
	Detail string // the service's reason
	wait   time.Duration
}

// RetryAfter returns the wait that the service asked for, or a second.
func (e *Error) RetryAfter() time.Duration { return e.wait }

func (e *Error) Error() string {
	if e.Status == http.StatusUnauthorized {
		return fmt.Sprintf("%s; set %s to a valid token", e.Detail, TokenVariable)
	}
	return e.Detail
}

// readReason reads an RFC 9457 problem. Anything else, such as a proxy's error page, is known by its status.
func readReason(reply *http.Response) string {
	var problem struct {
		Detail string
		Errors []struct{ Location, Message string }
	}
	body, _ := io.ReadAll(io.LimitReader(reply.Body, 1<<20)) // if it is cut short, the status still tells
	// Go's server answers in HTTP/1.0 only when plain HTTP reaches its TLS port.
	if reply.StatusCode == http.StatusBadRequest && reply.TLS == nil && !reply.ProtoAtLeast(1, 1) {
		return "the service uses TLS: give --to or WARDCAST_URL an address that starts with https://"
	}
	if json.Unmarshal(body, &problem) != nil || problem.Detail == "" {
		return "the service answered " + reply.Status
	}
	for _, cause := range problem.Errors {
		problem.Detail += "; " + strings.TrimPrefix(cause.Location+": ", ": ") + cause.Message
	}
	return problem.Detail
}
