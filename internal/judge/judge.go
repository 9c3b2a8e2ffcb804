// Package judge decides whether an ECU recorded what it had to. It is a pure function of a Recording:
// it knows no bus, no rig and no plan. Times are whole milliseconds, and speeds are in km/h.
package judge

import (
	"fmt"
	"slices"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// Judge holds what is known about the regulation and the ECU. It never changes.
type Judge struct {
	Rules    edr.Rules
	Layout   *edr.Layout
	Elements []edr.Element
	// WriteTimeout is how long after a pulse the ECU may take to show its record.
	WriteTimeout time.Duration
	// AllClauses also checks what the regulation leaves to the maker's own statement, such as the acceleration under Part 563.
	AllClauses bool
	// Conditions and DSSAD may be nil.
	Conditions *Conditions
	DSSAD      *edr.DSSAD
}

// Decide judges every crash in the Recording against its own record.
func (j *Judge) Decide(recording *trial.Recording) trial.Result {
	result := trial.Result{
		Stimulated: recording.Stimulated, Drive: recording.Drive, Phases: recording.Phases, SendError: recording.SendError,
		Evidence: trial.Evidence{Recording: recording, Stimulus: recording.Acceleration[trial.X].TimedValues()},
	}
	if len(recording.Snapshots) > 0 {
		first := &recording.Snapshots[0]
		result.SlotsFull = first.Whole && len(first.Records()) == len(first.Slots)
	}
	fault := recording.Fault
	if fault == nil {
		fault = j.decide(recording, &result)
	}
	if fault != nil {
		result.Verdict, result.Reason, result.Detail = fault.Reason.Verdict(), fault.Reason, fault.Detail
	}
	return result
}

// decide fills in a pass or a failure, or returns why the Recording bears out neither.
func (j *Judge) decide(recording *trial.Recording, result *trial.Result) *trial.Fault {
	scene := j.newScene(recording)
	crashes := scene.findCrashes()
	if len(crashes) == 0 {
		return &trial.Fault{
			Reason: trial.ReasonStimulusLevel,
			Detail: fmt.Sprintf("the crash pulse as sent did not reach the recording level of %v", j.Rules.Recording),
		}
	}
	cases := scene.match(crashes)
	var findings []finding
	for _, c := range cases {
		findings = append(findings, c.findings...)
		findings = append(findings, scene.waive(c.checkConditions()))
	}
	findings = append(findings, scene.checkLog(cases[len(cases)-1])...)

	evidence := &result.Evidence
	evidence.Clauses, evidence.Record = summarise(findings), cases[len(cases)-1].record
	for _, f := range findings {
		evidence.Checks, evidence.Waived = append(evidence.Checks, f.checks...), append(evidence.Waived, f.waived...)
	}
	if i := slices.IndexFunc(findings, func(f finding) bool { return f.result() == trial.Fail }); i >= 0 {
		failed := findings[i].failedCheck()
		result.Verdict, result.Reason, result.Detail = trial.Fail, failed.Reason, failed.Detail
		if of := findings[i].of; of != nil && len(cases) > 1 {
			evidence.Record, result.Detail = of.record, fmt.Sprintf("the crash at %d ms: %s", of.event.wake, failed.Detail)
		}
		return nil
	}
	if i := slices.IndexFunc(findings, func(f finding) bool { return f.doubt != nil }); i >= 0 {
		return findings[i].doubt
	}
	result.Verdict, result.Reason, result.Detail = trial.Pass, trial.ReasonOK, "the crash was recorded correctly"
	switch last := cases[len(cases)-1]; {
	case len(cases) > 1:
		result.Detail = fmt.Sprintf("each of the %d crashes was recorded correctly", len(cases))
	case scene.beganAsTrivial(last.event):
		result.Reason = trial.ReasonMerged
		result.Detail = fmt.Sprintf("the trivial event and the crash were recorded as one, from %d ms", last.event.zero)
	}
	if len(evidence.Waived) > 0 {
		result.Detail += ", apart from the known defect in " + evidence.Waived[0].Name
	}
	return nil
}
