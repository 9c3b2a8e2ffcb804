package trial

import "time"

// IncidentKind says what held a campaign up.
type IncidentKind string

// Control trials did not pass, another ECU answered, the disk was full, or a test stayed undecided.
const (
	IncidentRigFault     IncidentKind = "rig_fault"
	IncidentBenchChanged IncidentKind = "bench_changed"
	IncidentDiskFull     IncidentKind = "disk_full"
	IncidentLeftOut      IncidentKind = "left_out"
)

// IncidentKinds lists every kind of incident.
func IncidentKinds() []IncidentKind {
	return []IncidentKind{IncidentRigFault, IncidentBenchChanged, IncidentDiskFull, IncidentLeftOut}
}

// Incident is one period of trouble, however long.
type Incident struct {
	ID       int64        `json:"id,omitempty"`
	Campaign int64        `json:"campaign"`
	Kind     IncidentKind `json:"kind"`
	// Rig is empty outside a fleet, and for trouble of the whole campaign.
	Rig string `json:"rig,omitempty"`
	// Reason and Detail describe the latest trial that did not pass.
	Reason Reason    `json:"reason,omitempty"`
	Detail string    `json:"detail"`
	Began  time.Time `json:"began"`
	// Ended is zero while the trouble lasts.
	Ended time.Time `json:"ended,omitzero"`
	// Probes counts the control trials that did not pass.
	Probes   int         `json:"probes,omitempty"`
	Remedies []RemedyUse `json:"remedies,omitempty"`
}

// RemedyUse is how often a remedy was tried in an incident.
type RemedyUse struct {
	Remedy Remedy `json:"remedy"`
	Times  int    `json:"times"`
	// Error is why the latest try failed, if it did.
	Error string `json:"error,omitempty"`
}
