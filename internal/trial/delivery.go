package trial

import (
	"encoding/json"
	"io"
	"time"
)

// Delivery is one message from a worker to its campaign. It has one of Runs, Verified, Closed,
// Incident and Outage.
type Delivery struct {
	// Worker and Number identify the delivery. A worker counts from 1, and delivers in that order.
	Worker string
	Number int
	// In a fleet, Rig and Campaign say where the delivery comes from. Model is the rig's ECU model, and comes with Bench.
	Rig, Campaign string
	Model         json.RawMessage `json:",omitempty"`
	// Bench answered the control trial that ends Runs. In an Outage it is the wrong bench that answers.
	Bench Target
	// Runs are stored together, in the order in which they were played.
	Runs []*Run
	// Verified says that a control trial has passed, which ends any outage.
	Verified bool
	// Closed is the outcome of a job whose attempts are used up. It revises the last of them.
	Closed *Run
	// Incident is stored once. With it, Pause is the reason why the campaign must wait for a person.
	Incident *Incident
	Pause    string
	// Outage is the latest state of the current outage. With it, Remedy has just been applied.
	Outage *Incident
	Remedy *RemedyUse
}

// Run is one trial that a worker played.
type Run struct {
	Job int
	Request
	Rerun bool
	// RerunOf is that of the job.
	RerunOf int64
	Time    time.Time
	// Result has no Trace. Frames holds it, as a candump log, if the campaign keeps it.
	Result
	Frames []byte
	// Concludes makes the verdict the outcome of the job.
	Concludes    bool
	Reproduction Reproduction
	// CountOnly marks a late control trial of a long outage, which is counted but not stored.
	CountOnly bool
}

// Traced returns the result with its Trace.
func (r *Run) Traced() Result {
	result := r.Result
	if r.Frames != nil {
		result.Trace = func(w io.Writer) error {
			_, err := w.Write(r.Frames)
			return err
		}
	}
	return result
}

// Reproduction is how often a failure came back when it was run again.
type Reproduction struct {
	// Reruns counts the reruns that got a pass or a fail. It is 0 for a failure that was not rerun.
	Reruns int `json:"reruns,omitempty"`
	// Reproduced counts the reruns that failed.
	Reproduced int `json:"reproduced,omitempty"`
}
