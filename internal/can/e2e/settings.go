// Package e2e computes and checks the rolling counters and checksums of frames.
package e2e

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"edrbench/internal/input/suggest"
)

// The checksum algorithms.
const (
	XOR         = "xor"
	Sum         = "sum"
	CRC8J1850   = "crc8_j1850"
	E2EProfile1 = "e2e_profile1"
	E2EProfile2 = "e2e_profile2"
	E2EProfile5 = "e2e_profile5"
)

// The ways in which profile 1 takes its data id into the CRC.
const (
	ModeBoth        = "both"
	ModeAlternating = "alt"
	ModeLow         = "low"
	ModeNibble      = "nibble"
)

const dataIDListLen = 16

// Settings names a message's counter and checksum. The zero value protects nothing.
type Settings struct {
	// Counter and Checksum are signal names.
	Counter   string `json:"counter"`
	Checksum  string `json:"checksum"`
	Algorithm string `json:"algorithm"`
	// DataID is for profiles 1 and 5. It is a pointer because 0 is a valid id.
	DataID *int `json:"data_id"`
	// DataIDList is for profile 2: one id for each counter value.
	DataIDList []int `json:"data_id_list"`
	// DataIDMode is for profile 1; empty means ModeBoth.
	DataIDMode string `json:"data_id_mode"`
}

// Validate reports a key that is missing, out of range, or of no use to the algorithm.
func (s Settings) Validate() error {
	s = s.lowerCase()
	algorithms := []string{XOR, Sum, CRC8J1850, E2EProfile1, E2EProfile2, E2EProfile5}
	switch {
	case s.Algorithm == "" && s.Checksum != "":
		return fmt.Errorf("algorithm: a checksum needs one of %s", strings.Join(algorithms, ", "))
	case s.Algorithm != "" && !slices.Contains(algorithms, s.Algorithm):
		return fmt.Errorf("algorithm: %w", suggest.Unknown("algorithm", s.Algorithm, algorithms))
	case s.Algorithm != "" && s.Checksum == "":
		return fmt.Errorf("checksum: %s needs the name of the signal that holds it", s.Algorithm)
	case s.isE2E() && s.Counter == "":
		return fmt.Errorf("counter: %s needs the name of the signal that holds it", s.Algorithm)
	}
	return errors.Join(s.validateDataID(), s.validateDataIDList(), s.validateDataIDMode())
}

func (s Settings) lowerCase() Settings {
	s.Algorithm, s.DataIDMode = strings.ToLower(s.Algorithm), strings.ToLower(s.DataIDMode)
	return s
}

func (s Settings) isE2E() bool {
	return s.Algorithm == E2EProfile1 || s.Algorithm == E2EProfile2 || s.Algorithm == E2EProfile5
}

func (s Settings) validateDataID() error {
	needed, highest := s.Algorithm == E2EProfile1 || s.Algorithm == E2EProfile5, math.MaxUint16
	if s.DataIDMode == ModeNibble {
		highest = 0xFFF
	}
	switch {
	case !needed && s.DataID != nil:
		return fmt.Errorf("data_id: only %s and %s take one", E2EProfile1, E2EProfile5)
	case needed && s.DataID == nil:
		return fmt.Errorf("data_id: %s needs one; the ECU's supplier has it", s.Algorithm)
	case needed && (*s.DataID < 0 || *s.DataID > highest):
		return fmt.Errorf("data_id: %d is not from 0 to 0x%X", *s.DataID, highest)
	}
	return nil
}

func (s Settings) validateDataIDList() error {
	switch needed := s.Algorithm == E2EProfile2; {
	case !needed && len(s.DataIDList) > 0:
		return fmt.Errorf("data_id_list: only %s takes one", E2EProfile2)
	case needed && len(s.DataIDList) != dataIDListLen:
		return fmt.Errorf("data_id_list: %s needs %d ids, not %d", E2EProfile2, dataIDListLen, len(s.DataIDList))
	}
	for _, id := range s.DataIDList {
		if id < 0 || id > math.MaxUint8 {
			return fmt.Errorf("data_id_list: %d is not from 0 to 0xFF", id)
		}
	}
	return nil
}

func (s Settings) validateDataIDMode() error {
	switch modes := []string{ModeBoth, ModeAlternating, ModeLow, ModeNibble}; {
	case s.DataIDMode == "":
	case s.Algorithm != E2EProfile1:
		return fmt.Errorf("data_id_mode: only %s takes one", E2EProfile1)
	case !slices.Contains(modes, s.DataIDMode):
		return fmt.Errorf("data_id_mode: %w", suggest.Unknown("mode", s.DataIDMode, modes))
	}
	return nil
}
