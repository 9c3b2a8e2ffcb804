package conform

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"edrbench/internal/edr"
	"edrbench/internal/judge"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// Runner plays a catalogue's tests on one rig. It is a worker.Bench.
type Runner struct {
	*worker.Tester
	Catalogue *Catalogue
}

// Run plays the test of a point, or the crash alone as a witness.
func (r Runner) Run(ctx context.Context, request trial.Request) (trial.Result, error) {
	if result, learnt := r.Prepare(ctx); !learnt {
		return result, ctx.Err()
	}
	p := r.newPlay(request.Variation)
	if request.Control {
		return r.RunScript(ctx, request, p.plainCrash(), nil)
	}
	t, known := testOf(request.Point)
	if !known {
		return trial.Result{}, fmt.Errorf("%v is no conformance test", request.Point)
	}
	if t.power && !p.canCutPower {
		t = t.unplayable(needsPower)
	}
	// Only the tests that the user allowed to lock may do so, unless the bench file allows it for all.
	usual, forTest := r.Rig.Stimulus, *r.Rig.Stimulus
	forTest.AllowLocking = usual.AllowLocking || t.locks > 0
	r.Rig.Stimulus = &forTest
	defer func() { r.Rig.Stimulus = usual }()

	if t.locks > 0 {
		slots, err := r.Slots(ctx)
		if err != nil {
			return r.Failed(err), ctx.Err()
		}
		p.held = (&trial.Snapshot{Slots: slots}).Records()
	}
	procedure := trial.Procedure{Actions: append([]trial.Action{trial.Read()}, t.actions(p)...), Variation: request.Variation}
	recording, err := r.Perform(ctx, procedure, false, nil, func(recording *trial.Recording) bool {
		return p.judge.Decide(recording).Verdict == trial.Pass
	})
	if err != nil {
		return trial.Result{}, err
	}
	result := p.judge.Decide(recording)
	if result.Verdict.Decisive() {
		r.conclude(t, &outcome{play: p, recording: recording, judged: &result, matches: p.judge.Matches(recording)})
	}
	if result.Verdict != trial.Pass || r.TracePasses {
		result.Trace = r.Rig.Trace()
	}
	return result, nil
}

// newPlay makes the judge stricter than in a search: it leaves out no known defect, and holds each
// pre-crash element to its own accuracy.
func (r Runner) newPlay(variation uint64) *play {
	strict := *r.Judge
	strict.AllClauses, strict.Conditions, strict.DSSAD = true, nil, nil
	model := edr.Model{Detector: strict.Rules.Detector(), Slots: strict.Layout.SlotCount(), Overwrites: true}
	if strict.Rules.Model != nil {
		model = *strict.Rules.Model
		model.Defects, strict.Rules.Model = nil, &model
	}
	return &play{
		Bench: r.Catalogue.bench, judge: &strict, model: model, variation: variation,
		canErase: r.Rig.Can(trial.ActionErase), canCutPower: r.Rig.Can(trial.ActionPowerOff),
		resetsToRead: len(r.Rig.Readout.Before) > 0, patience: r.Patience(false),
		canPlay: func(script trial.Script) bool { return r.Rig.Stimulus.Prove(script) == nil },
	}
}

// conclude replaces the judge's verdict on all records by the test's on its own clauses.
func (r Runner) conclude(t test, o *outcome) {
	result := o.judged
	if o.matches[0].Record == nil && !t.firstMayBeLost {
		o.note(cmp.Or(t.direction, "trigger.frontal"), false, "%s", o.judgeSays("record").Detail)
	} else {
		t.check(o)
	}
	for _, clause := range r.Catalogue.Clauses {
		if t.exercises(clause.ID) && !slices.ContainsFunc(o.results, func(found trial.ClauseResult) bool { return found.ID == clause.ID }) {
			o.results = append(o.results, trial.ClauseResult{ID: clause.ID, Result: trial.Inconclusive, Detail: "the crash of its test has no record"})
		}
	}
	// A clause that the regulation or the user left out fails nothing. A lost record always does.
	o.results = slices.DeleteFunc(o.results, func(found trial.ClauseResult) bool {
		wanted := slices.ContainsFunc(r.Catalogue.Clauses, func(clause Clause) bool { return clause.ID == found.ID && clause.Needs == "" })
		return !wanted && (found.Result != trial.Fail || !strings.HasPrefix(found.ID, "trigger."))
	})
	result.Verdict, result.Reason, result.Detail = trial.Pass, trial.ReasonOK, t.name+": no clause failed"
	if i := slices.IndexFunc(o.results, func(found trial.ClauseResult) bool { return found.Result == trial.Fail }); i >= 0 {
		topic, _, _ := strings.Cut(o.results[i].ID, ".")
		result.Verdict, result.Reason, result.Detail = trial.Fail, trial.Reason(topic), t.name+": "+o.results[i].Detail
		if topic == "trigger" {
			result.Reason = trial.ReasonNoRecord
		}
	}
	for i := range o.results {
		if found := &o.results[i]; found.Result == trial.Fail {
			found.Detail = t.name + ": " + found.Detail
		}
	}
	result.Evidence.Clauses, result.Feedback = o.results, &trial.Feedback{Clauses: o.results}
}

