// Package multi holds the strategies, and the explanation of their verdicts, for scenarios with
// parameters beyond t_start and t_end.
package multi

import (
	"slices"

	"edrbench/internal/search"
	"edrbench/internal/search/cube"
	"edrbench/internal/search/multi/rules"
	"edrbench/internal/trial"
)

const batchSize = 4

// ledger remembers every point that was tried.
type ledger struct {
	domain cube.Domain
	// verdicts is empty for a point that was proposed and never decided.
	verdicts map[cube.Vector]trial.Verdict
	// closed is the number of the last cycle that was told.
	closed int
}

func newLedger(domain cube.Domain) *ledger {
	return &ledger{domain: domain, verdicts: map[cube.Vector]trial.Verdict{}}
}

// change is a point that is new to the ledger, or has a new verdict.
type change struct {
	rules.Test
	fresh         bool
	before, after trial.Verdict
}

// record adds a cycle. A failure overrides a pass and is never taken back. Points outside the domain are ignored.
func (l *ledger) record(cycle search.Cycle) []change {
	changes := make([]change, 0, len(cycle.Outcomes))
	for _, outcome := range cycle.Outcomes {
		at, inside := l.domain.Vector(outcome.Point)
		before, tried := l.verdicts[at]
		if inside && outcome.Verdict.Decisive() && before != trial.Fail && before != outcome.Verdict {
			l.verdicts[at] = outcome.Verdict
			test := rules.Test{At: at, Failed: outcome.Failed(), Reason: outcome.Reason}
			changes = append(changes, change{Test: test, fresh: !tried, before: before, after: outcome.Verdict})
		}
	}
	for _, test := range cycle.Batch.Tests {
		if at, inside := l.domain.Vector(test.Point); inside && !l.tried(at) {
			l.verdicts[at] = ""
			changes = append(changes, change{Test: rules.Test{At: at}, fresh: true})
		}
	}
	l.closed = max(l.closed, cycle.Number)
	return changes
}

func (l *ledger) tried(at cube.Vector) bool {
	_, tried := l.verdicts[at]
	return tried
}

// open reports whether a point may join the chosen ones.
func (l *ledger) open(at cube.Vector, chosen []cube.Vector) bool {
	return !l.tried(at) && !slices.Contains(chosen, at)
}

// fill adds untried draws until count are chosen or the domain has none left.
func (l *ledger) fill(chosen []cube.Vector, count int, draw func() cube.Vector) []cube.Vector {
	const patience = 100
	for misses := 0; len(chosen) < count && misses < patience; {
		if at := draw(); l.open(at, chosen) {
			chosen = append(chosen, at)
		} else {
			misses++
		}
	}
	if len(chosen) < count {
		for at := range l.domain.From(draw()) {
			if len(chosen) == count {
				break
			}
			if l.open(at, chosen) {
				chosen = append(chosen, at)
			}
		}
	}
	return chosen
}

func (l *ledger) batch(chosen []cube.Vector) search.Batch {
	var batch search.Batch
	for _, at := range chosen {
		batch.Tests = append(batch.Tests, search.Proposal{Point: l.domain.At(at)})
	}
	return batch
}

// predict gives a tested point its verdict, a point outside the domain 0, and any other the estimate.
func (l *ledger) predict(points []trial.Point, estimate func(at cube.Vector) float64) []float64 {
	chances := make([]float64, len(points))
	for i, point := range points {
		switch at, inside := l.domain.Vector(point); {
		case !inside || l.verdicts[at] == trial.Pass:
		case l.verdicts[at] == trial.Fail:
			chances[i] = 1
		default:
			chances[i] = estimate(at)
		}
	}
	return chances
}
