package boundary

import (
	"edrbench/internal/search"
	"edrbench/internal/trial"
)

func outcome(p trial.Point, failed bool) trial.Outcome {
	if failed {
		return trial.Outcome{Point: p, Verdict: trial.Fail, Reason: trial.ReasonNoRecord, Source: trial.SourceRig}
	}
	return trial.Outcome{Point: p, Verdict: trial.Pass, Reason: trial.ReasonOK, Source: trial.SourceRig}
}

// play runs cycles until the budget or the space is used up, and returns them.
func play(s *Strategy, budget int, fails func(trial.Point) bool) []search.Cycle {
	var cycles []search.Cycle
	for used := 0; used < budget; {
		cycle := search.Cycle{Number: len(cycles) + 1, Batch: s.Ask()}
		if len(cycle.Batch.Tests) == 0 {
			break
		}
		for _, test := range cycle.Batch.Tests {
			cycle.Outcomes = append(cycle.Outcomes, outcome(test.Point, fails(test.Point)))
		}
		s.Tell(cycle)
		cycles, used = append(cycles, cycle), used+len(cycle.Outcomes)
	}
	return cycles
}
