package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/diag/uds"
	"edrbench/internal/trial"
)

const firstPause, longestPause = 20 * time.Millisecond, 250 * time.Millisecond

// read carries out a read action. Its steps of readout.before may be a reset, so they wait until the record is written.
func (p *performance) read(ctx context.Context, timeout time.Duration) error {
	reveal := len(p.Readout.Before) > 0 && (p.plan != nil || !p.willPlay)
	if reveal {
		written := p.quietUntil
		if p.plan != nil {
			written = p.plan.Quiet + p.WriteTimeout()
		}
		if err := p.tap.wait(ctx, written); err != nil {
			return err
		}
	}
	return p.poll(ctx, timeout, reveal)
}

// revealRecords runs the steps of readout.before.
func (r *Rig) revealRecords(ctx context.Context) error {
	if err := r.client.Run(ctx, r.Readout.Before); err != nil {
		return fmt.Errorf("readout.before: %w", blameCommand(err))
	}
	r.unread = false
	return nil
}

// poll takes snapshots until one has begun a timeout after the last script, or the caller has seen enough.
// With reveal, readout.before runs before each.
func (p *performance) poll(ctx context.Context, timeout time.Duration, reveal bool) error {
	deadline := p.tap.Now()
	if timeout > 0 && p.plan != nil {
		deadline = p.plan.Quiet + timeout
	}
	// An ECU that says that it is at work gets more time.
	extended := max(deadline, p.tap.Now()) + p.WriteTimeout()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began, next := p.tap.Now(), trial.KeepReading
		var err error
		if reveal {
			// A reset at every pause could keep a slow ECU from ever finishing.
			err, pause = p.revealRecords(ctx), p.WriteTimeout()
		}
		if err == nil {
			next, err = p.snapshot(ctx, timeout > 0)
		}
		limit := deadline
		if uds.IsNegative(err, uds.NRCBusyRepeatRequest, uds.NRCConditionsNotCorrect, uds.NRCRequestSequenceError) {
			limit = extended
		}
		switch {
		case next == trial.CallOff:
			return errCalledOff
		case began >= limit || next == trial.StopReading || err != nil && !meansNotYet(err):
			return err
		}
		if err := p.tap.wait(ctx, min(p.tap.Now()+pause, limit)); err != nil {
			return err
		}
	}
}

// meansNotYet reports whether an error may come from an ECU that is still writing.
func meansNotYet(err error) bool {
	return errors.Is(err, uds.ErrSilent) || uds.IsRefusal(err) && !errors.Is(err, uds.ErrKeyRefused) ||
		FaultOf(err).Reason == trial.ReasonReadoutCommand
}

// snapshot reads the record store and the log. It shows the caller each slot that is new, and then the whole.
// Only while polling may the caller end it early.
func (p *performance) snapshot(ctx context.Context, polling bool) (trial.Next, error) {
	earlier := p.recording.Snapshots
	p.recording.Snapshots = append(p.recording.Snapshots, trial.Snapshot{Began: p.now()})
	snapshot, records, news := &p.recording.Snapshots[len(earlier)], p.Layout.SlotCount(), false
	total := records + len(p.LogDIDs)
	for i := range total {
		var (
			slot trial.Slot
			err  error
		)
		slots := &snapshot.Slots
		if i < records {
			slot, err = p.readRecord(ctx, i+1)
		} else {
			slots = &snapshot.Log
			slot, err = p.readLog(ctx, p.LogDIDs[i-records])
		}
		snapshot.Ended = p.now()
		if err != nil {
			return trial.KeepReading, err
		}
		*slots, snapshot.Whole = append(*slots, slot), i == total-1
		isNew := slot.Empty == "" && !slices.ContainsFunc(earlier, func(s trial.Snapshot) bool {
			return slices.ContainsFunc(slices.Concat(s.Slots, s.Log), func(seen trial.Slot) bool { return bytes.Equal(seen.Data, slot.Data) })
		})
		news = news || isNew
		if p.until == nil || !isNew && (!news || !snapshot.Whole) {
			continue
		}
		if p.recorder != nil {
			p.recorder.Decode(p.tap.events)
		}
		if next := p.until(p.recording); next == trial.CallOff || next == trial.StopReading && polling {
			return next, nil
		}
	}
	return trial.KeepReading, nil
}
