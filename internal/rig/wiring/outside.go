package wiring

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/input"
	"edrbench/internal/trial"
)

// MostUncertainty is the least exact moment that a rig may state.
const MostUncertainty = 50 * time.Millisecond

// Moment is the row of the waveform whose time a rig marks.
type Moment string

// A rig marks 0 ms, or the first row.
const (
	AtCrash Moment = "crash"
	AtStart Moment = "start"
)

// Mirror is how a rig tells what it really played.
type Mirror string

// A rig tells nothing, sends the message of injection.acceleration, or writes a table.
const (
	NoMirror     Mirror = "none"
	MirrorOnCAN  Mirror = "can"
	MirrorInFile Mirror = "file"
)

// RigSettings describe the rig that plays the acceleration in the mode command.
type RigSettings struct {
	Command     []string      `json:"command"`
	Timeout     time.Duration `json:"timeout"`
	MarkerID    uint32        `json:"marker_id"`
	Marks       Moment        `json:"marks"`
	Uncertainty time.Duration `json:"uncertainty"`
	Mirror      Mirror        `json:"mirror"`
	Lateral     bool          `json:"lateral"`
}

// Outside is a rig that plays a waveform when its program is called.
type Outside struct {
	RigSettings
	// Mirrored holds the signals of a rig that mirrors on CAN.
	Mirrored trial.Axes[*Acceleration]
}

func (s RigSettings) validate() error {
	return cmp.Or(
		input.Require(len(s.Command) > 0, "command must name the program that plays the waveform, such as [/opt/rig/play]"),
		input.InRange("timeout", s.Timeout, 10*time.Millisecond, 2*time.Minute),
		input.Require(s.MarkerID <= can.MaxExtendedID, "marker_id has more than 29 bits"),
		input.Under("marks", input.OneOf("moment", s.Marks, AtCrash, AtStart)),
		input.InRange("uncertainty", s.Uncertainty, 10*time.Microsecond, MostUncertainty),
		input.Under("mirror", input.OneOf("mirror", s.Mirror, NoMirror, MirrorOnCAN, MirrorInFile)),
	)
}

func (s Sources) outside(injection InjectionSettings) (*Outside, error) {
	o := &Outside{RigSettings: injection.Rig}
	if err := o.validate(); err != nil || o.Mirror != MirrorOnCAN {
		return o, input.Under("injection.rig", err)
	}
	var err error
	if o.Mirrored, err = s.acceleration(injection.Acceleration); err == nil {
		err = input.Require(!o.Lateral || o.Mirrored[trial.Y] != nil, "lateral_signal is needed, since injection.rig.lateral is set")
	}
	return o, input.Under("injection.acceleration", err)
}

// Marker is the id of the frame that marks the moment, unless the program prints that.
func (o *Outside) Marker() (_ can.ID, sent bool) {
	return can.ID{Value: o.MarkerID, Extended: o.MarkerID > can.MaxStandardID}, o.MarkerID != 0
}

// Announces reports whether the bench learns the crash's moment early enough to time its own signals by it.
func (o *Outside) Announces() bool { return o.MarkerID != 0 && o.Marks == AtStart }

// IDs lists the ids that the rig sends.
func (o *Outside) IDs() (ids []can.ID) {
	if marker, sent := o.Marker(); sent {
		ids = append(ids, marker)
	}
	if x := o.Mirrored[trial.X]; x != nil {
		ids = append(ids, x.Message.ID)
	}
	return ids
}

// CheckIDs refuses an id of the rig that is among those taken, or that has two jobs.
func (o *Outside) CheckIDs(taken ...can.ID) error {
	for _, id := range o.IDs() {
		if slices.Contains(taken, id) {
			return fmt.Errorf("injection.rig: the id %v of the rig's marker or mirror is used for something else too", id)
		}
		taken = append(slices.Clip(taken), id)
	}
	return nil
}
