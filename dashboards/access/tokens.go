package access

import (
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
	// Parent is the key of the token that opened a session, which ends with it.
	Parent string `json:"parent,omitempty"`
}

const (
	recordVersion = 1
	startedKey    = "started" // present once the first administrator's token was made
	linkLife      = time.Hour
)

var administrator = Principal{Name: "admin", Role: Admin}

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
	return g.mint(ctx, tokenKind, p, life, "")
}

// Tokens lists the tokens in force, oldest first.
func (g *Guard) Tokens(ctx context.Context) ([]Token, error) {
	records, err := g.records(ctx)
	tokens := []Token{}
	for key, r := range records {
		if strings.HasPrefix(key, string(tokenKind)) {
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

// SignInLink returns a link under the service's URL that signs a browser in as
// the administrator. It works for an hour and holds no token, so that logs and
// browser histories keep nothing of lasting use.
func (g *Guard) SignInLink(ctx context.Context, base string) (string, error) {
	code, _, err := g.mint(ctx, linkKind, administrator, linkLife, "")
	return base + linkPath + "?code=" + code, err
}

func (g *Guard) mint(ctx context.Context, k kind, p Principal, life time.Duration, parent string) (string, Token, error) {
	secret := "wc_" + rand.Text()
	key := k.key(secret)
	token := Token{ID: key[len(k):][:12], Principal: p, Created: time.Now().UTC()}
	if life != 0 {
		token.Expires = token.Created.Add(life)
	}
	value, err := json.Marshal(record{recordVersion, token, parent})
	if err != nil {
		return "", Token{}, err
	}
	return secret, token, g.bucket.Put(ctx, key, value)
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
