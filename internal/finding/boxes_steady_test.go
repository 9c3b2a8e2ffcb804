package finding

import (
	"math/rand/v2"
	"testing"

	"edrbench/internal/trial"
)

// Beside the defect's side lies a sliver that fails for only some values of another parameter.
func TestRerunsTellASliverFromABlurredEdge(t *testing.T) {
	domain := trial.Domain{Space: trial.DefaultSpace(), Parameters: trial.Parameters{{Name: "a", Max: 1000, Type: trial.Int}}}
	random := rand.New(rand.NewPCG(1, 1))
	var outcomes []trial.Outcome
	add := func(start, a int) {
		at := domain.Vector(trial.Point{Start: start, End: -random.IntN(1000)})
		at[2] = float64(a)
		outcome := trial.Outcome{Point: domain.At(at), Verdict: trial.Pass}
		if start >= -4000 && (start <= -3000 || start <= -2980 && a%2 == 0) {
			outcome.Verdict, outcome.Reason = trial.Fail, trial.ReasonDeltaV
		}
		outcomes = append(outcomes, outcome)
	}
	for i := range 300 {
		add(-1001-random.IntN(4000), random.IntN(1000))
		if i < 30 {
			add(-3005+i, 2*random.IntN(500)+i%2)
		}
	}
	for reproduced, steady := range map[int]bool{2: true, 1: false} {
		reruns := map[trial.Point]Reproduction{}
		for _, outcome := range outcomes {
			if outcome.Failed() {
				reruns[outcome.Point] = Reproduction{Runs: 2, Failures: reproduced}
			}
		}
		found := Find(domain, outcomes, reruns).Findings[0]
		exact := found.Bounds["t_start"][1] <= -2999 && found.PassesInside == 0 && found.Blur == 0
		if reach := found.Bounds["t_start"][1] + found.Uncertainty["t_start"][1]; reach < -2981 {
			t.Errorf("the uncertainty ends at %g, before the sliver does", reach)
		}
		if found.Steady != steady || exact != steady {
			t.Errorf("with %d of 2 reruns failing, got %+v", reproduced, found)
		}
	}
}
