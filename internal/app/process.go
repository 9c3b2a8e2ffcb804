package app

import (
	"fmt"
	"io"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapio"

	"edrbench/internal/can"
	"edrbench/internal/can/virtual"
	"edrbench/internal/diag/uds"
	"edrbench/internal/rig"
	"edrbench/internal/rig/process"
	"edrbench/internal/trial"
)

// processBus is the transport to an ECU that is a program. Each connection starts it if it does not run.
type processBus struct {
	node    *process.Node
	network *virtual.Network
	port    *virtual.Port
}

func (p *processBus) Connect() (rig.Connection, error) {
	port := p.network.Open()
	// A new program starts on a whole second, so that crashes keep their phase against its cycles.
	origin := (port.Now() + time.Second - 1).Truncate(time.Second)
	if err := p.node.Start(origin); err != nil {
		port.Close()
		return rig.Connection{}, err
	}
	p.port = port
	return rig.Connection{Stimulus: port, Diagnostics: port, Listen: origin - port.Now(), RealTime: true}, nil
}

func (*processBus) State() trial.BusState { return trial.BusActive }

func (p *processBus) Supply() func(on bool) { return p.network.Supply() }

func (b *Setup) openProcess(use Use) (*Opened, error) {
	c := b.Config
	if err := c.Bus.checkProgram(); err != nil {
		return nil, c.Blame(fmt.Errorf("bus.command: %w", err))
	}
	if err := b.CheckLoad(c.Bus.Bitrate, c.Bus.DataBitrate); err != nil {
		return nil, err
	}
	stderr := &zapio.Writer{Log: use.Log.Named("ecu"), Level: zap.InfoLevel}
	requests := []can.ID{c.Diagnostics.RequestCANID(), c.Diagnostics.FunctionalCANID(), c.XCP.CommandCANID()}
	for _, addressing := range uds.Addressings() {
		requests = append(requests, addressing.Request)
	}
	bus := &processBus{}
	bus.node = &process.Node{Options: process.Options{
		Command: c.Bus.Command, Timeout: c.Bus.Timeout, Stderr: stderr,
		Requests: requests,
		OnFault: func(fault *can.Fault) {
			use.Log.Error(fault.Detail)
			bus.port.Inject(fault)
		},
	}}
	bus.network = virtual.New(bus.node)
	tester := b.newTester(use, bus, trial.Target{Bus: trial.BusProcess, Simulated: true})
	tester.Rig.Grid = time.Second
	choice := fmt.Sprintf("the process bus, with the program %q as a SIMULATED ECU", c.Bus.Command[0])
	return &Opened{Tester: tester, Choice: choice, release: []io.Closer{stderr, bus.node}}, nil
}
