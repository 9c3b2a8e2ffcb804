package virtual_test

import (
	"slices"
	"testing"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/bustest"
	"edrbench/internal/can/virtual"
)

func TestContract(t *testing.T) {
	bustest.Run(t, func(*testing.T) bustest.Opener {
		network := virtual.New()
		return func(filters ...can.Filter) can.Bus { return network.Open(filters...) }
	})
}

func TestHostedNodeAnswersInVirtualTime(t *testing.T) {
	port := virtual.New(&bustest.Responder{Delay: time.Hour}).Open()
	bustest.Send(t, port, bustest.Frame(0x10, 7))
	events, _ := bustest.Collect(t, port, 3*time.Hour)
	want := []can.Event{{Frame: bustest.Frame(0x10, 7), Echo: true}, {Frame: bustest.Frame(0x11, 7), At: time.Hour}}
	if !slices.Equal(events, want) || port.Now() != 3*time.Hour {
		t.Fatalf("at %v got %+v, want %+v", port.Now(), events, want)
	}
}

func TestInjectedFaultsComeOnceAndInOrder(t *testing.T) {
	port := virtual.New().Open()
	want := []can.FaultKind{can.FaultErrorPassive, can.FaultBusOff}
	for _, kind := range want {
		port.Inject(&can.Fault{Kind: kind})
	}
	if _, faults := bustest.Collect(t, port, time.Second); !slices.Equal(faults, want) {
		t.Fatalf("got %q, want %q", faults, want)
	}
}

func BenchmarkPlay(b *testing.B) {
	port := virtual.New().Open()
	port.Play(&bustest.Cycle{Frames: []can.Frame{bustest.Frame(1, 2)}, Period: time.Millisecond, Count: 1 << 30})
	var event can.Event
	b.ReportAllocs()
	for b.Loop() {
		if err := port.Receive(can.Never, &event); err != nil {
			b.Fatal(err)
		}
	}
}
