package finding

import (
	"math/rand/v2"
	"testing"

	"edrbench/internal/trial"
)

func TestAFailureIsOneRigsOnlyIfTheOthersPassedOftenEnough(t *testing.T) {
	for name, c := range map[string]struct {
		verdicts []RigVerdicts
		want     string
	}{
		"always here, twice not there": {[]RigVerdicts{{"b", 3, 0}, {"a", 0, 2}}, "b"},
		"on two others once each":      {[]RigVerdicts{{"b", 3, 0}, {"a", 0, 1}, {"c", 0, 1}}, "b"},
		"one pass elsewhere":           {[]RigVerdicts{{"b", 3, 0}, {"a", 0, 1}}, ""},
		"flaky here":                   {[]RigVerdicts{{"b", 2, 1}, {"a", 0, 2}}, ""},
		"on two of three":              {[]RigVerdicts{{"b", 3, 0}, {"a", 0, 9}, {"c", 1, 0}}, ""},
		"never tried elsewhere":        {[]RigVerdicts{{"b", 3, 0}}, ""},
	} {
		if _, got := (Rigs{{}: c.verdicts}).At(trial.Point{}); got != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// findOnRigs plays random points on three rigs in turn. Each failure is rerun twice on its rig, and up to twice on others.
func findOnRigs(seed uint64, fails func(rig string, p trial.Point, luck float64) trial.Reason) []Finding {
	domain, names, chance := trial.Domain{Space: trial.DefaultSpace()}, []string{"a", "b", "c"}, rand.New(rand.NewPCG(seed, 1))
	rigs, reruns := Rigs{}, map[trial.Point]Reproduction{}
	var outcomes []trial.Outcome
	for i := range 450 {
		point := domain.Random(chance)
		play := func(later int) trial.Reason {
			reason := fails(names[(i+later)%3], point, chance.Float64())
			rigs.Add(point, names[(i+later)%3], reason != "")
			return reason
		}
		outcome := trial.Outcome{Point: point, Verdict: trial.Pass, Reason: trial.ReasonOK}
		if reason := play(0); reason != "" {
			outcome.Verdict, outcome.Reason = trial.Fail, reason
			play(0)
			play(0)
			reruns[point] = Reproduction{Runs: 2, Failures: rigs[point][0].Failures - 1}
			if play(1) == "" {
				play(2)
			}
		}
		outcomes = append(outcomes, outcome)
	}
	return rigs.Find(domain, outcomes, reruns).Findings
}

func TestOneRigsDefectGetsItsOwnRuleBesideASharedOne(t *testing.T) {
	found := findOnRigs(1, func(rig string, p trial.Point, _ float64) trial.Reason {
		switch {
		case p.Start > -1500:
			return trial.ReasonDeltaV
		case rig == "b" && p.End < -3000:
			return trial.ReasonNoRecord
		}
		return ""
	})
	if len(found) != 2 {
		t.Fatalf("got %+v", found)
	}
	if f := found[0]; f.OnlyOn != "b" || f.Shape != ShapeBand || f.PassesInside != 0 || f.Rigs[0].Passes != f.Failures {
		t.Errorf("got %+v", f)
	}
	if f := found[1]; f.ID != 2 || f.OnlyOn != "" || len(f.Rigs) != 3 || f.Rigs[2].Failures == 0 {
		t.Errorf("got %+v", f)
	}
}

func TestAFlakyDefectOfAllRigsIsNoRigsOwn(t *testing.T) {
	for seed := range uint64(5) {
		for _, f := range findOnRigs(seed, func(_ string, p trial.Point, luck float64) trial.Reason {
			if p.End > -900 && p.End < -500 && luck < 0.5 {
				return trial.ReasonNoRecord
			}
			return ""
		}) {
			if f.OnlyOn != "" {
				t.Errorf("seed %d: got %+v", seed, f)
			}
		}
	}
}
