package bustest

import (
	"errors"
	"slices"
	"testing"
	"time"

	"edrbench/internal/can"
)

// patience is how long a test waits for what must come, on a machine that may be busy.
const patience = 5 * time.Second

// Opener connects to one bus, which nothing else uses.
type Opener func(filters ...can.Filter) can.Bus

// Run checks the contract of can.Bus, each part on a bus from newBus.
func Run(t *testing.T, newBus func(t *testing.T) Opener) {
	for _, part := range []struct {
		name string
		test func(*testing.T, Opener)
	}{
		{"FramesArriveAndEcho", framesArriveAndEcho},
		{"InvalidFramesAreRefused", invalidFramesAreRefused},
		{"FiltersApplyToEchoesToo", filtersApplyToEchoesToo},
		{"ReceiveWaitsForItsDeadline", receiveWaitsForItsDeadline},
		{"QueuedFramesBeatTheDeadline", queuedFramesBeatTheDeadline},
		{"OverflowIsReportedOnce", overflowIsReportedOnce},
		{"PlayedFramesCarryTheirDue", playedFramesCarryTheirDue},
		{"SentFramesAreNotPlayed", sentFramesAreNotPlayed},
		{"FilteredFramesAreStillPlayed", filteredFramesAreStillPlayed},
		{"PlayReplacesAndStops", playReplacesAndStops},
		{"CloseEndsEverything", closeEndsEverything},
	} {
		t.Run(part.name, func(t *testing.T) {
			open := newBus(t)
			part.test(t, func(filters ...can.Filter) can.Bus {
				bus := open(filters...)
				t.Cleanup(func() { bus.Close() })
				return bus
			})
		})
	}
}

// Frame is a classic frame with an 11-bit id.
func Frame(id uint32, payload ...byte) can.Frame {
	frame := can.Frame{ID: can.ID{Value: id}}
	frame.SetPayload(payload)
	return frame
}

// Send sends the frames or fails the test.
func Send(t testing.TB, bus can.Bus, frames ...can.Frame) {
	t.Helper()
	for i := range frames {
		if err := bus.Send(&frames[i]); err != nil {
			t.Fatalf("send frame %d: %v", i, err)
		}
	}
}

// Next receives a frame or fails the test.
func Next(t testing.TB, bus can.Bus) can.Event {
	t.Helper()
	var event can.Event
	if err := bus.Receive(bus.Now()+patience, &event); err != nil {
		t.Fatalf("receive: %v", err)
	}
	return event
}

// Collect receives until the deadline, or until the link is down.
func Collect(t testing.TB, bus can.Bus, deadline time.Duration) (events []can.Event, faults []can.FaultKind) {
	t.Helper()
	for {
		var event can.Event
		err := bus.Receive(deadline, &event)
		fault, isFault := errors.AsType[*can.Fault](err)
		switch {
		case err == nil:
			events = append(events, event)
		case isFault:
			faults = append(faults, fault.Kind)
			if fault.Kind == can.FaultLinkDown {
				return events, faults
			}
		case errors.Is(err, can.ErrTimeout):
			return events, faults
		default:
			t.Fatalf("receive: %v", err)
		}
	}
}

// Quiet fails the test if a frame or a fault comes within the time.
func Quiet(t testing.TB, bus can.Bus, d time.Duration) {
	t.Helper()
	if events, faults := Collect(t, bus, bus.Now()+d); len(events)+len(faults) > 0 {
		t.Fatalf("want nothing, got %d frames and the faults %q", len(events), faults)
	}
}

func framesArriveAndEcho(t *testing.T, open Opener) {
	frames := []can.Frame{Frame(0), Frame(can.MaxStandardID, 1, 2, 3, 4, 5, 6, 7, 8)}
	for _, id := range []can.ID{{Value: 0x100}, {Value: 0x100, Extended: true}, {Value: can.MaxExtendedID, Extended: true}} {
		for _, length := range []int{64, 48, 12, 8, 3, 0} {
			frame := can.Frame{ID: id, FD: true, BitRateSwitch: length%16 == 0}
			frame.SetPayload(slices.Repeat([]byte{byte(0x80 + length)}, length))
			frames = append(frames, frame)
		}
		frames = append(frames, can.Frame{ID: id, Len: 1, Data: [can.MaxFDLen]byte{0xEE}})
	}
	sender, listener := open(), open()
	for _, frame := range frames {
		before := sender.Now()
		Send(t, sender, frame)
		echo, heard := Next(t, sender), Next(t, listener)
		if want := (can.Event{Frame: frame, At: echo.At, Echo: true}); echo != want {
			t.Fatalf("the echo is %+v, want %+v", echo, want)
		}
		if want := (can.Event{Frame: frame, At: heard.At}); heard != want {
			t.Fatalf("the listener got %+v, want %+v", heard, want)
		}
		for _, at := range []time.Duration{echo.At, heard.At} {
			if after := listener.Now(); at < before-Resolution || at > after+Resolution {
				t.Fatalf("the frame is stamped %v, outside %v to %v", at, before, after)
			}
		}
	}
	Quiet(t, sender, time.Millisecond)
}

