// Package reload puts a changed configuration in force in every process of a running service.
//
// Each process reads its own file. All check theirs first, and none changes anything
// unless every file is sound and they agree.
package reload

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wardcast/wardcast/dashboards/gateway"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/stream"
)

// A Reloader is one process's part in reloads.
type Reloader struct {
	Name      string // of the process, for people
	Processes *stream.Processes
	Running   func() *config.Config
	// Apply makes a configuration the running one. It is not called concurrently.
	Apply func(context.Context, *config.Config) error

	mu sync.Mutex
}

// request asks a process to check its file and, if Apply is that file's digest, to put it in force.
type request struct {
	Apply string `json:"apply,omitempty"`
}

type answer struct {
	gateway.ProcessReload
	Digest string `json:"digest"`
}

var (
	errNoFile  = errors.New("the service was started without a configuration file: restart it with serve --config FILE")
	errChanged = errors.New("the file changed during the reload: reload again")
)

// Check says what a reload would do.
func (r *Reloader) Check(ctx context.Context) gateway.Reload {
	report, _ := r.check(ctx, r.Processes.Living())
	return report
}

// Reload checks every process's file and, if nothing is wrong, has each put its file in force.
func (r *Reloader) Reload(ctx context.Context) gateway.Reload {
	processes := r.Processes.Living()
	report, digest := r.check(ctx, processes)
	if !report.Sound() {
		return report
	}
	ctx = context.WithoutCancel(ctx) // a caller who leaves must not leave the processes at odds
	report.Applied = true
	for i, id := range processes {
		report.Processes[i] = r.ask(ctx, id, report.Processes[i].Name, request{Apply: digest}).ProcessReload
	}
	return report
}

// check also returns the digest of the first sound file, with which the others must agree.
func (r *Reloader) check(ctx context.Context, processes []string) (report gateway.Reload, digest string) {
	var first answer
	for _, id := range processes {
		got := r.ask(ctx, id, "process "+id, request{})
		switch {
		case len(got.Mistakes) > 0:
		case first.Digest == "":
			first = got
		case got.Digest != first.Digest:
			got.Mistakes = []string{fmt.Sprintf("%s differs from the file of %s in its feeds, alert settings, paging or capacity: give both the same", got.File, first.Name)}
		}
		report.Processes = append(report.Processes, got.ProcessReload)
	}
	return report, first.Digest
}

// ask gives the answer a name if the process gives none.
func (r *Reloader) ask(ctx context.Context, id, name string, q request) (got answer) {
	if err := r.Processes.Ask(ctx, id, q, &got); err != nil {
		got.Name, got.Mistakes = name, []string{err.Error()}
	}
	return got
}

// Run answers for this process until the context ends.
func (r *Reloader) Run(ctx context.Context) error {
	return r.Processes.Answer(ctx, func(ctx context.Context, data []byte) (any, error) {
		var q request
		if err := json.Unmarshal(data, &q); err != nil {
			return nil, err
		}
		got, err := r.read(ctx, q)
		if err != nil {
			got.Changed, got.Restart, got.Mistakes = nil, nil, slices.Collect(strings.SplitSeq(err.Error(), "\n"))
		}
		return got, nil
	})
}

func (r *Reloader) read(ctx context.Context, q request) (got answer, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	running := r.Running()
	got.Name, got.File = r.Name, running.Path
	if running.Path == "" {
		return got, errNoFile
	}
	file, err := config.Load(running.Path)
	if err != nil {
		return got, err
	}
	next := running.Reloaded(file)
	got.Changed, got.Restart = config.Differences(running, next), config.Differences(next, file)
	got.Digest, err = file.Digest()
	switch {
	case err != nil || q.Apply == "":
		return got, err
	case q.Apply != got.Digest:
		return got, errChanged
	}
	return got, r.Apply(ctx, next)
}
