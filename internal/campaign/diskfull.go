package campaign

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// write runs body under the lock. While the disk is full it waits and runs body again, so that no
// result is lost.
func (l *loop) write(ctx context.Context, body func() error) error {
	err := l.change(body)
	if !errors.Is(err, store.ErrDiskFull) {
		return err
	}
	began := time.Now()
	incident := trial.Incident{Campaign: l.id, Kind: trial.IncidentDiskFull, Detail: err.Error(), Began: began.UTC()}
	l.log.Error("the campaign waits, and goes on when there is room", zap.Error(err))
	var (
		activity State
		problem  *trial.Incident
	)
	l.update(func() { activity, problem = l.live.activity, l.live.problem })
	l.announce(Event{Incident: new(incident)})

	for waits := 0; errors.Is(err, store.ErrDiskFull); waits++ {
		l.update(func() { l.live.activity, l.live.problem = StateWaiting, new(incident) })
		if l.terms.GivesUp(began) {
			return err
		}
		if err := l.idle(ctx, time.After(l.terms.Backoff(waits, began))); err != nil {
			return err
		}
		l.mu.Lock()
		l.live.activity, l.live.problem = activity, problem
		err = body()
		l.mu.Unlock()
	}
	if err != nil {
		return err
	}
	l.log.Info("there is room on the disk again", zap.Duration("after", time.Since(began)))
	l.update(func() { l.live.needsControl = true })
	incident.Ended = time.Now()
	if _, err := l.store.SaveIncident(incident); !errors.Is(err, store.ErrDiskFull) {
		return err
	}
	// The disk has filled up again. The next write waits for it, and records that.
	return nil
}

// writeUnlessFinished is like write, but does nothing if a person has stopped the campaign in the meantime.
func (l *loop) writeUnlessFinished(ctx context.Context, body func() error) error {
	return l.write(ctx, func() error {
		if l.live.Finished() {
			return nil
		}
		return body()
	})
}