// Resolution is the most by which a timestamp may be off against Bus.Now.
const Resolution = 20 * time.Microsecond

func invalidFramesAreRefused(t *testing.T, open Opener) {
	bus := open()
	for _, frame := range []can.Frame{
		{ID: can.ID{Value: 0x800}}, {ID: can.ID{Value: 1 << 29, Extended: true}}, {Len: 9}, {FD: true, Len: 13}, {FD: true, Len: 200},
	} {
		err := bus.Send(&frame)
		if _, isFault := errors.AsType[*can.Fault](err); err == nil || isFault {
			t.Errorf("sending id %s with %d bytes gave %v, want a plain error", frame.ID, frame.Len, err)
		}
	}
	Quiet(t, bus, time.Millisecond)
}

func filtersApplyToEchoesToo(t *testing.T, open Opener) {
	extended := func(id uint32) can.Frame { return can.Frame{ID: can.ID{Value: id, Extended: true}} }
	filtered, other := open(
		can.Exactly(can.ID{Value: 0x100}),
		can.Filter{ID: can.ID{Value: 0x7E8}, Mask: 0x7F8},
		can.Exactly(can.ID{Value: 0x7E9}),
		can.Filter{ID: can.ID{Value: 0x18DAF100, Extended: true}, Mask: 0xFFFFFF00},
	), open()
	want := []can.Frame{Frame(0x100), Frame(0x7E9), Frame(0x7EF), extended(0x18DAF142)}
	for _, sender := range []can.Bus{other, filtered} {
		Send(t, sender, Frame(0x101), extended(0x100), Frame(0x7E7), extended(0x7E9), extended(0x18DAF242))
		Send(t, sender, want...)
		for _, frame := range want {
			if event := Next(t, filtered); event.Frame != frame || event.Echo != (sender == filtered) {
				t.Fatalf("got id %s with echo %t, want id %s", event.Frame.ID, event.Echo, frame.ID)
			}
		}
		Quiet(t, filtered, time.Millisecond)
	}
}

func receiveWaitsForItsDeadline(t *testing.T, open Opener) {
	bus := open()
	for _, wait := range []time.Duration{-time.Hour, 0, 300 * time.Microsecond, 70 * time.Millisecond} {
		before := bus.Now()
		if err := bus.Receive(before+wait, new(can.Event)); !errors.Is(err, can.ErrTimeout) {
			t.Fatalf("got %v, want a timeout", err)
		}
		if waited := bus.Now() - before; waited < max(wait, 0) {
			t.Fatalf("waited %v, want %v", waited, wait)
		}
	}
}

func queuedFramesBeatTheDeadline(t *testing.T, open Opener) {
	sender, listener := open(), open()
	Send(t, sender, Frame(1), Frame(2))
	first, _ := Next(t, sender), Next(t, sender)
	Quiet(t, sender, 30*time.Millisecond)
	events, _ := Collect(t, listener, 0)
	if len(events) != 2 || (events[0].At-first.At).Abs() > Resolution {
		t.Fatalf("got %+v, want two frames, the first stamped %v", events, first.At)
	}
}

func overflowIsReportedOnce(t *testing.T, open Opener) {
	const flood = 30_000
	sender, listener := open(can.Exactly(can.ID{Value: 2})), open()
	for range 2 {
		Send(t, sender, slices.Repeat([]can.Frame{Frame(1)}, flood)...)
		events, faults := Collect(t, listener, 0)
		if len(events) < 200 || len(events) == flood || !slices.Equal(faults, []can.FaultKind{can.FaultOverflow}) {
			t.Fatalf("got %d frames and the faults %q, want some frames and one overflow", len(events), faults)
		}
		Send(t, sender, Frame(3))
		if event := Next(t, listener); event.Frame != Frame(3) {
			t.Fatalf("after the overflow came %+v", event)
		}
	}
}
