package web

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	cacheEntries = 16
	// While a campaign runs, a view is kept for restFactor times as long as it took, and minRest at least.
	restFactor = 10
	minRest    = 2 * time.Second
)

// turnstile admits one caller at a time.
type turnstile chan struct{}

func (t turnstile) do(ctx context.Context, body func() error) error {
	select {
	case t <- struct{}{}:
		defer func() { <-t }()
		return body()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// cache keeps views of campaigns that are costly to compute.
type cache[K comparable, V any] struct {
	heavy   turnstile
	entries *lru.Cache[K, cached[V]]
}

type cached[V any] struct {
	value     V
	revision  int
	restUntil time.Time
}

func newCache[K comparable, V any](heavy turnstile) *cache[K, V] {
	entries, _ := lru.New[K, cached[V]](cacheEntries) // it fails only for a size below 1
	return &cache[K, V]{heavy: heavy, entries: entries}
}

// get returns the view as of the revision or, if the campaign is running, perhaps a recent one.
func (c *cache[K, V]) get(ctx context.Context, key K, revision int, running bool, compute func() (V, error)) (cached[V], error) {
	var entry cached[V]
	found := func() bool {
		var ok bool
		entry, ok = c.entries.Get(key)
		return ok && (entry.revision >= revision || running && time.Now().Before(entry.restUntil))
	}
	if found() {
		return entry, nil
	}
	err := c.heavy.do(ctx, func() error {
		if found() {
			return nil
		}
		began := time.Now()
		value, err := compute()
		if err != nil {
			return err
		}
		entry = cached[V]{value, revision, time.Now().Add(max(minRest, restFactor*time.Since(began)))}
		c.entries.Add(key, entry)
		return nil
	})
	return entry, err
}
