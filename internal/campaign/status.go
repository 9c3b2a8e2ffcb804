package campaign

import (
	"time"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// State is what the controller is doing.
type State string

const (
	// StateIdle means that there is no campaign, or that the controller has stopped driving it.
	StateIdle State = "idle"
	// StateStarting lasts until the stored cycles are read and a control trial has passed.
	StateStarting State = "starting"
	// StateRunning means that trials are being played.
	StateRunning State = "running"
	// StatePausing lasts until the trial in progress has its verdict.
	StatePausing State = "pausing"
	// StatePaused waits for Step or Resume.
	StatePaused State = "paused"
	// StateAwaitingVerdicts waits for a person's verdicts on Status.Pending.
	StateAwaitingVerdicts State = "awaiting_verdicts"
	// StateRecovering tries retries and remedies after a control trial that did not pass.
	StateRecovering State = "recovering"
	// StateWaiting probes now and then until Status.Problem clears.
	StateWaiting State = "waiting"
	// StateFinished is final.
	StateFinished State = "finished"
)

// States lists every state.
func States() []State {
	return []State{
		StateIdle, StateStarting, StateRunning, StatePausing, StatePaused, StateAwaitingVerdicts,
		StateRecovering, StateWaiting, StateFinished,
	}
}

// Status is a snapshot of the controller and its current campaign.
type Status struct {
	State State `json:"state"`
	// Campaign is the id of the current campaign, or 0.
	Campaign int64        `json:"campaign"`
	Name     string       `json:"name"`
	Mode     store.Mode   `json:"mode,omitempty"`
	Strategy string       `json:"strategy,omitempty"`
	Seed     uint64       `json:"seed"`
	Space    trial.Space  `json:"space"`
	Budget   store.Budget `json:"budget"`
	// Bench is the campaign's or, until it has started, the one that the rig last identified.
	Bench trial.Target `json:"bench"`
	store.Progress
	// Outlining is set while the findings' edges are tested, after the search's budget. OutlineLimit is the most such tests.
	Outlining    bool `json:"outlining,omitempty"`
	OutlineLimit int  `json:"outline_limit,omitempty"`
	// Defects counts the checks that the ECU fails with the crash alone. They are findings, but not among the Failures.
	Defects int             `json:"crash_alone_defects,omitempty"`
	End     store.EndReason `json:"end_reason,omitempty"`
	// Completeness has a shortfall only once the campaign has finished. Until then it is simply not complete.
	store.Completeness
	// Resumed is set if the campaign was started by an earlier process or call.
	Resumed bool `json:"resumed"`
	// Paused is set while the campaign is held, or will be after its step or its set of manual tests.
	Paused bool `json:"paused"`
	// StepUntil is the cycle after which a step pauses again, or 0.
	StepUntil int `json:"step_until,omitempty"`
	// Pending lists the tests of the current cycle that have no verdict yet.
	Pending []trial.Point `json:"pending,omitempty"`
	// Sigma is the mutation step of the current cycle in milliseconds, if the strategy has one.
	Sigma float64 `json:"sigma,omitempty"`
	// LargestGap is how far the point furthest from every tested one is from them, in milliseconds.
	LargestGap float64 `json:"largest_gap_ms,omitempty"`
	// LastResult is the time of the latest pass or fail of a proposed test.
	LastResult time.Time `json:"last_result,omitzero"`
	// Problem is the trouble that holds the campaign up.
	Problem *trial.Incident `json:"problem,omitempty"`

	// Serving is set if campaigns are started on request.
	Serving bool `json:"serving"`
	// ClearedBefore is the campaign at which this process last cleared the history.
	ClearedBefore int64 `json:"cleared_before,omitempty"`

	// Rigs lists a fleet's rigs by name. In an Event they have only their counts and benches.
	Rigs []RigStatus `json:"rigs,omitempty"`

	// The rest is read when Controller.Status is called, and is zero in an Event.
	Fleet         bool         `json:"fleet,omitempty"`
	Health        trial.Health `json:"health"`
	DiskFreeBytes uint64       `json:"disk_free_bytes"`
	EvidenceBytes int64        `json:"evidence_bytes"`
}

// Ready reports whether the controller is past its start and nothing holds it up.
func (s Status) Ready() bool { return s.State != StateStarting && s.Problem == nil }

// Fraction is the share of the nearest budget that is used, from 0 to 1. It is 0 without a budget.
func (s Status) Fraction() float64 {
	if s.State == StateFinished && s.End != store.EndStopped {
		return 1
	}
	share := func(used, limit int64) float64 {
		if limit == 0 {
			return 0
		}
		return min(1, float64(used)/float64(limit))
	}
	cycles := s.Cycle
	if len(s.Pending) > 0 && !s.Outlining {
		cycles--
	}
	return max(share(int64(s.Tested), int64(s.Budget.Trials)), share(int64(cycles), int64(s.Budget.Cycles)),
		share(int64(s.Running), int64(s.Budget.Duration)))
}

// Event tells an observer of a change. At most one of Trial, Remedy and Incident is set.
type Event struct {
	Status Status
	// Trial has just been committed. Its id is 0 for a late probe of a long outage, which is only counted.
	Trial *store.Trial
	// Revised is set if Trial was reported before with an undecided verdict, and is now a hang.
	Revised bool
	// Remedy has just been applied.
	Remedy *trial.RemedyUse
	// Incident has just begun.
	Incident *trial.Incident
}

// Observer hears of every change, one at a time. Observe must return quickly, and of the controller's
// methods it may call only Status and Alive. An observer that also has a method
// Watch(status func() Status) is handed Controller.Status when the controller is made.
type Observer interface {
	Observe(Event)
}

// ObserverFunc makes a function an Observer.
type ObserverFunc func(Event)

// Observe calls f.
func (f ObserverFunc) Observe(event Event) { f(event) }

// Status returns the latest snapshot, without waiting for the loop.
func (c *Controller) Status() Status {
	status := *c.published.Load()
	if c.fleet == nil {
		status.Health = c.worker.Health()
	} else {
		status.addFleet(c.fleet.Rigs())
	}
	status.EvidenceBytes = c.store.EvidenceBytes()
	// A folder that cannot be examined reads as full, which is what an alert should see.
	status.DiskFreeBytes, _ = c.store.FreeBytes()
	return status
}

// publish takes a snapshot and tells the observers. The caller holds mu.
func (c *Controller) publish(event Event) {
	status := Status{State: StateIdle, Bench: c.bench, Space: c.setup.Search.Space}
	if c.current != nil {
		status = c.current.status()
		if !c.current.Started() {
			status.Bench = c.bench
		}
	}
	status.Serving, status.ClearedBefore = c.serving, c.clearedBefore
	c.published.Store(&status)
	event.Status = status
	for _, observer := range c.observers {
		observer.Observe(event)
	}
}
