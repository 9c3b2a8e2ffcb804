// Package rig carries out a Procedure on an ECU and returns a Recording. It never judges. It waits only
// on the bus's clock, so the same code runs in real and in virtual time.
package rig

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/can"
	"edrbench/internal/can/canlog"
	"edrbench/internal/diag/uds"
	"edrbench/internal/edr"
	"edrbench/internal/hook"
	"edrbench/internal/rig/stimulus"
	"edrbench/internal/trial"
)

// Transport is the way to the ECU.
type Transport interface {
	Connect() (Connection, error)
	// State looks at the controllers, and restarts one that is bus-off if it may.
	State() trial.BusState
}

// Connection is an open pair of buses, which may be one and the same.
type Connection struct {
	Stimulus, Diagnostics can.Bus
	// Listen is how long to make sure that nobody else sends our ids.
	Listen   time.Duration
	RealTime bool
	// EarlyEcho says that the times of the stimulus frames are not those of the wire.
	EarlyEcho bool
}

// Options describe a bench.
type Options struct {
	Transport Transport
	Stimulus  *stimulus.Stimulus
	Layout    *edr.Layout
	// LogDIDs are read with each snapshot. Watched names signals to record besides the pre-crash elements.
	LogDIDs     []uint16
	Watched     []trial.SignalRef
	ECU         ECUSettings
	Diagnostics uds.Settings
	Steps       Steps
	Readout     Readout
	// Bench is completed by Identify. An ECU whose identification holds SimulatedMarker is a simulated one.
	Bench           trial.Target
	SimulatedMarker string
	// A drive starts with a crash at a multiple of Grid on the bus's clock.
	Grid time.Duration
	// Salt is added to each variation, so that records from an earlier process do not look like ours. It is below 1<<31.
	Salt uint32
	// ReadOnly sends nothing but diagnostics. Such a rig cannot run trials.
	ReadOnly bool
	// KeyIDs says where keys may be sent, which no trace may hold.
	KeyIDs canlog.KeyIDs
	Log    *zap.Logger
}

// Rig drives one ECU. Only Health may be called while another method runs.
type Rig struct {
	Options
	tap    *tap
	client *uds.Client
	player *stimulus.Player
	// quietUntil is when a crash that was not read back has surely been written.
	quietUntil time.Duration
	// SlowestWrite is the longest that a right record was seen to be missing. The caller, who judges, keeps it up.
	SlowestWrite time.Duration
	// readingTime is the longest that a snapshot has lately taken.
	readingTime time.Duration
	// unread says that a script was played, and that readout.before has not run since.
	unread    bool
	unpowered bool
	identity  string
	// ignoredDIDs are those of the identification that the ECU does not answer.
	ignoredDIDs []uint16
	// traced holds the frames of the last Procedure, also after its connection was lost.
	traced *tap

	mutex  sync.Mutex
	health trial.Health
}

// New returns a rig that connects when it is first used.
func New(options Options) *Rig {
	return &Rig{Options: options, health: trial.Health{State: trial.BusDown}}
}

// Health is the latest view of the bus.
func (r *Rig) Health() trial.Health {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.health
}

func (r *Rig) updateHealth(change func(*trial.Health)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	change(&r.health)
}

// ready leaves the rig connected, with the restbus running and nothing stale in its queues.
func (r *Rig) ready(ctx context.Context) error {
	// This comes first, because restarting a controller takes its link down for a moment.
	state := r.Transport.State()
	if r.tap != nil {
		// A link that went down and came back since the last trial only needs a new connection.
		if err := r.note(r.tap.discard()); err != nil && !isFault(err, can.FaultLinkDown) {
			return err
		}
	}
	r.updateHealth(func(h *trial.Health) { h.State = state })
	if state == trial.BusOff {
		return &can.Fault{Kind: can.FaultBusOff, Detail: "check the wiring and the bitrate. With CAP_NET_ADMIN edrbench restarts the " +
			"interface itself; by hand, take it down and up again with `sudo ip link set`"}
	}
	if r.tap != nil {
		return nil
	}
	return r.note(r.connect(ctx))
}

func (r *Rig) connect(ctx context.Context) error {
	connection, err := r.Transport.Connect()
	if err != nil {
		return err
	}
	r.tap = &tap{
		Connection: connection, requestID: r.Diagnostics.RequestCANID(), unpowered: &r.unpowered,
		onErrorFrame: func() { r.updateHealth(func(h *trial.Health) { h.ErrorFrames++ }) },
	}
	if !r.ReadOnly {
		r.tap.stimulusIDs = r.Stimulus.Wiring.IDs()
	}
	if r.client == nil {
		r.client, err = uds.NewClient(r.tap, r.Diagnostics)
	} else {
		// The client outlives a connection, since it remembers owed replies and a refused key.
		r.client.Reconnect(r.tap)
	}
	if err == nil {
		if r.Readout.Method == ByDID {
			r.client.KnownDID = r.Layout.DIDs[0]
		}
		err = r.tap.wait(ctx, r.tap.Now()+connection.Listen)
	}
	if err != nil {
		r.disconnect()
		return err
	}
	r.updateHealth(func(h *trial.Health) { h.RealTime = connection.RealTime })
	if !r.ReadOnly {
		r.player = r.Stimulus.NewPlayer(r.tap.Now())
		r.tap.Play(r.player)
	}
	return nil
}

// note hands an error on, after dropping a connection that is dead or that must fall silent.
func (r *Rig) note(err error) error {
	_, foreign := errors.AsType[*ForeignSenderError](err)
	if down := isFault(err, can.FaultLinkDown); down || foreign {
		r.disconnect()
		if down {
			r.updateHealth(func(h *trial.Health) { h.State = trial.BusDown })
		}
	}
	return err
}

func (r *Rig) disconnect() {
	if r.tap != nil {
		r.tap.Close()
	}
	r.tap, r.player = nil, nil
}

// Close leaves the ECU with power and no acceleration, then stops the restbus and what the bench's commands left running.
func (r *Rig) Close() error {
	const restingTime = 50 * time.Millisecond
	err := r.restorePower(context.Background())
	if r.player != nil {
		r.player.Arm(nil)
		// On a broken bus there is nothing more to be done for the ECU.
		_ = r.tap.wait(context.Background(), r.tap.Now()+restingTime)
	}
	r.disconnect()
	hook.EndLeftovers()
	return err
}

// Identity is the ECU's identification as it was last read.
func (r *Rig) Identity() string { return r.identity }

// Can reports whether the rig has a way to do an action.
func (r *Rig) Can(kind trial.ActionKind) bool {
	switch kind {
	case trial.ActionErase:
		return len(r.Steps.Erase) > 0
	case trial.ActionPowerOff, trial.ActionPowerOn:
		return r.canSwitchPower()
	case trial.ActionPowerCycle:
		return len(r.ECU.PowerCycle.Command) > 0 || r.canSwitchPower()
	default:
		return kind == trial.ActionReset
	}
}

// WriteTimeout is how long a record may take to appear. It grows for an ECU that was seen to be slow,
// so that a timeout set too short does not turn into failures.
func (r *Rig) WriteTimeout() time.Duration {
	const margin = 4
	return min(max(r.ECU.WriteTimeout, margin*r.SlowestWrite), LongestWait)
}

// LongestWait bounds the wait for one record.
const LongestWait = 90 * time.Second
