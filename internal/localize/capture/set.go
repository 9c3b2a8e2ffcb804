// Package capture is the format in which dumps of an ECU's memory are kept and exchanged.
package capture

import (
	"time"

	"edrbench/internal/localize/symbols"
	"edrbench/internal/trial"
)

// The limits of a set.
const (
	MaxFrameSize = 256 << 10
	MaxRegions   = 4096
	MaxFrames    = 100_000
	MaxRuns      = 1000
	MaxFunctions = 64
	// MaxTotalSize bounds all dumps together, which are held in memory.
	MaxTotalSize = 1 << 30
)

// Role says what a run is to the analysis.
type Role string

const (
	// Single is a passing run that exercises one function alone.
	Single Role = "single"
	// Failing is a run to be explained. The frames of a result are those of the first.
	Failing Role = "failing"
	// Neighbour is the passing run whose inputs are nearest to the failing run's. A set has at most one.
	Neighbour Role = "neighbour"
	// Passing is a further passing run of the failing run's scenario.
	Passing Role = "passing"
)

// Set is the runs of one firmware that belong to one failure.
type Set struct {
	// Period is the time from one frame to the next.
	Period time.Duration
	// ByteOrder holds for the variables whose symbols name none.
	ByteOrder symbols.ByteOrder
	// Regions is the memory that each frame holds, in this order.
	Regions []symbols.Range
	// Symbols may be nil, and variables are then known by address.
	Symbols *symbols.Table
	Origin  Origin
	// Notes say what a reader of the result should know about the capture, such as memory that was left out.
	Notes []string
	Runs  []Run
}

// Origin says where a set was captured. All of it is optional.
type Origin struct {
	Bench    trial.Target `json:"bench,omitzero"`
	Campaign int64        `json:"campaign,omitzero"`
	Finding  int          `json:"finding,omitzero"`
}

// Run is one test with a dump of the memory after every period of the task.
type Run struct {
	// File is the dump's name in the folder. Save makes one up if it is empty.
	File string `json:"file"`
	Role Role   `json:"role"`
	// Function names what a Single run exercises.
	Function string `json:"function,omitempty"`
	// Zero is the frame of time zero, on which runs are aligned.
	Zero   int          `json:"zero"`
	Inputs []Input      `json:"inputs,omitempty"`
	Tuple  *trial.Point `json:"tuple,omitempty"`
	// Unstable is the memory that differed between passes of the same test.
	Unstable []symbols.Range `json:"unstable,omitempty"`
	// Dump is the frames, one after another.
	Dump []byte `json:"-"`
}

// Input is something that the test did to the ECU.
type Input struct {
	// Name tells the same input in different runs.
	Name string `json:"name,omitempty"`
	// Frame is the first frame that can show its effect, from 0.
	Frame int `json:"frame"`
	// Function replaces the Single run's own for this input, as for the end of an event whose start is the run's.
	Function string `json:"function,omitempty"`
}

// FrameSize is the number of bytes in a frame.
func (s *Set) FrameSize() int { return symbols.TotalSize(s.Regions) }

// Frames is the number of frames in a run.
func (s *Set) Frames(run *Run) int { return len(run.Dump) / s.FrameSize() }

// Offset is the place of an address in a frame.
func (s *Set) Offset(address symbols.Address) (int, bool) {
	offset := 0
	for _, region := range s.Regions {
		if region.Contains(address) {
			return offset + int(address-region.Address), true
		}
		offset += region.Size
	}
	return 0, false
}

// WithRole lists the runs of a role, in their order.
func (s *Set) WithRole(role Role) []*Run {
	var runs []*Run
	for i := range s.Runs {
		if s.Runs[i].Role == role {
			runs = append(runs, &s.Runs[i])
		}
	}
	return runs
}
