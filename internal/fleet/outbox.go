package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"edrbench/internal/trial"
)

const resultSuffix = ".json.gz"

// outbox is the folder in which a worker keeps a result until the server has it.
type outbox struct {
	packer
	dir  string
	lock *flock.Flock
}

func openOutbox(dir string) (*outbox, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	o := &outbox{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if locked, err := o.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, refuse("a worker with this name already uses %s", dir)
	}
	return o, nil
}

// send returns when the server has the delivery. If ctx ends first, the delivery stays for sendKept.
func (o *outbox) send(ctx context.Context, l *link, delivery trial.Delivery) error {
	packed, err := o.pack(delivery)
	if err != nil {
		// JSON has no infinity. As in the store, a verdict outlasts its evidence.
		l.warn("some of a trial's evidence could not be kept", err)
		for _, run := range delivery.Runs {
			run.Evidence = trial.Evidence{Record: run.Evidence.Record}
		}
		packed, err = o.pack(delivery)
	}
	if err != nil {
		return err
	}
	id := fmt.Sprintf("%s-%09d", delivery.Worker, delivery.Number)
	// With a full disk, the result is still sent.
	if err := renameio.WriteFile(filepath.Join(o.dir, id+resultSuffix), packed, 0o640, renameio.WithTempDir(o.dir)); err != nil {
		l.warn("a result cannot be kept on disk", err)
	}
	return o.sendAndRemove(ctx, l, id, packed)
}

// sendKept sends what an earlier process or campaign left.
func (o *outbox) sendKept(ctx context.Context, l *link) error {
	files, err := os.ReadDir(o.dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		path := filepath.Join(o.dir, file.Name())
		if strings.HasPrefix(file.Name(), ".") {
			// A kill left this one half written.
			err = os.Remove(path)
		} else if id, isResult := strings.CutSuffix(file.Name(), resultSuffix); isResult {
			var packed []byte
			if packed, err = os.ReadFile(path); err == nil {
				l.log.Info("sending a result that was kept")
				err = o.sendAndRemove(ctx, l, id, packed)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *outbox) sendAndRemove(ctx context.Context, l *link, id string, packed []byte) error {
	for {
		err := l.call(ctx, transferTimeout, func(ctx context.Context) error { return l.sendResult(ctx, id, packed) })
		if err == nil {
			break
		}
		l.complain("a result cannot be delivered yet, and is kept", err)
		if !sleep(ctx, retryPause) {
			return ctx.Err()
		}
	}
	if err := os.Remove(filepath.Join(o.dir, id+resultSuffix)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
