package rig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/can/uds"
	"edrbench/internal/edr"
	"edrbench/internal/stimulus"
	"edrbench/internal/trial"
)

const (
	firstPause, longestPause = 20 * time.Millisecond, 250 * time.Millisecond
	// A control trial waits longer than the write timeout, to learn how slow the ECU is. Later trials
	// then allow a multiple of that: a timeout set too short must not turn into failures.
	controlPatience, writeTimeFactor = 10, 4
	longestWait                      = 90 * time.Second
)

// Slot is one place in the ECU's record store.
type Slot struct {
	DID  uint16
	Data []byte
	// Empty says how the ECU told that there is no record, or is "".
	Empty string
}

// Slots reads the whole record store.
func (r *Rig) Slots(ctx context.Context) ([]Slot, error) {
	if err := r.ready(ctx); err != nil {
		return nil, err
	}
	slots, err := r.readSlots(ctx)
	return slots, r.note(err)
}

func (r *Rig) readSlots(ctx context.Context) ([]Slot, error) {
	var slots []Slot
	for _, did := range r.Judge.Layout.DIDs {
		slot, err := r.readSlot(ctx, did)
		if err != nil {
			return nil, err
		}
		slots = append(slots, slot)
	}
	return slots, nil
}

func (r *Rig) readSlot(ctx context.Context, did uint16) (Slot, error) {
	data, err := r.read(ctx, did)
	if refusal, ok := errors.AsType[*uds.NegativeError](err); ok && refusal.Service == uds.ServiceReadData &&
		slices.Contains(r.ECU.EmptySlotNRCs, refusal.Code) {
		return Slot{DID: did, Empty: fmt.Sprintf("NRC 0x%02X", refusal.Code)}, nil
	}
	if err != nil {
		return Slot{}, fmt.Errorf("reading record %04X: %w", did, err)
	}
	return Slot{DID: did, Data: data, Empty: r.Judge.Layout.Empty(data)}, nil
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

func (r *Rig) writeTimeout() time.Duration {
	return min(max(r.ECU.WriteTimeout, writeTimeFactor*r.slowestWrite), longestWait)
}

// readback is the state of the wait for one trial's record.
type readback struct {
	plan    *stimulus.Plan
	latency time.Duration
	control bool
	// old holds the records from before the trial.
	old []Slot
	// judged is the new records that ruling is about.
	judged [][]byte
	ruling edr.Ruling
}

// readBack polls until a record passes. Any failure rests on a reading of all slots that began after
// the write timeout: a wrong record may be the trivial event's own, or an earlier trial's that came late.
func (r *Rig) readBack(ctx context.Context, state readback, result *trial.Result) error {
	timeout := r.writeTimeout()
	if state.control {
		timeout = max(timeout, min(controlPatience*r.ECU.WriteTimeout, longestWait))
	}
	pulseEnd := state.plan.Origin + time.Duration(len(r.Stimulus.Pulse))*time.Millisecond
	var missingFor time.Duration
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		waited := r.tap.Now() - pulseEnd
		last := waited >= timeout
		err := r.poll(ctx, &state, last, result)
		// Some ECUs do not answer, or refuse, while they write.
		busy := errors.Is(err, uds.ErrSilent) || uds.IsNegative(err, uds.NRCConditionsNotCorrect, uds.NRCBusyRepeatRequest)
		if err != nil && (last || !busy) {
			return err
		}
		if err == nil && (last || state.ruling.Verdict == trial.Pass) {
			break
		}
		missingFor = waited
		if err := r.tap.wait(ctx, min(r.tap.Now()+pause, pulseEnd+timeout)); err != nil {
			return err
		}
	}
	ruling := state.ruling
	result.Verdict, result.Reason, result.Detail = ruling.Verdict, ruling.Reason, ruling.Detail
	result.Evidence.Record, result.Evidence.Checks = ruling.Record, ruling.Checks
	if ruling.Reason == trial.ReasonNoRecord || ruling.Reason == trial.ReasonIncomplete {
		result.Detail += fmt.Sprintf(" (%v after the crash pulse)", timeout)
	}
	if ruling.Reason == trial.ReasonNoRecord && state.control && result.SlotsFull {
		result.Verdict, result.Reason = trial.Error, trial.ReasonStoreFull
		result.Detail += ", and " + r.fullStore(state.old)
	}
	if ruling.Verdict == trial.Pass {
		r.learnWriteTime(missingFor)
	}
	return nil
}

func (r *Rig) learnWriteTime(missingFor time.Duration) {
	before := r.writeTimeout()
	r.slowestWrite = max(r.slowestWrite, missingFor.Round(10*time.Millisecond))
	if after := r.writeTimeout(); after > before {
		r.Log.Info("the ECU writes slowly, so trials now wait longer for a record than ecu.write_timeout",
			zap.Duration("write_time", r.slowestWrite), zap.Duration("timeout", after))
	}
}

// poll reads the slots until one holds a record that passes.
func (r *Rig) poll(ctx context.Context, state *readback, last bool, result *trial.Result) error {
	var fresh [][]byte
	for _, did := range r.Judge.Layout.DIDs {
		slot, err := r.readSlot(ctx, did)
		if err != nil {
			return err
		}
		identity := r.Judge.Layout.Identity(slot.Data)
		if slot.Empty != "" || slices.ContainsFunc(state.old, func(old Slot) bool { return r.Judge.Layout.Identity(old.Data) == identity }) {
			continue
		}
		if err := r.checkNewLock(slot, state.control); err != nil {
			result.Evidence.Record = slot.Data
			return err
		}
		fresh = append(fresh, slot.Data)
		if err := r.rule(state, fresh, result); err != nil || state.ruling.Verdict == trial.Pass {
			return err
		}
	}
	if last && len(fresh) == 0 {
		return r.rule(state, nil, result)
	}
	return nil
}

// rule judges new records against all that has been sent until now.
func (r *Rig) rule(state *readback, records [][]byte, result *trial.Result) error {
	if len(records) > 0 && slices.EqualFunc(records, state.judged, slices.Equal) {
		return nil
	}
	sent, acceleration := state.plan.Sent(r.tap.events, state.latency)
	result.Evidence.Stimulus = acceleration
	trialCase, err := r.Judge.Open(sent)
	if err != nil {
		return &unfairError{trial.ReasonStimulusLevel, err.Error()}
	}
	state.judged, state.ruling = records, trialCase.Rule(records)
	return nil
}
