package rig

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"edrbench/internal/diag/uds"
	"edrbench/internal/edr"
	"edrbench/internal/input"
)

// ECUSettings is what the supplier has to tell about the ECU.
type ECUSettings struct {
	edr.Algorithm
	// Characterize says when the ECU's algorithm is learnt by probes.
	Characterize Characterize `json:"characterize"`
	// WriteTimeout is how long after the crash pulse a complete record may take to appear.
	WriteTimeout time.Duration `json:"write_timeout"`
	// EmptySlotNRCs are the refusals that mean "no record here".
	EmptySlotNRCs []uint8 `json:"empty_slot_nrcs"`
	// Identification lists the DIDs that tell this ECU and its firmware from another.
	Identification []uint16    `json:"identification"`
	PowerCycle     PowerCycle  `json:"power_cycle"`
	PowerOff       PowerSwitch `json:"power_off"`
	PowerOn        PowerSwitch `json:"power_on"`
}

// Characterize says which ECUs are probed.
type Characterize string

// CharacterizeAuto probes every ECU but the ideal simulated one.
const (
	CharacterizeAuto   Characterize = "auto"
	CharacterizeAlways Characterize = "always"
	CharacterizeNever  Characterize = "never"
)

// PowerSwitch is the user's command that switches the ECU off, or on.
type PowerSwitch struct {
	Command []string `json:"command"`
}

// PowerCycle is the user's command that switches the ECU off and on again. Its times hold for a PowerSwitch too.
type PowerCycle struct {
	Command []string      `json:"command"`
	Timeout time.Duration `json:"timeout"`
	// OffTime is the wait between power_off and power_on, which stand in for a missing Command.
	OffTime time.Duration `json:"off_time"`
	// BootTime is the wait after the command has ended.
	BootTime time.Duration `json:"boot_time"`
}

// Validate reports a setting that is out of range.
func (s ECUSettings) Validate() error {
	if len(s.Identification) == 0 || len(s.Identification) > 16 {
		return errors.New("identification must list 1 to 16 DIDs")
	}
	return cmp.Or(
		s.Algorithm.Validate(),
		input.Under("characterize", input.OneOf("choice", s.Characterize, CharacterizeAuto, CharacterizeAlways, CharacterizeNever)),
		input.InRange("write_timeout", s.WriteTimeout, 10*time.Millisecond, time.Minute),
		input.InRange("power_cycle.timeout", s.PowerCycle.Timeout, time.Second, 2*time.Minute),
		input.Require((len(s.PowerOff.Command) > 0) == (len(s.PowerOn.Command) > 0), "power_off.command and power_on.command go together"),
		input.InRange("power_cycle.off_time", s.PowerCycle.OffTime, 0, time.Minute),
		input.InRange("power_cycle.boot_time", s.PowerCycle.BootTime, 0, time.Minute),
	)
}

// Steps are the user's diagnostic sequences.
type Steps struct {
	BeforeTrial []uds.Step `json:"before_trial"`
	AfterTrial  []uds.Step `json:"after_trial"`
	// Erase empties a record store that is full.
	Erase []uds.Step `json:"erase"`
}

// Validate reports a malformed step, or one that the diagnostic settings cannot carry out.
func (s Steps) Validate(diagnostics uds.Settings) error {
	check := func(key string, steps []uds.Step) error {
		if err := diagnostics.ValidateSteps(steps); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		return nil
	}
	return cmp.Or(check("before_trial", s.BeforeTrial), check("after_trial", s.AfterTrial), check("erase", s.Erase))
}
