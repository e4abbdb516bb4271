package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/store"
)

// Audit checks rights, and records who viewed or changed what.
type Audit struct {
	log      auditLog
	progress progress
	views    recentViews
	store    interface {
		Audit(context.Context, store.AuditFilter) ([]store.Access, string, error)
	}
}

type auditLog interface {
	Audit(context.Context, store.Access) error
}

// Need returns an error, and notes the attempt, unless the principal has the right.
func (a *Audit) Need(ctx context.Context, right access.Right) error {
	who := access.From(ctx)
	if who.Can(right) {
		return nil
	}
	return a.forbid(ctx, store.Access{Action: string(right)}, "the role %s may not %s", who.Role, right)
}

// needWard is Need for the patients of one ward.
func (a *Audit) needWard(ctx context.Context, entry store.Access) error {
	if access.From(ctx).Sees(entry.Ward) {
		return nil
	}
	return a.forbid(ctx, entry, "that is outside your wards")
}

func (a *Audit) forbid(ctx context.Context, entry store.Access, format string, args ...any) error {
	entry.Status = http.StatusForbidden
	a.viewed(ctx, entry)
	return Refuse(entry.Status, format, args...)
}

// Note adds to the audit trail something that the principal did, and its HTTP status.
func (a *Audit) Note(ctx context.Context, action, detail string, status int) {
	a.write(ctx, store.Access{Action: action, Detail: detail, Status: status})
}

// changed records an attempted change, and returns its outcome.
func (a *Audit) changed(ctx context.Context, entry store.Access, outcome error) error {
	entry.Status = Status(outcome)
	a.write(ctx, entry)
	return outcome
}

// viewed records a view, unless the same person had the same view just now, as a live page does.
func (a *Audit) viewed(ctx context.Context, entry store.Access) {
	if entry.Status == 0 {
		entry.Status = http.StatusOK
	}
	entry.Who = access.From(ctx).Name
	if !a.views.add(entry) {
		return
	}
	if !a.write(ctx, entry) {
		a.views.remove(entry)
	}
}

// write reports whether an entry is durable. A failure is logged and refuses
// nothing: a full disk must not hide patients from their clinicians.
func (a *Audit) write(ctx context.Context, entry store.Access) bool {
	who := access.From(ctx)
	entry.Time, entry.Who, entry.Role = time.Now().UTC(), who.Name, string(who.Role)
	for _, text := range []*string{&entry.Patient, &entry.Stay, &entry.Ward, &entry.Detail} {
		*text = strings.ToValidUTF8((*text)[:min(len(*text), clinical.MaxText)], "")
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	err := a.log.Audit(ctx, entry)
	if err != nil {
		slog.Error("cannot write the audit trail", "who", entry.Who, "action", entry.Action, "error", err)
	}
	return err == nil
}

// List returns who viewed or changed what.
func (a *Audit) List(ctx context.Context, f store.AuditFilter) (found []store.Access, next string, err error) {
	if err := a.viewAsAdmin(ctx, store.Access{Action: "view audit", Patient: f.Patient, Stay: f.Stay}); err != nil {
		return nil, "", err
	}
	return a.store.Audit(ctx, f)
}

// viewAsAdmin checks and records an administrator's view of the store, and lets the store catch up.
func (a *Audit) viewAsAdmin(ctx context.Context, entry store.Access) error {
	if err := a.Need(ctx, access.Administer); err != nil {
		return err
	}
	a.progress.catchUp(ctx)
	a.viewed(ctx, entry)
	return nil
}

// viewPeriod is how long one entry of the audit trail stands for repeats of a view.
const viewPeriod = 5 * time.Minute

// recentViews is the set of views recorded in the current period.
type recentViews struct {
	mu    sync.Mutex
	since time.Time
	seen  map[store.Access]bool
}

func (r *recentViews) add(view store.Access) (fresh bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.since) >= viewPeriod {
		r.since, r.seen = time.Now(), map[store.Access]bool{}
	}
	fresh, r.seen[view] = !r.seen[view], true
	return fresh
}

func (r *recentViews) remove(view store.Access) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.seen, view)
}
