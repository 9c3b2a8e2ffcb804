package bustest

import (
	"errors"
	"testing"
	"time"

	"edrbench/internal/can"
)

// Cycle is a can.Source that plays all its frames at Start, and again after each Period, Count times.
type Cycle struct {
	Frames        []can.Frame
	Start, Period time.Duration
	Count         int
	next          int
}

// Next implements can.Source.
func (c *Cycle) Next(frame *can.Frame) time.Duration {
	round := c.next / len(c.Frames)
	if round >= c.Count {
		return can.Never
	}
	*frame = c.Frames[c.next%len(c.Frames)]
	c.next++
	return c.Start + time.Duration(round)*c.Period
}

// Expect receives the cycle's echoes, and fails the test unless they come in order, never early, with their Due.
func (c *Cycle) Expect(t testing.TB, bus can.Bus) {
	t.Helper()
	for round := range c.Count {
		for _, frame := range c.Frames {
			event := Next(t, bus)
			want := can.Event{Frame: frame, At: event.At, Echo: true, Played: true, Due: c.Start + time.Duration(round)*c.Period}
			if event != want || event.At < event.Due-Resolution {
				t.Fatalf("round %d: got %+v, want %+v and not early", round, event, want)
			}
		}
	}
}

// lead gives a player the time to start.
const lead = 50 * time.Millisecond

func playedFramesCarryTheirDue(t *testing.T, open Opener) {
	bus, listener := open(), open()
	wide := can.Frame{ID: can.ID{Value: 0x1234567, Extended: true}, FD: true, Len: 64}
	cycle := &Cycle{Frames: []can.Frame{Frame(9, 1), wide, Frame(9, 1)}, Start: bus.Now() + lead, Period: time.Millisecond, Count: 100}
	bus.Play(cycle)
	cycle.Expect(t, bus)
	Quiet(t, bus, 5*time.Millisecond)
	events, _ := Collect(t, listener, 0)
	if len(events) != 300 {
		t.Fatalf("the listener got %d frames, want 300", len(events))
	}
	for _, event := range events {
		if event.Echo || event.Played || event.Due != 0 {
			t.Fatalf("the listener got %+v, as if it had sent it", event)
		}
	}
}

func sentFramesAreNotPlayed(t *testing.T, open Opener) {
	bus, frame := open(), Frame(9, 1)
	start := bus.Now() + lead
	bus.Play(&Cycle{Frames: []can.Frame{frame}, Start: start, Period: time.Millisecond, Count: 100})
	for played, sent := 0, 0; played < 100 || sent < 100; {
		event := Next(t, bus)
		if !event.Played {
			sent++
			continue
		}
		if want := start + time.Duration(played)*time.Millisecond; event.Due != want {
			t.Fatalf("played frame %d was due at %v, want %v", played, event.Due, want)
		}
		played++
		Send(t, bus, frame)
	}
	Quiet(t, bus, 5*time.Millisecond)
}

func filteredFramesAreStillPlayed(t *testing.T, open Opener) {
	bus, listener := open(can.Exactly(can.ID{Value: 2})), open()
	start := bus.Now() + lead
	bus.Play(&Cycle{Frames: []can.Frame{Frame(1), Frame(2)}, Start: start, Period: time.Millisecond, Count: 20})
	(&Cycle{Frames: []can.Frame{Frame(2)}, Start: start, Period: time.Millisecond, Count: 20}).Expect(t, bus)
	if events, _ := Collect(t, listener, 0); len(events) != 40 {
		t.Fatalf("the listener got %d frames, want 40", len(events))
	}
}

func playReplacesAndStops(t *testing.T, open Opener) {
	bus := open()
	bus.Play(nil)
	bus.Play(&Cycle{Frames: []can.Frame{Frame(1)}, Start: bus.Now() + time.Hour, Count: 1})
	Quiet(t, bus, 5*time.Millisecond)
	second := &Cycle{Frames: []can.Frame{Frame(2)}, Start: bus.Now() + time.Millisecond, Period: time.Millisecond, Count: 5}
	bus.Play(second)
	second.Expect(t, bus)

	endless := &Cycle{Frames: []can.Frame{Frame(3)}, Start: bus.Now(), Period: time.Millisecond, Count: 1 << 30}
	bus.Play(endless)
	Next(t, bus)
	bus.Play(nil)
	asked := endless.next
	Collect(t, bus, 0)
	Quiet(t, bus, 20*time.Millisecond)
	if endless.next != asked {
		t.Fatal("the source was used after it had been replaced")
	}
}

func closeEndsEverything(t *testing.T, open Opener) {
	bus, listener := open(), open()
	endless := &Cycle{Frames: []can.Frame{Frame(1)}, Start: bus.Now(), Period: time.Millisecond, Count: 1 << 30}
	bus.Play(endless)
	Next(t, listener)
	if err := errors.Join(bus.Close(), bus.Close()); err != nil {
		t.Fatal(err)
	}
	Collect(t, listener, 0)
	bus.Play(endless)
	Quiet(t, listener, 20*time.Millisecond)
	if err := bus.Send(new(can.Frame)); !errors.Is(err, can.ErrClosed) {
		t.Errorf("Send gave %v, want ErrClosed", err)
	}
	if err := bus.Receive(can.Never, new(can.Event)); !errors.Is(err, can.ErrClosed) {
		t.Errorf("Receive gave %v, want ErrClosed", err)
	}
}
