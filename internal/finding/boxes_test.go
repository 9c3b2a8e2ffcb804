package finding

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"edrbench/internal/trial"
)

func TestBoundaryNamesTheParametersOfEachDefectAndNoOther(t *testing.T) {
	for _, l := range landscapes() {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			s := newStrategy("boundary", l.domain, 1)
			outcomes := l.run(s, 600)
			if report := Find(l.domain, outcomes, nil); !l.named(report) {
				t.Errorf("got %+v", report.Findings)
			}
			if f1 := l.f1(s); f1 < 0.75 {
				t.Errorf("the map's F1 is %.2f", f1)
			}
		})
	}
}

func TestBoundsComeCloseToTheTruth(t *testing.T) {
	l := supplyDip()
	outcomes := l.run(newStrategy("boundary", l.domain, 2), 600)
	report := Find(l.domain, outcomes, nil)
	if len(report.Findings) != 1 {
		t.Fatalf("got %+v", report.Findings)
	}
	found := report.Findings[0]
	for name, want := range map[string]struct{ low, high, slack float64 }{
		"t_end": {-1500, -300, 5}, "dip_voltage": {6, 8.5, 0.05}, "dip_duration": {145, 400, 5},
	} {
		if got := found.Bounds[name]; math.Abs(got[0]-want.low) > want.slack || math.Abs(got[1]-want.high) > want.slack {
			t.Errorf("%s is bounded by %v, want %+v", name, got, want)
		}
	}
	if !l.judge(found.Example).Failed() {
		t.Errorf("the example %v passes", found.Example)
	}
	if diff := cmp.Diff(report, Find(l.domain, outcomes, nil), cmpopts.EquateComparable(trial.Point{})); diff != "" {
		t.Errorf("a second explanation differs:\n%s", diff)
	}
}

func TestUniformTestsAreExplainedToo(t *testing.T) {
	l := supplyDip()
	outcomes := l.run(newStrategy("random", l.domain, 1), 1000)
	if report := Find(l.domain, outcomes, nil); !l.named(report) {
		t.Errorf("got %+v", report.Findings)
	}
}

func TestALoneFailureNamesNoParameter(t *testing.T) {
	l := landscape{domain: eightAxes()}
	outcomes := l.run(newStrategy("random", l.domain, 1), 200)
	if report := Find(l.domain, outcomes, nil); len(report.Findings) != 0 || report.Coverage.Trials != 200 {
		t.Errorf("a clean campaign gives %+v", report)
	}
	outcomes[7].Verdict, outcomes[7].Reason = trial.Fail, trial.ReasonNoRecord
	found := Find(l.domain, outcomes, nil).Findings
	if len(found) != 1 || len(found[0].Bounds) != 0 || !found[0].Tentative || found[0].Example != outcomes[7].Point {
		t.Errorf("got %+v", found)
	}
}

func TestTheEAGathersMoreFailuresThanChance(t *testing.T) {
	l, failures := supplyDip(), map[string]int{}
	for _, name := range []string{"ea", "random"} {
		outcomes := l.run(newStrategy(name, l.domain, 1), 400)
		for _, outcome := range outcomes {
			if outcome.Failed() {
				failures[name]++
			}
		}
	}
	if failures["random"] == 0 || failures["ea"] < 2*failures["random"] {
		t.Errorf("failures in 400 trials: %v", failures)
	}
}
