package deliver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// client follows no redirect, which would turn a page into a GET that seems to succeed.
var client = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	Transport:     newTransport(),
}

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 32, IdleConnTimeout: 90 * time.Second,
		// An HTTP/2 connection outlives a timeout, so every retry would take a dead one again.
		HTTP2: &http.HTTP2Config{SendPingTimeout: attemptTime / 2, PingTimeout: attemptTime / 4},
	}
}

type object = map[string]any

func postJSON(ctx context.Context, address string, header http.Header, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return &Error{Cause: err.Error(), Permanent: true}
	}
	return post(ctx, address, header, body)
}

// post sends JSON.
func post(ctx context.Context, address string, header http.Header, body []byte) error {
	reply, err := request(ctx, client, http.MethodPost, address, header, body)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, 1<<16) // so that the connection can be used again
	if reply.StatusCode/100 == 2 {
		return nil
	}
	return answered(reply)
}

// request fails with an [*Error] that does not quote the address, which may hold a secret.
func request(ctx context.Context, via *http.Client, method, address string, header http.Header, body []byte) (*http.Response, error) {
	asked, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, &Error{Cause: "the url is malformed", Permanent: true}
	}
	asked.Header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"wardcast"}}
	maps.Copy(asked.Header, header)
	reply, err := via.Do(asked)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, &Error{Cause: failure.Err.Error()}
	}
	return reply, nil
}

// answered describes a refusal without its body, which may echo the message. 408, 429 and 5xx are worth another attempt.
func answered(reply *http.Response) *Error {
	code := reply.StatusCode
	seconds, _ := strconv.Atoi(reply.Header.Get("Retry-After"))
	return &Error{
		Cause:     "answered " + strconv.Itoa(code) + " " + http.StatusText(code),
		Permanent: code < 500 && code != http.StatusRequestTimeout && code != http.StatusTooManyRequests,
		After:     time.Duration(seconds) * time.Second,
	}
}
