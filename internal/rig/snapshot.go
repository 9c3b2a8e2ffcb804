package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/diag/uds"
	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

const firstPause, longestPause = 20 * time.Millisecond, 250 * time.Millisecond

// poll takes snapshots until one has begun a timeout after the last script, or the caller has seen enough.
func (p *performance) poll(ctx context.Context, timeout time.Duration) error {
	deadline := p.tap.Now()
	if timeout > 0 && p.plan != nil {
		deadline = p.plan.Quiet + timeout
	}
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		last := p.tap.Now() >= deadline
		next, err := p.snapshot(ctx)
		// Some ECUs do not answer, or refuse, while they write.
		busy := errors.Is(err, uds.ErrSilent) || uds.IsNegative(err, uds.NRCConditionsNotCorrect, uds.NRCBusyRepeatRequest)
		switch {
		case next == trial.CallOff:
			return errCalledOff
		case last || next == trial.StopReading || err != nil && !busy:
			return err
		}
		if err := p.tap.wait(ctx, min(p.tap.Now()+pause, deadline)); err != nil {
			return err
		}
	}
}

// snapshot reads the record store and the log. It shows the caller each slot that is new, and then the whole.
func (p *performance) snapshot(ctx context.Context) (trial.Next, error) {
	earlier := p.recording.Snapshots
	p.recording.Snapshots = append(earlier, trial.Snapshot{Began: p.now()})
	snapshot, dids, news := &p.recording.Snapshots[len(earlier)], slices.Concat(p.Layout.DIDs, p.LogDIDs), false
	for i, did := range dids {
		slots, layout := &snapshot.Slots, p.Layout
		if i >= len(p.Layout.DIDs) {
			slots, layout = &snapshot.Log, nil
		}
		slot, err := p.readSlot(ctx, did, layout)
		snapshot.Ended = p.now()
		if err != nil {
			return trial.KeepReading, err
		}
		*slots, snapshot.Whole = append(*slots, slot), i == len(dids)-1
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
		if next := p.until(p.recording); next != trial.KeepReading {
			return next, nil
		}
	}
	return trial.KeepReading, nil
}

// readSlot reads a record of a layout or, without one, a part of the DSSAD's log.
func (r *Rig) readSlot(ctx context.Context, did uint16, layout *edr.Layout) (trial.Slot, error) {
	data, err := r.read(ctx, did)
	slot, what, emptyCodes := trial.Slot{DID: did, Data: data}, "record", r.ECU.EmptySlotNRCs
	if layout == nil {
		what, emptyCodes = "the DSSAD's log", []uint8{uds.NRCRequestOutOfRange}
	}
	switch refusal, refused := errors.AsType[*uds.NegativeError](err); {
	case refused && refusal.Service == uds.ServiceReadData && slices.Contains(emptyCodes, refusal.Code):
		slot.Empty = fmt.Sprintf("NRC 0x%02X", refusal.Code)
	case err != nil:
		return slot, fmt.Errorf("reading %s %04X: %w", what, did, err)
	case layout != nil:
		slot.Empty = layout.Empty(data)
	}
	return slot, nil
}

// read gets a DID's data. An ECU does not refuse a functional request for an unknown DID, so silence
// from one that is otherwise awake stands for that refusal.
func (r *Rig) read(ctx context.Context, did uint16) ([]byte, error) {
	data, err := r.client.Read(ctx, did)
	if r.Diagnostics.Functional && errors.Is(err, uds.ErrSilent) {
		if _, err := r.client.Request(ctx, []byte{uds.ServiceTesterPresent, 0}); err != nil {
			return nil, err
		}
		return nil, &uds.NegativeError{Service: uds.ServiceReadData, Code: uds.NRCRequestOutOfRange}
	}
	return data, err
}
