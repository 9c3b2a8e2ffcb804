package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/socketcan"
	"edrbench/internal/can/virtual"
	"edrbench/internal/rig"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/trial"
)

// inProcess is the transport of the virtual bus.
type inProcess struct{ network *virtual.Network }

// InProcess is a transport to the nodes of a new virtual network.
func InProcess(nodes ...can.Node) rig.Transport { return inProcess{virtual.New(nodes...)} }

func (p inProcess) Connect() (rig.Connection, error) {
	port := p.network.Open()
	return rig.Connection{Stimulus: port, Diagnostics: port, RealTime: true}, nil
}

func (inProcess) State() trial.BusState { return trial.BusActive }

func (p inProcess) Supply() func(on bool) { return p.network.Supply() }

// interfaces is the transport of SocketCAN interfaces.
type interfaces struct {
	bench                 *Setup
	stimulus, diagnostics string
	// monitor, unless empty, listens to the stimulus bus.
	monitor string
}

func (t *interfaces) names() []string {
	return slices.Compact([]string{t.stimulus, t.diagnostics, cmp.Or(t.monitor, t.diagnostics)})
}

// checkFit refuses an interface that cannot carry the frames. A missing one is left to Connect.
func (t *interfaces) checkFit() error {
	c := t.bench.Config
	if link, err := socketcan.Inspect(t.diagnostics); err == nil && link.Up && c.Diagnostics.FD && !link.FD {
		return fmt.Errorf("diagnostics.fd is set, and %s is not set up for CAN FD", link.Name)
	}
	if t.bench.Stimulus == nil {
		return nil
	}
	link, err := socketcan.Inspect(t.stimulus)
	messages := t.bench.Stimulus.Wiring.Messages()
	if i := slices.IndexFunc(messages, func(m *wiring.Message) bool { return m.Template.FD }); err == nil && link.Up && i >= 0 && !link.FD {
		return fmt.Errorf("%s is a CAN FD message, and %s is not set up for CAN FD", messages[i].Name, link.Name)
	}
	return t.bench.CheckLoad(cmp.Or(link.Bitrate, c.Bus.Bitrate), cmp.Or(link.DataBitrate, c.Bus.DataBitrate))
}

// open connects to both interfaces, which may be the same.
func (t *interfaces) open() (stimulus, diagnostics *socketcan.Conn, err error) {
	if stimulus, err = socketcan.Open(t.stimulus); err != nil || t.diagnostics == t.stimulus {
		return stimulus, stimulus, err
	}
	if diagnostics, err = socketcan.Open(t.diagnostics); err != nil {
		return nil, nil, errors.Join(err, stimulus.Close())
	}
	return stimulus, diagnostics, nil
}

func (t *interfaces) Connect() (rig.Connection, error) {
	connection, err := t.connect()
	if _, isFault := errors.AsType[*can.Fault](err); err != nil && !isFault {
		err = &can.Fault{Kind: can.FaultLinkDown, Detail: err.Error()}
	}
	return connection, err
}

func (t *interfaces) connect() (rig.Connection, error) {
	// An adapter that was plugged in again may have come up with other settings.
	if err := t.checkFit(); err != nil {
		return rig.Connection{}, err
	}
	stimulus, diagnostics, err := t.open()
	if err != nil {
		return rig.Connection{}, err
	}
	c := rig.Connection{Stimulus: stimulus, Diagnostics: diagnostics, Listen: t.listenTime(), RealTime: stimulus.RealTime()}
	if t.monitor == "" {
		c.EarlyEcho = stimulus.EchoesEarly()
		return c, nil
	}
	monitor, err := socketcan.Open(t.monitor)
	if err != nil {
		return rig.Connection{}, errors.Join(err, stimulus.Close(), diagnostics.Close())
	}
	if c.Stimulus = can.Monitored(stimulus, monitor); diagnostics == stimulus {
		c.Diagnostics = c.Stimulus
	}
	return c, nil
}

// listenTime is how long to listen for other senders: two cycles of our slowest message, and at least a second on a physical bus.
func (t *interfaces) listenTime() time.Duration {
	var listen time.Duration
	if t.bench.Stimulus != nil {
		for _, message := range t.bench.Stimulus.Wiring.Cyclic {
			listen = max(listen, 2*message.Cycle)
		}
	}
	for _, name := range t.names() {
		if link, err := socketcan.Inspect(name); err != nil || !link.Virtual {
			listen = max(listen, time.Second)
		}
	}
	return listen
}

// State is the worst of the interfaces' states.
func (t *interfaces) State() trial.BusState {
	worst := 0
	states := []trial.BusState{trial.BusActive, trial.BusWarning, trial.BusPassive, trial.BusOff, trial.BusDown}
	for _, name := range t.names() {
		link, err := socketcan.Inspect(name)
		if err == nil && link.State == socketcan.StateBusOff && socketcan.Restart(name) == nil {
			link, err = socketcan.Inspect(name)
		}
		rank := slices.Index([]socketcan.State{
			socketcan.StateActive, socketcan.StateWarning, socketcan.StatePassive, socketcan.StateBusOff,
		}, link.State)
		if err != nil || rank < 0 {
			return trial.BusDown
		}
		worst = max(worst, rank)
	}
	return states[worst]
}
