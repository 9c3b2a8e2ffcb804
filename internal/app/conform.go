package app

import (
	"edrbench/internal/conform"
	"edrbench/internal/worker"
)

// Conformance chooses the regulation's tests that this bench can play.
func (b *Setup) Conformance(options conform.Options) (*conform.Catalogue, error) {
	c, wires, profile := b.Config, b.Stimulus.Wiring, b.Judge.Rules.Profile
	if wires.Request != nil {
		return nil, c.Blame(errFixedPulse)
	}
	// Without a named interface, the ECU is one whose supply the bus switches itself.
	power := len(c.ECU.PowerOff.Command) > 0 || c.Bus.Interface == "" || c.Bus.Kind == BusSim || c.Bus.Kind == BusProcess
	return conform.New(conform.Bench{
		Profile: profile, Layout: b.Judge.Layout, Signals: wires.Holdable(profile), Lateral: wires.Lateral(), Power: power,
		Untimed: wires.Outside != nil && !wires.Outside.Announces(),
	}, options)
}

// ConformanceBench plays a catalogue's tests in the place of trials.
func (o *Opened) ConformanceBench(catalogue *conform.Catalogue) worker.Bench {
	// The probes also find how strong a crash this ECU needs.
	o.probesIdeal = true
	if catalogue.SlotsLocked() > 0 {
		// An ECU whose threshold is far too high can then still be checked.
		const belowLocking = 0.8
		o.Strongest = belowLocking * o.Judge.Rules.Locking.DeltaV
	}
	return conform.Runner{Tester: o.Tester, Catalogue: catalogue}
}
