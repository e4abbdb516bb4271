package gateway

import (
	"context"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/dashboards/access"
	"github.com/wardcast/wardcast/store"
)

// People makes, lists and ends tokens and sign-ins.
type People struct {
	audit *Audit
	guard guard
}

type guard interface {
	OIDC() bool
	Tokens(context.Context) ([]access.Token, error)
	ProviderSessions(context.Context) ([]access.Token, error)
	Issue(context.Context, access.Principal, time.Duration) (string, access.Token, error)
	Revoke(ctx context.Context, idOrName string) (int, error)
}

// maxHolder is the most characters in the name of a token's holder.
const maxHolder = 200

// Tokens lists the tokens in force, oldest first.
func (p *People) Tokens(ctx context.Context) ([]access.Token, error) {
	if err := p.audit.Need(ctx, access.Administer); err != nil {
		return nil, err
	}
	return p.guard.Tokens(ctx)
}

// Sessions lists the sign-ins through the OpenID provider that are in force, oldest first.
func (p *People) Sessions(ctx context.Context) ([]access.Token, error) {
	if err := p.audit.Need(ctx, access.Administer); err != nil {
		return nil, err
	}
	return p.guard.ProviderSessions(ctx)
}

// Issue makes a token that lasts for a length of time such as "90d", or if that is empty until it is revoked.
func (p *People) Issue(ctx context.Context, holder access.Principal, lasts string) (secret string, token access.Token, err error) {
	if err := p.audit.Need(ctx, access.Administer); err != nil {
		return "", token, err
	}
	life, err := tokenLife(lasts)
	if err != nil {
		return "", token, err
	}
	if name := holder.Name; name == "" || utf8.RuneCountInString(name) > maxHolder || strings.ContainsFunc(name, unicode.IsControl) {
		return "", token, invalid("a token needs a name, on one line of up to %d characters", maxHolder)
	}
	if err := holder.Check(); err != nil {
		return "", token, invalid("%w", err)
	}
	secret, token, err = p.guard.Issue(ctx, holder, life)
	detail := strings.Join(append([]string{token.ID, holder.Name, string(holder.Role)}, holder.Wards...), " ")
	return secret, token, p.audit.changed(ctx, store.Access{Action: "create token", Detail: detail}, err)
}

func tokenLife(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	life, err := clinical.ParseSpan(text)
	if err != nil {
		return 0, invalid("for: %w", err)
	}
	if life == 0 {
		return 0, invalid("for: a token must last some time")
	}
	return life.Duration(), nil
}

// Revoke ends the token with an ID, or every token and session under a name.
func (p *People) Revoke(ctx context.Context, idOrName string) error {
	if err := p.audit.Need(ctx, access.Administer); err != nil {
		return err
	}
	ended, err := p.guard.Revoke(ctx, idOrName)
	if ended == 0 && err == nil { // not repeated or audited: it may be a secret, pasted by mistake
		return Refuse(http.StatusNotFound, "no token or session has that id or name")
	}
	return p.audit.changed(ctx, store.Access{Action: "revoke token", Detail: idOrName}, err)
}
