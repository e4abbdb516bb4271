package stream

import (
	"context"
	"errors"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// Bucket is a small key-value store that all processes share. Keys are letters, digits and dots.
type Bucket struct {
	shared jetstream.KeyValue
	prefix string
}

// Bucket returns the bucket of the given name.
func (s *Stream) Bucket(name string) Bucket { return s.broker.bucket(name) }

func (b *broker) bucket(name string) Bucket { return Bucket{b.shared, "bucket." + name + "."} }

// Get returns a key's value, or nil if it has none.
func (b Bucket) Get(ctx context.Context, key string) ([]byte, error) {
	entry, err := b.shared.Get(ctx, b.prefix+key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, busy(err)
	}
	return entry.Value(), nil
}

// Put sets a key's value.
func (b Bucket) Put(ctx context.Context, key string, value []byte) error {
	_, err := b.shared.Put(ctx, b.prefix+key, value)
	return busy(err)
}

// Delete removes a key.
func (b Bucket) Delete(ctx context.Context, key string) error {
	return busy(b.shared.Delete(ctx, b.prefix+key))
}

// Take removes a key, and reports whether this call, of all that were made, was the one to do so.
func (b Bucket) Take(ctx context.Context, key string) (bool, error) {
	entry, err := b.shared.Get(ctx, b.prefix+key)
	if err == nil {
		err = b.shared.Delete(ctx, b.prefix+key, jetstream.LastRevision(entry.Revision()))
	}
	if errors.Is(err, jetstream.ErrKeyNotFound) || errors.Is(err, jetstream.ErrKeyExists) {
		return false, nil
	}
	return err == nil, busy(err)
}

// Keys lists the keys.
func (b Bucket) Keys(ctx context.Context) ([]string, error) {
	lister, err := b.shared.ListKeysFiltered(ctx, b.prefix+">")
	if err != nil {
		return nil, busy(err)
	}
	var keys []string
	for key := range lister.Keys() {
		keys = append(keys, strings.TrimPrefix(key, b.prefix))
	}
	return keys, ctx.Err()
}
