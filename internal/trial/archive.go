package trial

// State is what an archive knows of a point. It only ever rises, so a failure overrides a pass and is
// never taken back.
type State uint8

// An Undecided point was proposed and got neither a pass nor a fail.
const (
	Untried State = iota
	Undecided
	Passed
	Failed
)

// Change is a rise in the state of a point.
type Change struct {
	Point         Point
	Reason        Reason
	Before, After State
}

// Archive remembers the points that were tried, and their verdicts.
type Archive struct {
	contains func(Point) bool
	states   map[Point]State
	changes  []Change
	decided  int
}

// NewArchive returns an empty archive. It ignores the points for which contains is false.
func NewArchive(contains func(Point) bool, outcomes ...Outcome) *Archive {
	a := &Archive{contains: contains, states: map[Point]State{}}
	for _, outcome := range outcomes {
		a.Add(outcome)
	}
	return a
}

// Add notes an outcome, and reports whether it raised the state of its point.
func (a *Archive) Add(outcome Outcome) bool {
	change := Change{Point: outcome.Point, Reason: outcome.Reason, Before: a.states[outcome.Point], After: Undecided}
	switch outcome.Verdict {
	case Pass:
		change.After = Passed
	case Fail:
		change.After = Failed
	}
	if change.After <= change.Before || !a.contains(outcome.Point) {
		return false
	}
	if change.Before < Passed && change.After >= Passed {
		a.decided++
	}
	a.states[outcome.Point], a.changes = change.After, append(a.changes, change)
	return true
}

// State returns what is known of a point.
func (a *Archive) State(p Point) State { return a.states[p] }

// Decided counts the points that passed or failed.
func (a *Archive) Decided() int { return a.decided }

// Changes lists every change in order. The list only grows, so a reader can keep its place in it.
func (a *Archive) Changes() []Change { return a.changes }

// Outcomes yields the present verdict of each point that passed or failed, in the order in which they came.
func (a *Archive) Outcomes(yield func(Outcome) bool) {
	for _, change := range a.changes {
		outcome := Outcome{Point: change.Point, Verdict: Pass, Reason: change.Reason}
		if change.After == Failed {
			outcome.Verdict = Fail
		}
		if change.After >= Passed && change.After == a.states[change.Point] && !yield(outcome) {
			return
		}
	}
}
