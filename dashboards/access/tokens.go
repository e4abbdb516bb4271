package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Bucket is a small key-value store that all processes of a service share.
type Bucket interface {
	// Get returns nil, and no error, for an absent key.
	Get(ctx context.Context, key string) ([]byte, error)
	Put(ctx context.Context, key string, value []byte) error
	Delete(ctx context.Context, key string) error
	// Take deletes a key, and reports whether this call, of all that were made, was the one to do so.
	Take(ctx context.Context, key string) (bool, error)
	Keys(ctx context.Context) ([]string, error)
}

// ErrUnknown is the one answer to a secret that is wrong, expired or revoked.
var ErrUnknown = errors.New("the token is wrong, expired or revoked")

// Token describes an issued token. Its secret is not kept.
type Token struct {
	ID string `json:"id"`
	Principal
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires,omitzero"`
}

// kind says where a secret is honoured, so that none can stand in for another.
type kind string

const (
	tokenKind   kind = "token."
	sessionKind kind = "session."
	linkKind    kind = "link."
)

// key is where a secret's record is kept. The secrets that we issue hold 128
// random bits, so a fast hash protects them.
func (k kind) key(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return string(k) + hex.EncodeToString(sum[:])
}

// record is what the bucket holds for a secret.
type record struct {
	Version int `json:"version"`
	Token
	// Parent is the key of the token behind a session or a link, which ends with it.
	Parent string `json:"parent,omitempty"`
	// IDToken tells the provider which of its sessions to end at sign-out.
	IDToken string `json:"id_token,omitempty"`
}

const (
	recordVersion = 1
	startedKey    = "started" // present once the first administrator's token was made
	linkLife      = time.Hour
)

var administrator = Principal{Name: "admin", Role: Admin}

func recordOf(p Principal) record { return record{Token: Token{Principal: p}} }

func (r record) expired() bool { return !r.Expires.IsZero() && time.Now().After(r.Expires) }

// Authenticate returns a token's principal, or [ErrUnknown].
func (g *Guard) Authenticate(ctx context.Context, token string) (Principal, error) {
	return g.holder(ctx, tokenKind.key(token))
}

// Issue makes a token for p that lasts for life, or until it is revoked if life
// is zero. The secret cannot be had again.
func (g *Guard) Issue(ctx context.Context, p Principal, life time.Duration) (secret string, token Token, err error) {
	if err := p.Check(); err != nil {
		return "", Token{}, err
	}
	return g.mint(ctx, tokenKind, recordOf(p), life)
}

// Tokens lists the tokens in force, oldest first.
func (g *Guard) Tokens(ctx context.Context) ([]Token, error) {
	return g.list(ctx, tokenKind, func(record) bool { return true })
}

// ProviderSessions lists the sign-ins through the OpenID provider that are in force, oldest first.
func (g *Guard) ProviderSessions(ctx context.Context) ([]Token, error) {
	return g.list(ctx, sessionKind, func(r record) bool { return r.IDToken != "" })
}

func (g *Guard) list(ctx context.Context, k kind, wanted func(record) bool) ([]Token, error) {
	records, err := g.records(ctx)
	tokens := []Token{}
	for key, r := range records {
		if strings.HasPrefix(key, string(k)) && wanted(r) {
			tokens = append(tokens, r.Token)
		}
	}
	slices.SortFunc(tokens, func(a, b Token) int { return a.Created.Compare(b.Created) })
	return tokens, err
}

// Revoke ends the token with an ID, or every token and session under a name,
// and returns how many it ended.
func (g *Guard) Revoke(ctx context.Context, idOrName string) (int, error) {
	records, err := g.records(ctx)
	ended := 0
	for key, r := range records {
		if r.ID == idOrName || r.Name == idOrName {
			if err := g.bucket.Delete(ctx, key); err != nil {
				return ended, err
			}
			ended++
		}
	}
	return ended, err
}

// FirstToken makes an administrator's token the first time that a service
// starts without one. At any other start it returns "".
func (g *Guard) FirstToken(ctx context.Context) (string, error) {
	if g.adminKey != "" {
		return "", nil
	}
	if started, err := g.bucket.Get(ctx, startedKey); started != nil || err != nil {
		return "", err
	}
	secret, _, err := g.Issue(ctx, administrator, 0)
	if err != nil {
		return "", err
	}
	return secret, g.bucket.Put(ctx, startedKey, []byte("1"))
}

// SignInLink returns a link under the service's URL that signs one browser in as the
// administrator, within an hour. It holds no token, so that logs and browser histories keep
// nothing of lasting use. The link and its session end with the given token, if there is one.
func (g *Guard) SignInLink(ctx context.Context, base, token string) (string, error) {
	link := recordOf(administrator)
	if token != "" {
		link.Parent = tokenKind.key(token)
	}
	code, _, err := g.mint(ctx, linkKind, link, linkLife)
	return base + linkPath + "?code=" + code, err
}

// redeem uses up a link, and returns the session that it opens.
func (g *Guard) redeem(ctx context.Context, code string) (record, error) {
	key := linkKind.key(code)
	if _, err := g.holder(ctx, key); err != nil {
		return record{}, err
	}
	link, err := g.read(ctx, key)
	if err != nil {
		return record{}, err
	}
	if taken, err := g.bucket.Take(ctx, key); !taken {
		return record{}, cmp.Or(err, ErrUnknown)
	}
	return link, nil
}

// mint makes a secret for a record, whose ID and times it sets.
func (g *Guard) mint(ctx context.Context, k kind, r record, life time.Duration) (string, Token, error) {
	secret := "wc_" + rand.Text()
	key := k.key(secret)
	r.Version, r.Token = recordVersion, Token{ID: key[len(k):][:12], Principal: r.Principal, Created: time.Now().UTC()}
	if life != 0 {
		r.Expires = r.Created.Add(life)
	}
	value, err := json.Marshal(r)
	if err != nil {
		return "", Token{}, err
	}
	return secret, r.Token, g.bucket.Put(ctx, key, value)
}

// holder returns the principal of the secret whose key this is.
func (g *Guard) holder(ctx context.Context, key string) (Principal, error) {
	if key == g.adminKey { // hashes are compared, so timing tells nothing of the token
		return administrator, nil
	}
	r, err := g.read(ctx, key)
	switch {
	case err != nil:
		return Principal{}, err
	case r.expired():
		return Principal{}, ErrUnknown
	case r.Parent != "":
		return g.holder(ctx, r.Parent)
	}
	return r.Principal, nil
}

func (g *Guard) read(ctx context.Context, key string) (r record, err error) {
	value, err := g.bucket.Get(ctx, key)
	if err != nil {
		return r, err
	}
	if value == nil {
		return r, ErrUnknown
	}
	if err = json.Unmarshal(value, &r); err == nil && r.Version != recordVersion {
		err = fmt.Errorf("a token is stored in format %d, which needs a later release", r.Version)
	}
	return r, err
}

// records returns the records in force by key, and deletes the expired ones.
func (g *Guard) records(ctx context.Context) (map[string]record, error) {
	keys, err := g.bucket.Keys(ctx)
	if err != nil {
		return nil, err
	}
	records := map[string]record{}
	for _, key := range keys {
		if key == startedKey {
			continue
		}
		r, err := g.read(ctx, key)
		if err == nil && r.expired() {
			err = g.bucket.Delete(ctx, key)
		} else if err == nil {
			records[key] = r
		}
		if err != nil && !errors.Is(err, ErrUnknown) {
			return nil, err
		}
	}
	return records, nil
}
