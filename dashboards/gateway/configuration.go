package gateway

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/store"
)

// Configuration has the running service read its configuration again.
type Configuration struct {
	audit    *Audit
	reloader reloader
}

type reloader interface {
	Check(context.Context) Reload
	Reload(context.Context) Reload
}

// Reload says what a reload did in each process, or would do.
type Reload struct {
	Applied   bool            `json:"applied" doc:"False if the files were only checked"`
	Processes []ProcessReload `json:"processes"`
}

// ProcessReload is one process's part of a Reload.
type ProcessReload struct {
	Name     string   `json:"name"`
	File     string   `json:"file,omitempty"`
	Mistakes []string `json:"mistakes,omitempty" doc:"Those in the file are FILE:LINE: CAUSE"`
	Changed  []string `json:"changed,omitempty" doc:"The keys that a reload changes"`
	Restart  []string `json:"restart,omitempty" doc:"The keys that have changed, and wait for a restart"`
}

// Sound reports whether no process has found a mistake.
func (r Reload) Sound() bool {
	return !slices.ContainsFunc(r.Processes, func(p ProcessReload) bool { return len(p.Mistakes) > 0 })
}

// String has a line for each mistake, or else for each process that took the reload.
func (r Reload) String() string {
	var lines []string
	for _, p := range r.Processes {
		for _, mistake := range p.Mistakes {
			lines = append(lines, p.Name+": "+mistake)
		}
		if r.Applied && len(p.Mistakes) == 0 {
			lines = append(lines, p.Name+": "+p.outcome())
		}
	}
	return strings.Join(lines, "\n")
}

func (p ProcessReload) outcome() string {
	text := "no change"
	if len(p.Changed) > 0 {
		text = "now in force: " + strings.Join(p.Changed, ", ")
	}
	if len(p.Restart) > 0 {
		text += "; not in force until a restart: " + strings.Join(p.Restart, ", ")
	}
	return text
}

// Check says what a reload would do, and changes nothing.
func (c *Configuration) Check(ctx context.Context) (Reload, error) {
	if err := c.audit.Need(ctx, access.Administer); err != nil {
		return Reload{}, err
	}
	return c.reloader.Check(ctx), nil
}

// Reload puts the configuration files in force. If it is refused, or fails in some process, the report comes with the error.
func (c *Configuration) Reload(ctx context.Context) (done Reload, err error) {
	if err := c.audit.Need(ctx, access.Administer); err != nil {
		return done, err
	}
	done = c.reloader.Reload(ctx)
	detail := done.String()
	switch {
	case !done.Applied:
		err = invalid("nothing was changed:\n%s", done)
		detail = "refused" // a mistake may quote the file
	case !done.Sound():
		err = Refuse(http.StatusInternalServerError, "the reload is not complete, so reload again:\n%s", done)
	}
	return done, c.audit.changed(ctx, store.Access{Action: "reload configuration", Detail: detail}, err)
}
