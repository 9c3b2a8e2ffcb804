package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// holder begins each entry of the roster. Its fields must never change, so that any two versions can refuse each other.
type holder struct {
	// Owner stays the same when a process is restarted with the same data folder.
	Owner   string
	Version string
}

func newHolder(dir, version string) holder {
	host, _ := os.Hostname()
	absolute, _ := filepath.Abs(dir)
	return holder{Owner: digest(host, absolute), Version: version}
}

// errTaken says that another process keeps an entry alive.
var errTaken = errors.New("another process has this place in the fleet")

// place is an entry of the roster that one process at a time may keep.
type place struct {
	key, owner string
	revision   uint64
	// takenSince is zero unless the last renewal found another owner.
	takenSince time.Time
}

func (p *place) renew(ctx context.Context, roster jetstream.KeyValue, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	revision, err := roster.Update(ctx, p.key, text, p.revision)
	if errors.Is(err, jetstream.ErrKeyExists) {
		revision, err = p.retake(ctx, roster, text)
	}
	if err == nil {
		p.revision, p.takenSince = revision, time.Time{}
	}
	return err
}

// retake writes an entry that has expired, or that an earlier process with this owner left.
func (p *place) retake(ctx context.Context, roster jetstream.KeyValue, text []byte) (revision uint64, _ error) {
	entry, err := roster.Get(ctx, p.key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return roster.Create(ctx, p.key, text)
	} else if err != nil {
		return 0, err
	}
	if other := new(holder); json.Unmarshal(entry.Value(), other) == nil && other.Owner == p.owner {
		return roster.Update(ctx, p.key, text, entry.Revision())
	}
	if p.takenSince.IsZero() {
		p.takenSince = time.Now()
	}
	return 0, errTaken
}

// contested reports whether another owner has outlasted its lease, and so is alive.
func (p *place) contested(lease time.Duration) bool {
	return !p.takenSince.IsZero() && time.Since(p.takenSince) > lease+lease/2
}

// leave frees the place at once. If that fails, the entry expires.
func (p *place) leave(l *link, roster jetstream.KeyValue) {
	if p.revision != 0 {
		_ = l.call(context.Background(), time.Second, func(ctx context.Context) error {
			return roster.Delete(ctx, p.key, jetstream.LastRevision(p.revision))
		})
	}
}

func readEntry(ctx context.Context, roster jetstream.KeyValue, key string, decode func([]byte, any) error, into any) error {
	entry, err := roster.Get(ctx, key)
	if err != nil {
		return err
	}
	return decode(entry.Value(), into)
}
