package characterize

import (
	"testing"

	"edrbench/internal/edr"
)

func TestAContinuousAlgorithmIsPreferredOnlyAtTheRegulationsLevel(t *testing.T) {
	rules := edr.Rules{Profile: new(edr.Profile)}
	rules.Activation.DeltaV, rules.Crash.Accuracy = 0.8, 0.1
	wakeUp := edr.Detector{Kind: edr.WakeUp, Level: edr.Range{Low: 1.5, High: 1.6}}
	for level, want := range map[float64]edr.AlgorithmKind{0.8: edr.Continuous, 1.3: edr.WakeUp} {
		continuous := edr.Detector{Kind: edr.Continuous, Level: edr.Around(level, 0.04)}
		c := candidates{rules: rules, all: []candidate{{Detector: wakeUp}, {Detector: continuous}}}
		if box, _ := c.bounds(); box.Kind != want {
			t.Errorf("beside a continuous algorithm of %g km/h, the kind is %s, want %s", level, box.Kind, want)
		}
	}
}
