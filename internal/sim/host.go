package sim

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"edrbench/internal/can"
)

// Host runs the ECU in real time until the context ends or a link goes down. The two buses may be the same.
// Here even a mute ECU identifies itself, or a tester in another process would take it for a real one.
func (e *ECU) Host(ctx context.Context, stimulus, diagnostics can.Bus) error {
	e.hosted = true
	if stimulus == diagnostics {
		return can.Host(ctx, stimulus, e)
	}
	var lock sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return can.Host(ctx, stimulus, &controller{ecu: e, lock: &lock}) })
	group.Go(func() error { return can.Host(ctx, diagnostics, &controller{ecu: e, lock: &lock, diagnostic: true}) })
	return group.Wait()
}

// controller is one of the two CAN controllers of an ECU that is wired to two buses.
type controller struct {
	ecu        *ECU
	lock       *sync.Mutex
	diagnostic bool
	stepped    time.Duration
}

func (c *controller) Receive(at time.Duration, frame *can.Frame) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.diagnostic {
		c.ecu.hearTester(at, frame)
	} else {
		c.ecu.listen(at, frame)
	}
}

func (c *controller) Due() time.Duration {
	c.lock.Lock()
	defer c.lock.Unlock()
	if !c.diagnostic {
		return c.ecu.status.due()
	}
	due := c.ecu.testerDue(taskLag)
	if c.ecu.slave.Measuring() {
		// The other controller runs the task, and cannot wake this one for its packets.
		due = min(due, c.stepped+time.Millisecond/2)
	}
	return due
}

func (c *controller) Step(now time.Duration, frame *can.Frame) bool {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.diagnostic {
		c.stepped = now
		return c.ecu.stepTester(now, taskLag, frame)
	}
	return c.ecu.status.pop(frame)
}
