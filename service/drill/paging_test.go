//go:build unix

package drill

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/wardcast/wardcast/alerts"
	"github.com/wardcast/wardcast/alerts/deliver/delivertest"
)

const (
	frailHook                 = "/frail"
	frailMailbox, wellMailbox = "frail@example.org", "well@example.org"
	// frailWard begins the name of each ward that has a test page for the recipients.
	frailWard = "frail-"
)

// recipients are a cluster's channels besides its pager, which faults may break.
type recipients struct {
	web    *delivertest.Web
	mail   *delivertest.Mail
	config string // the path of a file that names them
}

func newRecipients(t *testing.T) *recipients {
	r := &recipients{delivertest.NewWeb(t), delivertest.NewMail(t, nil), filepath.Join(t.TempDir(), "wardcast.yaml")}
	must(0, os.WriteFile(r.config, fmt.Appendf(nil, `channels:
  hook: {webhook: {url: %q}}
  mail: {email: {server: %q, tls: none, from: wardcast@example.org, to: [%s, %s]}}
`, r.web.URL+frailHook, r.mail.Address, frailMailbox, wellMailbox), 0o600))
	return r
}

var pagingFaults = []fault{
	{"a webhook and a mailbox refuse, and a process is killed", func(d *drill, which int) func() {
		d.recipients.web.Answer(frailHook, http.StatusInternalServerError)
		d.recipients.mail.Answer(frailMailbox, 452)
		ward := frailWard + rand.Text()[:6]
		d.eventually("a test page", func(ctx context.Context) error {
			return d.workers[which].client().Post(ctx, "/alerts/test", map[string]any{"ward": ward}, nil)
		})
		d.awaitLetter(wellMailbox, ward)
		d.workers[which].kill()
		return func() {
			d.workers[which].start()
			d.recipients.web.Answer(frailHook, 0)
			d.recipients.mail.Answer(frailMailbox, 0)
			d.awaitLetter(frailMailbox, ward)
			d.eventually("the webhook's notice of "+ward, func(context.Context) error {
				return heard(slices.ContainsFunc(d.recipients.web.Taken(frailHook), func(n alerts.Notice) bool { return n.Ward == ward }))
			})
		}
	}},
	{"load a bad model", func(d *drill, which int) func() {
		d.eventually("a refusal that names the cause", func(ctx context.Context) error {
			err := d.workers[which].client().Do(ctx, http.MethodPut, "/model", "application/json", []byte(`{"format":"wardcast`), nil)
			if err == nil || !strings.Contains(err.Error(), "model") {
				return fmt.Errorf("the answer was %w", err)
			}
			return nil
		})
		return func() {}
	}},
	// The others have the model in memory, and the one that starts mends it from its file.
	{"damage the stored model, and kill a process", func(d *drill, which int) func() {
		d.eventually("damage to the model", d.damageModels)
		d.workers[which].kill()
		return d.workers[which].start
	}},
}

func heard(yes bool) error {
	if !yes {
		return errors.New("not heard")
	}
	return nil
}

func (d *drill) awaitLetter(mailbox, ward string) {
	d.eventually(mailbox+"'s letter about "+ward, func(context.Context) error {
		return heard(slices.ContainsFunc(d.recipients.mail.Taken(mailbox), func(letter string) bool { return strings.Contains(letter, ward) }))
	})
}

func (d *drill) damageModels(ctx context.Context) error {
	command := d.workers[0].command
	conn, err := nats.Connect(command[slices.Index(command, "--nats")+1])
	if err != nil {
		return err
	}
	defer conn.Close()
	var model struct{ ID string }
	if err := d.workers[0].client().Get(ctx, "/model", &model); err != nil {
		return err
	}
	objects, err := must(jetstream.New(conn)).ObjectStore(context.WithoutCancel(ctx), "wardcast")
	if err == nil {
		_, err = objects.GetInfo(context.WithoutCancel(ctx), "model/"+model.ID)
	}
	if err == nil {
		_, err = objects.PutString(context.WithoutCancel(ctx), "model/"+model.ID, "damaged")
	}
	return err
}
