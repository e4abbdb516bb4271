package dashboards

import (
	"errors"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/wardcast/wardcast/dashboards/access"
)

// uploadLimits bound the memory and time that request bodies take.
type uploadLimits struct {
	small  int64         // bytes that any body may have
	shared int64         // bytes beyond those, for all bodies together
	pause  time.Duration // between the parts of a body
	whole  time.Duration
}

var uploads = uploadLimits{small: 1 << 20, shared: 512 << 20, pause: 30 * time.Second, whole: 5 * time.Minute}

var errNoRoom = errors.New("too many large uploads are under way; try again")

// apply counts a body's bytes as they arrive, so that one that stalls holds no more than it has sent.
// A body for which there is no room is answered 503.
func (l uploadLimits) apply(next http.Handler) http.HandlerFunc {
	room := semaphore.NewWeighted(l.shared)
	return func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength >= 0 && r.ContentLength <= l.small {
			next.ServeHTTP(w, r)
			return
		}
		u := &upload{ResponseWriter: w, ReadCloser: r.Body, limits: l, room: room, began: time.Now()}
		defer func() { room.Release(u.held) }()
		metered := *r
		metered.Body = u
		next.ServeHTTP(u, &metered)
	}
}

// upload is the body of a request that may be large, and its answer.
type upload struct {
	http.ResponseWriter
	io.ReadCloser
	limits     uploadLimits
	room       *semaphore.Weighted
	began      time.Time
	read, held int64
	refused    bool // it has been answered, so what its handler writes is dropped
}

func (u *upload) Read(p []byte) (int, error) {
	wait := min(u.limits.pause, u.limits.whole-time.Since(u.began))
	_ = http.NewResponseController(u.ResponseWriter).SetReadDeadline(time.Now().Add(wait)) // if the connection is closed, the read says so
	n, err := u.ReadCloser.Read(p)
	u.read += int64(n)
	more := max(u.read-u.limits.small, 0) - u.held
	if !u.room.TryAcquire(more) {
		u.Header().Set("Retry-After", "1")
		access.Refuse(u, http.StatusServiceUnavailable, errNoRoom.Error())
		u.refused = true
		return 0, errNoRoom
	}
	u.held += more
	return n, err
}

func (u *upload) WriteHeader(status int) {
	if !u.refused {
		u.ResponseWriter.WriteHeader(status)
	}
}

func (u *upload) Write(p []byte) (int, error) {
	if u.refused {
		return len(p), nil
	}
	return u.ResponseWriter.Write(p)
}

// Unwrap is for [http.ResponseController].
func (u *upload) Unwrap() http.ResponseWriter { return u.ResponseWriter }
