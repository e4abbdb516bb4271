package dashboards

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// uploadServer answers 408 to a body that it cannot read, and tells of each one that has sent a "!".
func uploadServer(t *testing.T, limits uploadLimits) (server *httptest.Server, marked chan bool) {
	marked = make(chan bool, 100)
	server = httptest.NewServer(limits.apply(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := bufio.NewReader(r.Body)
		_, err := body.ReadString('!')
		if err == nil {
			marked <- true
			_, err = io.Copy(io.Discard, body)
		}
		if err != nil && err != io.EOF { //nolint:errorlint // a clean end is the bare io.EOF
			w.WriteHeader(http.StatusRequestTimeout)
		}
	})))
	t.Cleanup(server.Close)
	return server, marked
}

// chunked begins a post with one chunk. The function that it returns sends more, and waits for the status.
func chunked(t *testing.T, server *httptest.Server, chunk string) func(rest string) int {
	conn, err := net.Dial("tcp", server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: ward\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n", len(chunk), chunk)
	return func(rest string) int {
		fmt.Fprint(conn, rest)
		answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer answer.Body.Close()
		return answer.StatusCode
	}
}

const lastChunk = "0\r\n\r\n"

func TestStalledPostsHoldOnlyWhatTheySent(t *testing.T) {
	server, marked := uploadServer(t, uploadLimits{small: 100, shared: 1000, pause: time.Hour, whole: time.Hour})
	post := func(size int) int { return chunked(t, server, strings.Repeat("x", size))(lastChunk) }
	for range 50 {
		chunked(t, server, "!")
		<-marked
	}
	if got := post(1100); got != http.StatusOK {
		t.Errorf("beside stalled posts, a large one got %d", got)
	}
	finish := chunked(t, server, strings.Repeat("x", 1099)+"!")
	<-marked
	if got := fmt.Sprint(post(100), post(101), finish(lastChunk), post(1100)); got != "200 503 200 200" {
		t.Errorf("a small post and a larger one while there is no room, the post that took it, and one after: %s", got)
	}
}

func TestAStalledPostIsGivenUp(t *testing.T) {
	server, _ := uploadServer(t, uploadLimits{small: 100, pause: 50 * time.Millisecond, whole: time.Hour})
	if got := chunked(t, server, "x")(""); got != http.StatusRequestTimeout {
		t.Errorf("got %d", got)
	}
}
