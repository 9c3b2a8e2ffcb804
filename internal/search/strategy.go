// Package search defines how a strategy proposes tests and learns from their verdicts.
// Strategies are pure: they use no bus, clock, file or log.
package search

import "edrbench/internal/trial"

// Strategy chooses the points to test. It is not safe for concurrent use.
//
// Its state follows from its seed and the cycles it was told, and from nothing else. Ask and Predict
// change nothing, so a campaign resumes by telling a new strategy its stored cycles, without asking.
type Strategy interface {
	// Ask proposes up to n tests or, if n is 0, a cycle of the strategy's own size. Pending lists the
	// points that were proposed and not yet told. The tests are distinct, inside the domain, and
	// neither pending nor told before. An empty batch means that no other candidate is left.
	Ask(n int, pending []trial.Point) Batch
	// Tell closes a cycle.
	Tell(cycle Cycle)
	// Predict estimates, for each point, the probability that it lies in a failure region. A flaky region counts
	// in full, although some of its tests pass.
	Predict(points []trial.Point) []float64
}

// BatchSize is the size of a cycle for the strategies that have no setting for it.
const BatchSize = 4

// Batch is the test set of one cycle.
type Batch struct {
	Tests []Proposal
	// Memo is a few bytes of the strategy's own, such as its place in a sequence. It is stored with
	// the batch and handed back in Tell.
	Memo []byte
}

// Proposal is one test, with the score it had when it was proposed if the strategy scores tests.
type Proposal struct {
	Point trial.Point
	Score *Score
}

// Score is the evolutionary search's fitness of a test, and the mutation step it was proposed with.
type Score struct {
	V1    float64 `json:"V1"`
	V2    float64 `json:"V2"`
	V3    float64 `json:"V3"`
	F     float64 `json:"f"`
	Sigma float64 `json:"sigma"`
}

// Cycle is a finished cycle.
type Cycle struct {
	// Number counts from 1. Cycle 0 has no batch and holds the failures known in advance.
	Number int
	Batch  Batch
	// Outcomes holds passes and failures only. It may lack a test of the batch that the rig could
	// not decide, add failures entered by hand, and turn an earlier pass into a failure.
	Outcomes []trial.Outcome
	// Reruns says how often each of those failures that were run again came back.
	Reruns map[trial.Point]trial.Reproduction `json:"-"`
}
