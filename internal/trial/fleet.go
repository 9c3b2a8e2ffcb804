package trial

import "time"

// Fleet is many workers as their campaign sees them. Jobs wait in a queue, which lends each to one rig at a time.
type Fleet interface {
	// Announce replaces what the workers know of the campaign. It does not wait.
	Announce(Notice)
	// Offer lists all open jobs, whether they wait or are being played, and withdraws the others. It does not wait.
	Offer([]Job)
	// Deliveries come one at a time, in each worker's order. One may come twice.
	Deliveries() <-chan Receipt
	// Rigs lists those that are present, by name. Changed signals that the list is another.
	Rigs() []RigState
	Changed() <-chan struct{}
}

// Receipt is a delivery that comes again unless Ack is called. Call that after the commit.
type Receipt struct {
	Delivery
	Ack func()
}

// Notice is what the workers of a fleet know of the campaign.
type Notice struct {
	// Campaign differs between data folders too. While it is empty, the workers wait.
	Campaign string
	Created  time.Time
	Terms    Assignment
	// Paused keeps the workers from taking jobs.
	Paused bool
	// Resumes changes to cut each rig's backoff short, and to make it play a control trial.
	Resumes int
	// Conformance is set for the regulation's tests. The other two are the flags that chose them.
	Conformance, AllowLocking bool
	Only                      []string
}

// RigActivity says whether a rig of a fleet takes jobs. Only a ready one does.
type RigActivity string

// A rig is starting until a control trial has passed. A refused one is not the campaign's bench.
const (
	RigStarting RigActivity = "starting"
	RigReady    RigActivity = "ready"
	RigOutage   RigActivity = "outage"
	RigRefused  RigActivity = "refused"
)

// RigState is what a worker says of its rig.
type RigState struct {
	Name     string
	Activity RigActivity
	// Detail is the cause of an outage or a refusal.
	Detail string
	Bench  Target
	Health Health
	// Held counts the failures that wait for a witness. Their jobs are still open.
	Held          int
	AllowsLocking bool
	Version       string
}
