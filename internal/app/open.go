package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/can"
	"edrbench/internal/can/canlog"
	"edrbench/internal/can/socketcan"
	"edrbench/internal/rig"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/sim"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// RigError is trouble with the rig or its machine, which no change of the settings mends.
type RigError struct{ Err error }

func (e *RigError) Error() string { return e.Err.Error() }
func (e *RigError) Unwrap() error { return e.Err }

// Use says what a rig is opened for.
type Use struct {
	// ReadOnly sends nothing but diagnostics, and TracePasses keeps the trace of every trial.
	ReadOnly, TracePasses bool
	// Polls lets XCP poll the ECU's memory during a trial.
	Polls bool
	Log   *zap.Logger
}

// Opened is a rig on the bus that was chosen for it.
type Opened struct {
	*worker.Tester
	Learner
	// Choice says which bus and ECU were taken, and Why lists the reasons against each better bus.
	Choice string
	Why    []string
	// release holds the locks and the embedded ECU. They are closed in reverse order.
	release []io.Closer
}

// Run plays a trial. In virtual time, one whose record cannot be told from an old one is played again at once with
// another drive. Such an ECU loses its old records when edrbench is restarted, and that must change no result.
func (o *Opened) Run(ctx context.Context, request trial.Request) (trial.Result, error) {
	const mostRepeats, otherDrive = 8, 1009
	result, err := o.Tester.Run(ctx, request)
	for range mostRepeats {
		if err != nil || result.Reason != trial.ReasonLookAlike || !o.Rig.Bench.VirtualTime() {
			break
		}
		spent, drive := result.Phases.Total(), result.Drive
		request.Variation, request.Follows = request.Variation+otherDrive, 0
		result, err = o.Tester.Run(ctx, request)
		result.Phases.Prepare, result.Drive = result.Phases.Prepare+spent, drive
	}
	return result, err
}

// Close leaves the rig at rest and lets go of the interfaces.
func (o *Opened) Close() error {
	var err error
	if o.Tester != nil {
		err = o.Rig.Close()
	}
	for _, closer := range slices.Backward(o.release) {
		err = errors.Join(err, closer.Close())
	}
	return err
}

// Open picks the bus as bus.kind says. It never falls back from an interface that is named, and sends nothing yet.
func (b *Setup) Open(use Use) (*Opened, error) {
	opened, err := b.openBus(use)
	if err == nil {
		opened.Learner = Learner{setup: b, tester: opened.Tester}
		opened.Learn = opened.ensure
		if use.Polls {
			opened.allowPolling()
		}
	}
	return opened, err
}

func (b *Setup) openBus(use Use) (*Opened, error) {
	bus := b.Config.Bus
	switch {
	case b.Config.Injection.Mode == wiring.Command && !use.ReadOnly && (bus.Kind == BusSim || bus.Kind == BusProcess || bus.Interface == ""):
		return nil, errors.New("injection.mode command plays in real time on an interface that the rig knows too: " +
			"give --bus socketcan and --interface, or name them in the bench file")
	case bus.Kind == BusSim:
		return b.openInProcess(use)
	case bus.Kind == BusProcess:
		return b.openProcess(use)
	case bus.Interface != "":
		return b.openNamed(use)
	case bus.Kind == BusSocketCAN:
		return nil, errors.New("the bus socketcan needs an interface: give --interface, or bus.interface in the bench file")
	case bus.MonitorInterface != "":
		return nil, errors.New("only the monitor interface is named: give --interface too, or bus.interface in the bench file")
	case bus.DiagnosticsInterface != "":
		return nil, errors.New("only the interface for diagnostics is named: give --interface too, or bus.interface in the bench file")
	}
	why := []string{"no interface is configured"}
	// A kernel that cannot list its interfaces has no vcan to offer.
	links, _ := socketcan.Links()
	links = slices.DeleteFunc(links, func(link socketcan.Link) bool { return !link.Virtual || !link.Up })
	if len(links) == 0 {
		why = append(why, "no vcan interface is up")
	}
	for _, link := range links {
		opened, err := b.openEmbedded(link.Name, use)
		if err == nil {
			opened.Why = why
			return opened, nil
		}
		why = append(why, fmt.Sprintf("%s: %v", link.Name, err))
	}
	opened, err := b.openInProcess(use)
	if err == nil {
		opened.Why = why
	}
	return opened, err
}

