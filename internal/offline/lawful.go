package offline

import (
	"edrbench/internal/edr"
	"edrbench/internal/judge"
)

// ByModel is a judge that takes the ECU's algorithm from a model.
func ByModel(j *judge.Judge, model *edr.Model) *judge.Judge {
	modelled := *j
	modelled.Rules.Model, modelled.WriteTimeout = model, max(j.WriteTimeout, model.SlowestWrite())
	return &modelled
}

// Lawful has judges for an ECU of which nothing is known. Together they allow every algorithm that a
// characterisation could find.
func Lawful(j *judge.Judge) []*judge.Judge {
	const longestHold = 5000
	activation := j.Rules.Activation
	continuous := edr.Detector{
		Kind: edr.Continuous, TimeZero: edr.WindowStart, Window: edr.Millis(activation.Window),
		Level: edr.Around(activation.DeltaV, j.Rules.Crash.Accuracy), Hold: edr.Range{Low: 1, High: longestHold}, Lag: edr.Range{High: 10},
	}
	atThreshold, wakeUp := continuous, continuous
	atThreshold.TimeZero = edr.ThresholdReached
	wakeUp.Kind, wakeUp.Window, wakeUp.Gather = edr.WakeUp, 1, edr.Range{High: 1}
	judges := []*judge.Judge{j, ByModel(j, &edr.Model{Detector: continuous}), ByModel(j, &edr.Model{Detector: atThreshold})}
	// One range of all levels would allow a low level's early time zero together with a high level's early end.
	for _, wakeUp.Level = range []edr.Range{{Low: floor, High: 2}, {Low: 2, High: 3}, {Low: 3, High: 5}, {Low: 5, High: 10}} {
		judges = append(judges, ByModel(j, &edr.Model{Detector: wakeUp}))
	}
	return judges
}
