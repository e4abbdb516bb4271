// Package progress tells the person who waits for a long job how far it has come.
package progress

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// A job is silent at first, and then has a line at most so often.
const silence, interval = 3 * time.Second, 10 * time.Second

// A Meter prints whole lines of plain text, which read the same on a terminal and in a log. It
// prints only within a call, so never amid its caller's own output. Calls may be concurrent.
type Meter struct {
	out   io.Writer
	began time.Time

	mu  sync.Mutex
	due time.Duration // after began
}

// Start returns the Meter of a job that begins now.
func Start(out io.Writer) *Meter { return &Meter{out: out, began: time.Now(), due: silence} }

// Share tells of a step, and of a share between 0 and 1 that is done.
func (m *Meter) Share(step string, done float64) { m.tell("%s: %.0f%%", step, 100*done) }

// Millions tells of a step whose size is not known, and of how many units it has got through.
func (m *Meter) Millions(step string, count int, units string) {
	m.tell("%s: %.1f million %s", step, float64(count)/1e6, units)
}

func (m *Meter) tell(format string, args ...any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if elapsed := time.Since(m.began); elapsed >= m.due {
		m.due = elapsed + interval
		fmt.Fprintf(m.out, "[%s] %s\n", elapsed.Truncate(time.Second), fmt.Sprintf(format, args...))
	}
}

// Writer returns a writer that passes all to w, and tells of the bytes so far.
func (m *Meter) Writer(step string, w io.Writer) io.Writer { return &writer{w, m, step, 0} }

type writer struct {
	out     io.Writer
	meter   *Meter
	step    string
	written int
}

func (w *writer) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	w.written += n
	w.meter.Millions(w.step, w.written, "bytes")
	return n, err
}
