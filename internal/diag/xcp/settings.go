package xcp

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/input"
)

// Settings say how to reach one ECU's XCP slave.
type Settings struct {
	// CommandID is the master's id. ResponseID is the slave's, for replies and usually for DAQ packets too.
	CommandID  uint32 `json:"command_id"`
	ResponseID uint32 `json:"response_id"`
	// DAQIDs are further ids of DAQ packets, for a slave that does not tell them.
	DAQIDs []uint32 `json:"daq_ids"`
	// ExtendedIDs makes all ids 29-bit ones. An id above 0x7FF always is.
	ExtendedIDs   bool `json:"extended_ids"`
	FD            bool `json:"fd"`
	BitRateSwitch bool `json:"bit_rate_switch"`
	// Event is the channel of the task after which the memory is sampled.
	Event            int           `json:"event"`
	AddressExtension int           `json:"address_extension"`
	Timeout          time.Duration `json:"timeout"`
	// KeyCommand gets the resource and the seed in hex as two more arguments, and prints the key in hex.
	KeyCommand []string      `json:"key_command"`
	KeyTimeout time.Duration `json:"key_timeout"`
}

// DefaultSettings are those of the reference bench.
func DefaultSettings() Settings {
	return Settings{CommandID: 0x7A0, ResponseID: 0x7A1, BitRateSwitch: true, Timeout: 250 * time.Millisecond, KeyTimeout: 4 * time.Second}
}

// Validate reports the first bad value, by its key.
func (s Settings) Validate() error {
	for i, id := range s.DAQIDs {
		if err := cmp.Or(s.id(id).Validate(), input.Require(id != s.CommandID, "it must differ from command_id")); err != nil {
			return fmt.Errorf("daq_ids[%d]: %w", i, err)
		}
	}
	return cmp.Or(
		input.Under("command_id", s.CommandCANID().Validate()),
		input.Under("response_id", s.ResponseCANID().Validate()),
		input.Require(s.CommandID != s.ResponseID, "command_id and response_id must differ"),
		input.InRange("event", s.Event, 0, math.MaxUint16),
		input.InRange("address_extension", s.AddressExtension, 0, math.MaxUint8),
		input.InRange("timeout", s.Timeout, time.Millisecond, time.Minute),
		input.InRange("key_timeout", s.KeyTimeout, time.Millisecond, time.Minute),
		input.Require(len(s.KeyCommand) == 0 || s.KeyCommand[0] != "", "key_command must start with a program"),
	)
}

// CommandCANID is the id that the master sends.
func (s Settings) CommandCANID() can.ID { return s.id(s.CommandID) }

// ResponseCANID is the id that the slave sends.
func (s Settings) ResponseCANID() can.ID { return s.id(s.ResponseID) }

// SlaveCANIDs lists the ids that the slave is said to send, the replies' first.
func (s Settings) SlaveCANIDs() []can.ID {
	ids := []can.ID{s.ResponseCANID()}
	for _, id := range s.DAQIDs {
		ids = append(ids, s.id(id))
	}
	return ids
}

func (s Settings) id(value uint32) can.ID {
	return can.ID{Value: value, Extended: s.ExtendedIDs || value > can.MaxStandardID}
}

// Frame is a packet on an id. It is padded to eight bytes at least, as some slaves demand.
func (s Settings) Frame(id can.ID, packet []byte) can.Frame {
	frame := can.Frame{ID: id, FD: s.FD, BitRateSwitch: s.FD && s.BitRateSwitch}
	frame.Len = uint8(can.PaddedLen(max(copy(frame.Data[:], packet), can.MaxClassicLen)))
	return frame
}

func (s Settings) longestFrame() int {
	if s.FD {
		return can.MaxFDLen
	}
	return can.MaxClassicLen
}
