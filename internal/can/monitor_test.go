package can_test

import (
	"slices"
	"testing"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/bustest"
	"edrbench/internal/can/virtual"
)

// lagging is a monitor that hears the nth frame that much later, or not at all if that is Never.
type lagging struct {
	can.Bus
	lag   func(n int) time.Duration
	count int
	queue []can.Event
}

func (l *lagging) Receive(_ time.Duration, event *can.Event) error {
	for l.Bus.Receive(0, event) == nil {
		if lag := l.lag(l.count); lag != can.Never {
			event.At += lag
			l.queue = append(l.queue, *event)
		}
		l.count++
	}
	if len(l.queue) == 0 || l.queue[0].At > l.Now() {
		return can.ErrTimeout
	}
	*event, l.queue = l.queue[0], l.queue[1:]
	return nil
}

func TestAMonitoredBusKeepsTheContract(t *testing.T) {
	bustest.Run(t, func(*testing.T) bustest.Opener {
		network := virtual.New()
		return func(filters ...can.Filter) can.Bus {
			return can.Monitored(network.Open(filters...), network.Open(filters...))
		}
	})
}

func TestPlayedFramesGetTheMonitorsTimes(t *testing.T) {
	const ms = time.Millisecond
	// Like frames follow each other, as those of an acceleration at rest do.
	frames := []can.Frame{bustest.Frame(1, 0), bustest.Frame(1, 0), bustest.Frame(2, 0)}
	for name, c := range map[string]struct {
		lag    func(n int) time.Duration
		echoes int
		faults []can.FaultKind
	}{
		"longer than a cycle": {func(int) time.Duration { return 3 * ms }, 60, nil},
		"one is lost": {func(n int) time.Duration {
			return map[bool]time.Duration{true: can.Never, false: 3 * ms}[n == 30]
		}, 59, nil},
		"on another bus": {func(int) time.Duration { return can.Never }, 0, []can.FaultKind{can.FaultNoAck}},
	} {
		network := virtual.New()
		bus := can.Monitored(network.Open(), &lagging{Bus: network.Open(), lag: c.lag})
		bus.Play(&bustest.Cycle{Frames: frames, Start: ms, Period: ms, Count: 20})
		events, faults := bustest.Collect(t, bus, time.Second)
		if len(events) != c.echoes || !slices.Equal(slices.Compact(faults), c.faults) {
			t.Errorf("%s: got %d echoes and the faults %q", name, len(events), faults)
		}
		if i := slices.IndexFunc(events, func(e can.Event) bool { return !e.Played || e.At != e.Due+3*ms }); i >= 0 {
			t.Errorf("%s: got %+v", name, events[i])
		}
	}
}
