package trial

import "time"

// Procedure is what a rig is asked to do. It is plain data.
type Procedure struct {
	Actions []Action `json:"actions"`
	// Variation selects the drive before each crash. Procedures close together must use different values.
	Variation uint64 `json:"variation"`
	// Follows is that of a Request.
	Follows uint64 `json:"follows,omitempty"`
}

// ActionKind says what an Action does.
type ActionKind string

// The actions of a Procedure. Erase runs the user's steps that empty the record store.
const (
	ActionRead       ActionKind = "read"
	ActionPlay       ActionKind = "play"
	ActionWait       ActionKind = "wait"
	ActionReset      ActionKind = "ecu_reset"
	ActionPowerCycle ActionKind = "power_cycle"
	ActionPowerOff   ActionKind = "power_off"
	ActionPowerOn    ActionKind = "power_on"
	ActionErase      ActionKind = "erase"
)

// Action is one part of a Procedure.
type Action struct {
	Kind   ActionKind `json:"kind"`
	Script Script     `json:"script,omitzero"`
	// Duration is the length of a wait. A read is repeated until this long after the last script.
	Duration time.Duration `json:"duration_ns,omitempty"`
}

// Read takes one snapshot of the record store.
func Read() Action { return Action{Kind: ActionRead} }

// Poll takes snapshots until one has begun this long after the last script, or the caller has seen enough.
func Poll(timeout time.Duration) Action { return Action{Kind: ActionRead, Duration: timeout} }

// Play sends a script, after a lead-in that fills the ECU's pre-crash buffer.
func Play(script Script) Action { return Action{Kind: ActionPlay, Script: script} }

// Wait lets the restbus run.
func Wait(duration time.Duration) Action { return Action{Kind: ActionWait, Duration: duration} }

// Next is the caller's answer when a rig shows it something new in the record store.
type Next int

// The rig goes on reading, goes on to the next action, or ends the Procedure.
const (
	KeepReading Next = iota
	StopReading
	CallOff
)
