package rig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
)

// maxEvents bounds the frames of one trial: minutes of a full bus.
const maxEvents = 500_000

// ForeignSenderError means that another node sends one of the bench's ids.
type ForeignSenderError struct{ ID can.ID }

func (e *ForeignSenderError) Error() string {
	return fmt.Sprintf("another node already sends id %v, so this may be a live vehicle, a second restbus or a second tester; "+
		"edrbench will not send until it is gone", e.ID)
}

// tap sees every frame of both buses, whoever is waiting for one. It is the UDS client's can.Bus.
type tap struct {
	Connection
	stimulusIDs  []can.ID
	requestID    can.ID
	onErrorFrame func()
	// While the ECU is unpowered, nothing may acknowledge a frame. While the request id is lent, a supplier's tool may send it.
	unpowered *bool
	lent      bool
	// onAlarm, unless nil, is called once before any wait that would last until alarm.
	alarm   time.Duration
	onAlarm func()
	// held is an error of the stimulus bus that had to let a diagnostic frame go first.
	held error

	// While recording, frames are kept, and a fault that loses frames or their times spoils the trial.
	recording bool
	events    []can.Event
	scratch   can.Event
	// trail is nil unless the next trial may use the frames as its lead-in. They are then kept between trials too.
	trail *trail
}

func (t *tap) Now() time.Duration          { return t.Stimulus.Now() }
func (t *tap) Send(frame *can.Frame) error { return t.Diagnostics.Send(frame) }
func (t *tap) Play(source can.Source)      { t.Stimulus.Play(source) }
func (t *tap) Close() error                { return errors.Join(t.Stimulus.Close(), t.Diagnostics.Close()) }

// Receive waits on the diagnostic bus. Frames of a separate stimulus bus keep their kernel
// timestamps, so they can be collected afterwards.
func (t *tap) Receive(deadline time.Duration, event *can.Event) error {
	if t.onAlarm != nil && deadline >= t.alarm {
		t.onAlarm()
		t.onAlarm = nil
	}
	if held := t.held; held != nil {
		t.held = nil
		return held
	}
	err := t.next(t.Diagnostics, deadline, event)
	for t.Stimulus != t.Diagnostics && (err == nil || errors.Is(err, can.ErrTimeout)) {
		if other := t.next(t.Stimulus, 0, &t.scratch); errors.Is(other, can.ErrTimeout) {
			break
		} else if err == nil && can.Unacknowledged(other) {
			// The caller may ride this out, and then needs the frame.
			t.held = other
			break
		} else if other != nil {
			return other
		}
	}
	return err
}

func (t *tap) next(bus can.Bus, deadline time.Duration, event *can.Event) error {
	for {
		err := bus.Receive(deadline, event)
		if err == nil {
			return t.keep(bus, event)
		}
		if fault, isFault := errors.AsType[*can.Fault](err); !isFault || t.matters(fault) {
			return err
		}
	}
}

func (t *tap) keep(bus can.Bus, event *can.Event) error {
	if id := event.Frame.ID; !event.Echo {
		if bus == t.Diagnostics && id == t.requestID && !t.lent || bus == t.Stimulus && slices.Contains(t.stimulusIDs, id) {
			return &ForeignSenderError{ID: id}
		}
	}
	if !t.recording && (t.trail == nil || len(t.events) >= maxEvents/2) {
		return nil
	}
	if len(t.events) >= maxEvents {
		return &can.Fault{Kind: can.FaultOverflow, Detail: fmt.Sprintf("more than %d frames in one trial", maxEvents)}
	}
	t.events = append(t.events, *event)
	return nil
}

func (t *tap) matters(fault *can.Fault) bool {
	switch fault.Kind {
	case can.FaultNotice, can.FaultBusOff, can.FaultErrorPassive, can.FaultNoAck:
		t.onErrorFrame()
		return fault.Kind != can.FaultNotice && !*t.unpowered
	case can.FaultQueueFull:
		return !*t.unpowered
	case can.FaultOverflow, can.FaultClockStep:
		return t.recording
	default:
		return true
	}
}

// wait takes in frames until the time has come and the queue is empty.
func (t *tap) wait(ctx context.Context, until time.Duration) error {
	var event can.Event
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		slice := min(until, t.Now()+can.CancelLatency)
		err := t.Receive(slice, &event)
		// The second test ends the slice on a bus so busy that the queue is never empty.
		for err == nil && event.At <= slice {
			err = t.Receive(slice, &event)
		}
		if err != nil && !errors.Is(err, can.ErrTimeout) {
			return err
		}
		if slice == until {
			return nil
		}
	}
}

// rideOut waits through the faults that leave the connection usable.
func (t *tap) rideOut(ctx context.Context, until time.Duration) error {
	for {
		err := t.wait(ctx, until)
		if fault, isFault := errors.AsType[*can.Fault](err); !isFault || fault.Kind == can.FaultLinkDown {
			return err
		}
		if t.Now() > until+time.Second {
			return err
		}
	}
}

// discard empties the queues of what happened while no trial ran.
func (t *tap) discard() error {
	t.recording = false
	return t.rideOut(context.Background(), t.Now())
}

func isFault(err error, kind can.FaultKind) bool {
	fault, ok := errors.AsType[*can.Fault](err)
	return ok && fault.Kind == kind
}