func (b *Setup) newTester(use Use, transport rig.Transport, bench trial.Target) *worker.Tester {
	c := b.Config
	var logDIDs []uint16
	if b.Judge.DSSAD != nil {
		logDIDs = b.Judge.DSSAD.Log.DIDs
	}
	options := rig.Options{
		Transport: transport, Stimulus: b.Stimulus, Layout: b.Judge.Layout, LogDIDs: logDIDs, Watched: b.Scenario.Watched,
		ECU: c.ECU, Diagnostics: c.Diagnostics, Steps: c.Steps, Readout: c.Readout,
		Bench: bench, SimulatedMarker: sim.Marker, Grid: time.Millisecond, Salt: rand.Uint32N(1 << 31),
		ReadOnly: use.ReadOnly, Log: use.Log,
		KeyIDs: canlog.KeyIDs{
			UDS:                []can.ID{c.Diagnostics.RequestCANID(), c.Diagnostics.FunctionalCANID()},
			ExtendedAddressing: c.Diagnostics.ExtendedAddressing, XCP: c.XCP.CommandCANID(),
		},
	}
	return &worker.Tester{Rig: rig.New(options), Judge: b.Judge, Scenario: b.Scenario, TracePasses: use.TracePasses}
}

// openNamed takes whatever ECU is on the configured interface. The interface may still be missing:
// that is a fault of the rig, and a daemon waits until it is mended.
func (b *Setup) openNamed(use Use) (*Opened, error) {
	bus := b.Config.Bus
	transport := &interfaces{bench: b, stimulus: bus.Interface, diagnostics: cmp.Or(bus.DiagnosticsInterface, bus.Interface), monitor: bus.MonitorInterface}
	if err := transport.checkFit(); err != nil {
		return nil, err
	}
	opened := &Opened{Choice: fmt.Sprintf("SocketCAN on %s, with the ECU that is wired to it", bus.Interface)}
	for _, name := range transport.names() {
		lock, err := socketcan.Lock(name)
		if err != nil {
			return nil, errors.Join(err, opened.Close())
		}
		opened.release = append(opened.release, lock)
	}
	opened.Tester = b.newTester(use, transport, trial.Target{Bus: trial.BusSocketCAN, Interface: bus.Interface})
	return opened, nil
}

// openEmbedded puts a simulated ECU on a vcan that nobody else uses.
func (b *Setup) openEmbedded(name string, use Use) (*Opened, error) {
	transport := &interfaces{bench: b, stimulus: name, diagnostics: name}
	if err := transport.checkFit(); err != nil {
		return nil, err
	}
	lock, err := socketcan.Lock(name)
	if err != nil {
		return nil, err
	}
	opened := &Opened{Choice: fmt.Sprintf("SocketCAN on %s, with a SIMULATED ECU", name), release: []io.Closer{lock}}
	host, err := b.NewHost(name, name, use.Log)
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	opened.release = append(opened.release, host)
	if err := host.checkAlone(); err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	host.Start(context.Background())
	opened.Tester = b.newTester(use, transport, trial.Target{Bus: trial.BusSocketCAN, Interface: name, Simulated: true})
	return opened, nil
}

func (b *Setup) openInProcess(use Use) (*Opened, error) {
	if err := b.CheckLoad(b.Config.Bus.Bitrate, b.Config.Bus.DataBitrate); err != nil {
		return nil, err
	}
	ecu, err := b.NewECU()
	if err != nil {
		return nil, err
	}
	tester := b.newTester(use, InProcess(ecu), trial.Target{Bus: trial.BusSim, Simulated: true})
	// Each trial starts at the same phase of every message cycle and sampler, so earlier trials cannot change its verdict.
	tester.Rig.Grid, tester.Rig.Salt = time.Second, 0
	return &Opened{Tester: tester, Choice: "the in-process bus, with a SIMULATED ECU"}, nil
}
