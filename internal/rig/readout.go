package rig

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"edrbench/internal/diag/uds"
	"edrbench/internal/edr"
	"edrbench/internal/input"
)

// Method says how a slot's bytes are fetched.
type Method string

// A record is read from a data identifier, uploaded from memory, or printed by a supplier's tool.
const (
	ByDID     Method = "did"
	ByUpload  Method = "upload"
	ByCommand Method = "command"
)

// Readout says how the ECU's records are read. In Each and Command, {slot} stands for the slot's number.
type Readout struct {
	// Before runs between a crash and its reading, and Each before each slot.
	Before []uds.Step `json:"before"`
	Each   []uds.Step `json:"each"`
	Method Method     `json:"method"`
	// Slots is 0 for as many as the layout has DIDs.
	Slots   int           `json:"slots"`
	Upload  Upload        `json:"upload"`
	Command []string      `json:"command"`
	Timeout time.Duration `json:"timeout"`
}

// Upload is the memory that holds a record. A size of 0 is the layout's.
type Upload struct {
	Address int64 `json:"address"`
	Size    int   `json:"size"`
}

// Validate reports a setting that is out of range, or that the method would not use.
func (r Readout) Validate(diagnostics uds.Settings) error {
	return cmp.Or(
		input.Under("before", diagnostics.ValidateSteps(r.Before)),
		input.Under("each", diagnostics.ValidateSteps(uds.ForSlot(r.Each, 1))),
		input.Under("method", input.OneOf("method", r.Method, ByDID, ByUpload, ByCommand)),
		input.InRange("slots", r.Slots, 0, edr.MaxSlots),
		input.InRange("upload.address", r.Upload.Address, 0, math.MaxUint32),
		input.InRange("upload.size", r.Upload.Size, 0, edr.MaxRecordSize),
		input.Require(r.Method == ByUpload || r.Upload == Upload{}, "upload needs `method: upload`"),
		input.Require(r.Method == ByCommand || len(r.Command) == 0, "command needs `method: command`"),
		input.Require(r.Method != ByCommand || len(r.Command) > 0, `the method command needs a command, such as [./read-edr, "{slot}"]`),
		input.InRange("timeout", r.Timeout, 10*time.Millisecond, LongestWait),
	)
}

// Fit tells the layout how many slots are read, and checks that each of them can be.
func (r Readout) Fit(layout *edr.Layout) error {
	layout.Slots = r.Slots
	switch slots := layout.SlotCount(); {
	case r.Method == ByDID && len(layout.DIDs) == 0:
		return errors.New("the layout's dids must list the record slots, such as [0xFA13, 0xFA14], unless readout.method is upload or command")
	case r.Method == ByDID && slots > len(layout.DIDs):
		return fmt.Errorf("readout.slots is %d, and the layout has only %d dids", slots, len(layout.DIDs))
	case slots == 0:
		return errors.New("readout.slots must say how many records the ECU holds, because the layout has no dids")
	case r.Upload.Size != 0 && r.Upload.Size < layout.Size:
		return fmt.Errorf("readout.upload.size is %d, and the layout has %d bytes", r.Upload.Size, layout.Size)
	case r.Method != ByDID && slots > 1 && !uds.NamesSlot(append([]uds.Step{{Command: r.Command}}, r.Each...)):
		return fmt.Errorf("readout: all %d slots would be read in the same way; use {slot} in each or in command, or set slots to 1", slots)
	}
	return nil
}
