package trial

import "errors"

// Remedy is something that the rig can do to an ECU that stopped working.
type Remedy string

// A UDS reset, the user's power-cycle command, and the user's steps that erase the record store.
const (
	RemedyReset      Remedy = "ecu_reset"
	RemedyPowerCycle Remedy = "power_cycle"
	RemedyErase      Remedy = "erase"
)

// ErrNoRemedy means that the bench file does not say how to apply a remedy.
var ErrNoRemedy = errors.New("the bench file does not configure it")
