package dssad

import (
	"context"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/uds"
	"edrbench/internal/edr"
	"edrbench/internal/rig"
	"edrbench/internal/trial"
)

const pollPause = 250 * time.Millisecond

// Prepare notes what the log holds before the trial.
func (t *Test) Prepare(ctx context.Context, ecu rig.Probe) (err error) {
	t.before, err = t.read(ctx, ecu)
	return err
}

// read returns the log's entries, oldest first.
func (t *Test) read(ctx context.Context, ecu rig.Probe) ([][]byte, error) {
	var entries [][]byte
	for _, did := range t.Log.DIDs {
		data, err := ecu.Read(ctx, did)
		if uds.IsNegative(err, uds.NRCRequestOutOfRange) {
			continue
		}
		var more [][]byte
		if err == nil {
			more, err = t.Log.split(data)
		}
		if err != nil {
			return nil, fmt.Errorf("reading the DSSAD's log %04X: %w", did, err)
		}
		entries = append(entries, more...)
	}
	if t.Log.NewestFirst {
		slices.Reverse(entries)
	}
	return entries, nil
}

// Inspect polls the log until it is right, or until a reading that began after the write timeout is not.
func (t *Test) Inspect(ctx context.Context, ecu rig.Probe, played rig.Played) ([]trial.Check, error) {
	expected, err := t.expect(played)
	if err != nil {
		return nil, err
	}
	var crash *float64
	if t.Clock != nil {
		crash = new(crashTime(played.Request))
	}
	for deadline := played.Plan.End + t.WriteTimeout; ; {
		last := ecu.Now() >= deadline
		after, err := t.read(ctx, ecu)
		if err != nil {
			return nil, err
		}
		var entries []entry
		for _, data := range newEntries(t.before, after) {
			entries = append(entries, t.Log.decode(data))
		}
		checks := t.judge(expected, entries, crash)
		if last || !slices.ContainsFunc(checks, func(check trial.Check) bool { return !check.Passed }) {
			return checks, nil
		}
		if err := ecu.Wait(ctx, min(ecu.Now()+pollPause, deadline)); err != nil {
			return nil, err
		}
	}
}

// expect finds each occurrence in the frames that were sent.
func (t *Test) expect(played rig.Played) ([]expectation, error) {
	var expected []expectation
	for i, plan := range t.plan(played.Request) {
		o := t.Occurrences[i]
		// The trigger comes somewhere in the pulse, and may be stamped with the record's time zero just before it.
		e := expectation{Occurrence: o.Occurrence, earliest: -float64(edr.Millis(t.Simultaneous)), latest: float64(t.crashLength)}
		if o.Tap != nil {
			rest := o.Tap.Signal.Get(&o.Tap.Sent.Template)
			k := slices.IndexFunc(played.Events, func(event can.Event) bool {
				return event.Played && event.Frame.ID == o.Tap.Message.ID && played.Plan.Millis(event.Due) >= float64(plan.at) &&
					o.Tap.Signal.Get(&event.Frame) != rest
			})
			if k < 0 {
				return nil, fmt.Errorf("the occurrence %s was not seen on the bus", o.Name)
			}
			sent := &played.Events[k]
			e.earliest, e.value = played.Plan.Millis(sent.At-played.Latency), o.Tap.Signal.Decode(&sent.Frame)
			e.latest = e.earliest
		}
		expected = append(expected, e)
	}
	return expected, nil
}
