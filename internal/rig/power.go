package rig

import (
	"context"
	"errors"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/uds"
	"edrbench/internal/hook"
)

// Supplier is a Transport that can switch the ECU's power itself.
type Supplier interface {
	// Supply returns the switch, or nil if this ECU has none.
	Supply() func(on bool)
}

func (r *Rig) supply() func(on bool) {
	if supplier, ok := r.Transport.(Supplier); ok {
		return supplier.Supply()
	}
	return nil
}

func (r *Rig) canSwitchPower() bool { return len(r.ECU.PowerOff.Command) > 0 || r.supply() != nil }

// switchPower uses the bench file's command, or else the transport's own switch.
func (r *Rig) switchPower(ctx context.Context, on bool) error {
	command := r.ECU.PowerOff.Command
	if on {
		command = r.ECU.PowerOn.Command
	}
	// Even a command that fails may have cut the power.
	r.unpowered = true
	if r.client != nil {
		r.client.Forget()
	}
	var err error
	if len(command) > 0 {
		err = r.runPowerCommand(ctx, command)
	} else {
		r.supply()(on)
	}
	r.unpowered = !on || err != nil
	return err
}

// powerOff fails if the bus went with the power, since the actions after it need a clock.
func (r *Rig) powerOff(ctx context.Context) error {
	err := r.switchPower(ctx, false)
	if err == nil && r.tap == nil {
		return &can.Fault{Kind: can.FaultLinkDown, Detail: "the bus was lost when the ECU was switched off"}
	}
	return err
}

// powerOn returns when the ECU answers or its boot time is over.
func (r *Rig) powerOn(ctx context.Context) error {
	if err := r.switchPower(ctx, true); err != nil {
		return err
	}
	if err := r.reconnect(ctx); err != nil {
		return err
	}
	// An ECU that is still away is found out by the next action that needs it.
	if err := r.client.AwaitBoot(ctx, r.ECU.PowerCycle.BootTime); !errors.Is(err, uds.ErrSilent) && !can.Unacknowledged(err) {
		return err
	}
	return nil
}

// restorePower switches on an ECU that was left without power, also when the context has ended.
func (r *Rig) restorePower(ctx context.Context) error {
	if !r.unpowered {
		return nil
	}
	return r.switchPower(context.WithoutCancel(ctx), true)
}

func (r *Rig) powerCycle(ctx context.Context) error {
	cycle := r.ECU.PowerCycle
	if len(cycle.Command) == 0 {
		return r.powerOffAndOn(ctx)
	}
	r.unpowered = true
	err := r.runPowerCommand(ctx, cycle.Command)
	r.unpowered = false
	if err != nil {
		return err
	}
	if err := r.reconnect(ctx); err != nil {
		return err
	}
	r.client.Forget()
	return r.tap.rideOut(ctx, r.tap.Now()+cycle.BootTime)
}

func (r *Rig) powerOffAndOn(ctx context.Context) error {
	if err := r.switchPower(ctx, false); err != nil {
		return err
	}
	offTime := r.ECU.PowerCycle.OffTime
	connected := r.tap != nil
	if connected {
		err := r.tap.rideOut(ctx, r.tap.Now()+offTime)
		if err != nil && r.tap.recording {
			return err
		}
		connected = r.note(err) == nil
	}
	if !connected && !r.Bench.VirtualTime() {
		select {
		case <-ctx.Done():
		case <-time.After(offTime):
		}
	}
	return r.powerOn(ctx)
}

// reconnect leaves the rig ready. While frames are recorded, the connection stays as it is.
func (r *Rig) reconnect(ctx context.Context) error {
	if r.tap != nil && r.tap.recording {
		return nil
	}
	return r.ready(ctx)
}

// runPowerCommand excuses the loss of the bus, since the switch may feed the adapter too. A Recording cannot do without it.
func (r *Rig) runPowerCommand(ctx context.Context, command []string) error {
	_, err, ofBus := r.runCommand(ctx, command, r.ECU.PowerCycle.Timeout)
	if ofBus != nil && r.tap.recording {
		return ofBus
	}
	_ = r.note(ofBus)
	return err
}

// runCommand runs a user's program and takes in the frames meanwhile, so that no queue overflows.
// Virtual time stands still for it.
func (r *Rig) runCommand(ctx context.Context, command []string, timeout time.Duration) (output []byte, err, ofBus error) {
	ended := make(chan struct{})
	go func() {
		output, err = hook.Run(ctx, command, timeout)
		close(ended)
	}()
	for running := r.tap != nil && !r.Bench.VirtualTime(); running && ofBus == nil; {
		select {
		case <-ended:
			running = false
		default:
		}
		const slice = 10 * time.Millisecond
		ofBus = r.tap.wait(ctx, r.tap.Now()+slice)
	}
	<-ended
	return output, err, ofBus
}
