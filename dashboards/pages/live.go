package pages

import (
	"html/template"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/wardcast/wardcast/dashboards/gateway"
)

const (
	// beat is how often a stream sends a heartbeat, and looks for changes.
	beat = time.Second
	// writePatience is how long a viewer may take to accept an event.
	writePatience = 30 * time.Second
	// storePatience is how long a live page waits for lists that it can do without.
	storePatience = 2 * time.Second
)

// An eventSource returns a page's next event, or "" if nothing has changed.
type eventSource func() (event string, err error)

func wantsStream(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Accept") == "text/event-stream"
}

// event wraps markup as a server-sent event, in which a line break would end the data.
func event(main template.HTML) string {
	return "data: " + lineBreaks.Replace(string(main)) + "\n\n"
}

// lineBreaks makes a line feed of each kind of break, as a browser does when it loads a page.
var lineBreaks = strings.NewReplacer("\r\n", "&#10;", "\r", "&#10;", "\n", "&#10;")

// stream sends a source's events until it fails or the viewer leaves.
func (s *Site) stream(w http.ResponseWriter, r *http.Request, next eventSource) {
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
		_ = control.SetWriteDeadline(time.Now().Add(writePatience))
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

// poll returns a source that renders a page afresh every few seconds.
func (s *Site) poll(p page, r *http.Request) eventSource {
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
		main, err := s.renderFor(r, v)
		due = began.Add(beat + gateway.Pause(time.Since(began)))
		if err != nil || main == shown {
			return "", err
		}
		shown = main
		return event(main), nil
	}
}
