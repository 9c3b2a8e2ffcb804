package can_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/bustest"
	"edrbench/internal/can/virtual"
)

// expiring ends a context at a time on the bus's clock.
type expiring struct {
	can.Bus
	at     time.Duration
	cancel context.CancelFunc
}

func (b expiring) Receive(deadline time.Duration, event *can.Event) error {
	if b.Now() >= b.at {
		b.cancel()
	}
	return b.Bus.Receive(deadline, event)
}

func TestHostAnswersOnTimeAndRidesOutFaults(t *testing.T) {
	network := virtual.New()
	tester, port := network.Open(can.Exactly(can.ID{Value: 0x11})), network.Open()
	tester.Play(&bustest.Cycle{Frames: []can.Frame{bustest.Frame(0x10)}, Period: time.Millisecond, Count: 2})
	port.Inject(&can.Fault{Kind: can.FaultBusOff})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	node := &bustest.Responder{Delay: 1500 * time.Microsecond}
	if err := can.Host(ctx, expiring{port, time.Second, cancel}, node); err != nil {
		t.Fatal(err)
	}
	events, _ := bustest.Collect(t, tester, 0)
	want := []can.Event{{Frame: bustest.Frame(0x11), At: 1500 * time.Microsecond}, {Frame: bustest.Frame(0x11), At: 2500 * time.Microsecond}}
	if !slices.Equal(events, want) {
		t.Fatalf("got %+v, want %+v", events, want)
	}
}

func TestHostEndsWithTheLink(t *testing.T) {
	port, down := virtual.New().Open(), &can.Fault{Kind: can.FaultLinkDown}
	port.Inject(down)
	if err := can.Host(t.Context(), port, new(bustest.Responder)); !errors.Is(err, down) {
		t.Errorf("got %v, want %v", err, down)
	}
	port.Close()
	if err := can.Host(t.Context(), port, new(bustest.Responder)); !errors.Is(err, can.ErrClosed) {
		t.Errorf("got %v, want ErrClosed", err)
	}
}
