// Package acquire records an ECU's memory around a failure. A bus carries only a small window of the
// memory in each period of the task, so every run is played once for each window. To need few windows,
// a capture goes from coarse to fine: a survey finds the memory that may change, the failing run and its
// neighbour are recorded over that, and the other runs only over what proved to matter.
package acquire

import (
	"cmp"
	"fmt"
	"time"

	"edrbench/internal/diag/xcp"
	"edrbench/internal/input"
)

// Settings are the bench file's xcp section.
type Settings struct {
	xcp.Settings
	// Period is that of the task behind the event channel.
	Period time.Duration `json:"period"`
	// Symbols is an A2L or ELF file. Without Regions, all of its variables are captured.
	Symbols string   `json:"symbols"`
	Regions []Region `json:"regions"`
	// CheckSymbols refuses symbols whose EPK, code or constants are not the ECU's.
	CheckSymbols bool `json:"check_symbols"`
	// RigTime is what one capture may take. If all does not fit, the least promising memory and runs are left out.
	RigTime time.Duration `json:"rig_time"`
	// MaxLoad is the share of the bus that DAQ packets and the cyclic frames may take together.
	MaxLoad float64 `json:"max_load"`
	// Reset restarts the ECU before every pass, so that its clocks and queues repeat.
	Reset bool `json:"reset"`
	// A run is recorded from Before its first input until After the start of the crash.
	Before time.Duration `json:"before"`
	After  time.Duration `json:"after"`
	// Singles is the number of runs of the crash alone, and of a trivial event alone.
	Singles int `json:"singles"`
}

// Region is memory to capture: the symbols whose names match a pattern such as "edr_*", or an address and a size.
type Region struct {
	Symbol  string `json:"symbol"`
	Address uint32 `json:"address"`
	Size    int    `json:"size"`
}

// DefaultSettings fit the simulated ECU.
func DefaultSettings() Settings {
	return Settings{
		Settings: xcp.DefaultSettings(), Period: 10 * time.Millisecond, MaxLoad: 0.7, Reset: true, CheckSymbols: true, RigTime: time.Hour,
		Before: 300 * time.Millisecond, After: 500 * time.Millisecond, Singles: 5,
	}
}

// Validate reports the first bad value, by its key.
func (s Settings) Validate() error {
	for i, region := range s.Regions {
		if region.Size < 0 || (region.Symbol == "") == (region.Size == 0) || region.Symbol != "" && region.Address != 0 {
			return fmt.Errorf("regions[%d] needs either a symbol, or an address and a size", i)
		}
	}
	return cmp.Or(
		input.InRange("period", s.Period, time.Millisecond, 100*time.Millisecond),
		input.Require(s.MaxLoad > 0 && s.MaxLoad <= 1, "max_load is a share above 0 and up to 1"),
		input.InRange("before", s.Before, 2*s.Period, 10*time.Second),
		input.InRange("after", s.After, 2*s.Period, 10*time.Second),
		input.InRange("rig_time", s.RigTime, time.Second, 1000*time.Hour),
		input.InRange("singles", s.Singles, 0, 50),
		s.Settings.Validate(),
	)
}
