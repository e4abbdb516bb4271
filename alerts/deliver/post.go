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
	Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 32, IdleConnTimeout: 90 * time.Second,
		// An HTTP/2 connection outlives a timeout, so every retry would take a dead one again.
		HTTP2: &http.HTTP2Config{SendPingTimeout: attemptTime / 2, PingTimeout: attemptTime / 4},
	},
}

type object = map[string]any

func postJSON(ctx context.Context, address string, header http.Header, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return &Error{Cause: err.Error(), Permanent: true}
	}
	return post(ctx, address, header, body)
}

// post sends JSON. A network fault, 408, 429 and 5xx are worth another attempt.
// Errors quote neither the address nor the answer: the one may hold a secret,
// and the other echo the message.
func post(ctx context.Context, address string, header http.Header, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return &Error{Cause: "the url is malformed", Permanent: true}
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"wardcast"}}
	maps.Copy(request.Header, header)
	reply, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return &Error{Cause: failure.Err.Error()}
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, 1<<16) // so that the connection can be used again

	code := reply.StatusCode
	if code/100 == 2 {
		return nil
	}
	seconds, _ := strconv.Atoi(reply.Header.Get("Retry-After"))
	return &Error{
		Cause:     "answered " + strconv.Itoa(code) + " " + http.StatusText(code),
		Permanent: code < 500 && code != http.StatusRequestTimeout && code != http.StatusTooManyRequests,
		After:     time.Duration(seconds) * time.Second,
	}
}