// outcome is a test that has been played, while its clauses are checked.
type outcome struct {
	*play
	recording *trial.Recording
	judged    *trial.Result
	matches   []judge.Match
	results   []trial.ClauseResult
}

// add keeps the first failure of a clause, or else its first pass.
func (o *outcome) add(result trial.ClauseResult) {
	i := slices.IndexFunc(o.results, func(other trial.ClauseResult) bool { return other.ID == result.ID })
	switch {
	case i < 0:
		o.results = append(o.results, result)
	case o.results[i].Result != trial.Fail && result.Result == trial.Fail, o.results[i].Result == trial.NotExercised:
		o.results[i] = result
	}
}

func (o *outcome) note(id string, passed bool, format string, arguments ...any) {
	result := trial.ClauseResult{ID: id, Result: trial.Fail, Detail: fmt.Sprintf(format, arguments...)}
	if passed {
		result.Result = trial.Pass
	}
	o.add(result)
}

func (o *outcome) skip(id, needs string) {
	o.add(trial.ClauseResult{ID: id, Result: trial.NotExercised, Detail: "it needs " + needs})
}

func (o *outcome) judgeSays(id string) trial.ClauseResult {
	clauses := o.judged.Evidence.Clauses
	return clauses[slices.IndexFunc(clauses, func(clause trial.ClauseResult) bool { return clause.ID == id })]
}

// value reads a single value of a record. It is nil for a fill value, and for a field that the layout lacks.
func (o *outcome) value(record []byte, name string) *float64 {
	if field := o.Layout.Find(name); field != nil && len(record) >= o.Layout.Size {
		return field.Value(record, 0)
	}
	return nil
}

// expect notes whether a value of a record lies within a range, and adds it to the evidence.
func (o *outcome) expect(id, name, what string, recorded *float64, allowed edr.Range) {
	field, text := o.Layout.Find(name), "no value"
	if field == nil {
		return
	}
	if recorded != nil {
		text = edr.WithUnit(*recorded, field.Unit)
	}
	passed := recorded != nil && allowed.Overlaps(edr.Exactly(*recorded))
	detail := fmt.Sprintf("%s %s: recorded %s, allowed %s", name, what, text, strings.TrimSpace(allowed.Text(field.Unit)))
	o.note(id, passed, "%s", detail)
	topic, _, _ := strings.Cut(id, ".")
	o.judged.Evidence.Checks = append(o.judged.Evidence.Checks, trial.Check{
		Name: name, Unit: field.Unit, Reason: trial.Reason(topic), Passed: passed, Detail: detail,
		Samples: []trial.Sample{{Expected: (allowed.Low + allowed.High) / 2, Low: allowed.Low, High: allowed.High, Recorded: recorded, Passed: passed}},
	})
}

// storeAt is the last whole snapshot that ended by a time.
func (o *outcome) storeAt(t float64) *trial.Snapshot { return lastWhole(o.recording.Snapshots, t) }

func lastWhole(snapshots []trial.Snapshot, t float64) *trial.Snapshot {
	last := &snapshots[0]
	for i := range snapshots {
		if snapshots[i].Whole && snapshots[i].Ended <= t {
			last = &snapshots[i]
		}
	}
	return last
}
