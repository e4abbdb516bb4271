package pages

import (
	"html/template"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	// beat is how often a stream shows that it is alive, and looks for news.
	beat = time.Second
	// patience is how long a viewer may take to accept an event.
	patience = 30 * time.Second
	// storePatience is how long a live page waits for lists that it can do without.
	storePatience = 2 * time.Second
)

// rest returns how long to wait after work that took some time, so that showing
// the hospital never takes more than a small share of the time for watching it.
func rest(work time.Duration) time.Duration { return min(30*work, 10*time.Second) }

// A feed returns a page's next event, or "" if nothing has changed.
type feed func() (event string, err error)

func wantsStream(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Accept") == "text/event-stream"
}

// event wraps markup as a server-sent event, in which a line break would end the data.
func event(main template.HTML) string {
	oneLine := strings.ReplaceAll(strings.ReplaceAll(string(main), "\r", "&#13;"), "\n", "&#10;")
	return "data: " + oneLine + "\n\n"
}

// stream sends a feed's events until it fails or the viewer leaves.
func (s *Site) stream(w http.ResponseWriter, r *http.Request, next feed) {
	news, err := next()
	if err != nil {
		s.write(w, r, failure(err))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	control := http.NewResponseController(w)
	ticks := time.Tick(beat)
	for err == nil {
		_ = control.SetWriteDeadline(time.Now().Add(patience))
		_, _ = io.WriteString(w, news)
		_, _ = io.WriteString(w, "event: beat\ndata: "+s.clock()+"\n\n")
		if control.Flush() != nil {
			return
		}
		select {
		case <-r.Context().Done():
			return
		case <-ticks:
			news, err = next()
		}
	}
}

// poll returns a feed that renders a page afresh every few seconds.
func (s *Site) poll(p page, r *http.Request) feed {
	var shown template.HTML
	var due time.Time
	return func() (string, error) {
		began := time.Now()
		if began.Before(due) {
			return "", nil
		}
		v, err := p(r)
		if err != nil || !v.live && shown != "" {
			return "", err
		}
		main, err := s.render(v.template, v.data)
		due = began.Add(beat + rest(time.Since(began)))
		if err != nil || main == shown {
			return "", err
		}
		shown = main
		return event(main), nil
	}
}
