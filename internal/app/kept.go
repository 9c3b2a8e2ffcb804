package app

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/rig"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/sim"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// Follow makes the rig plan and judge as a campaign does. One that has started keeps its model, or its lack of
// one, and never probes. The caller must check that the campaign's ECU answers.
func (l *Learner) Follow(c store.Campaign) error {
	if !c.Started() {
		l.ecu, l.tester.Learn = "", l.ensureCurrent(c.Created)
		return l.adopt(nil)
	}
	l.tester.Learn = nil
	if c.Model == nil {
		return l.adopt(nil)
	}
	return l.UseModel(c.Model)
}

// ensureCurrent is ensure, but probes again if a model from before a campaign lists a defect that has gone.
// Mended firmware often keeps its identification.
func (l *Learner) ensureCurrent(since time.Time) func(context.Context) error {
	var confirmed *edr.Model
	return func(ctx context.Context) error {
		err := l.ensure(ctx)
		model := l.Model()
		if err != nil || model == nil || model == confirmed || len(model.Defects) == 0 || model.Learnt.After(since) {
			return err
		}
		result, err := l.provokeDefects(ctx, 0)
		switch {
		case err != nil:
			return err
		case !result.Verdict.Decisive():
			return &trial.Fault{Reason: result.Reason, Detail: result.Detail}
		case slices.ContainsFunc(model.Defects, func(defect edr.Defect) bool { return !shows(result, defect) }):
			model, err = l.Characterize(ctx)
		}
		confirmed = model
		return err
	}
}

func shows(result trial.Result, defect edr.Defect) bool {
	return slices.ContainsFunc(result.Evidence.Checks, func(check trial.Check) bool { return check.Name == defect.Check && !check.Passed })
}

// provokeDefects tries a few drives until the crash alone does not pass, since a defect may show only on some.
func (l *Learner) provokeDefects(ctx context.Context, variation uint64) (result trial.Result, err error) {
	const drives = 6
	for drive := range uint64(drives) {
		if result, err = l.playWithEveryCheck(ctx, variation+drive); err != nil || result.Verdict != trial.Pass {
			break
		}
	}
	return result, err
}

// playWithEveryCheck plays the crash alone, and also makes the checks that the model lists as defects.
func (l *Learner) playWithEveryCheck(ctx context.Context, variation uint64) (trial.Result, error) {
	model, strict := l.Model(), *l.Model()
	strict.Defects = nil
	if err := l.adopt(&strict); err != nil {
		return trial.Result{}, err
	}
	request := trial.Request{Control: true, Variation: variation}
	var result trial.Result
	script, err := l.tester.Scenario.Script(request)
	if err == nil {
		result, err = l.tester.RunScript(ctx, request, script, nil)
	}
	return result, errors.Join(err, l.adopt(model))
}

// CrashAlone plays a control trial. If that passes only because it leaves out the ECU's known defects, the result
// is that of a later trial with every check, and the first is its witness.
func (o *Opened) CrashAlone(ctx context.Context, variation uint64) (result trial.Result, witness *trial.Result, err error) {
	control, _, err := worker.RunSingle(ctx, o, trial.Request{Control: true, Variation: variation})
	if model := o.Model(); err != nil || control.Verdict != trial.Pass || model == nil || len(model.Defects) == 0 {
		return control, nil, err
	}
	result, err = o.provokeDefects(ctx, variation+1)
	return result, &control, err
}

// NeverProbe takes the ECU's model if the data folder has one, and otherwise goes on with the bench file's
// algorithm. It reports whether a campaign would begin with probes.
func (l *Learner) NeverProbe(ctx context.Context) (unknown bool, err error) {
	l.tester.Learn = nil
	target, err := l.tester.Identify(ctx)
	if err != nil {
		return false, err
	}
	if _, err := os.Stat(l.path(target)); err == nil {
		return false, l.ensure(ctx)
	}
	return l.setup.needsModel(target, false), nil
}

// needsModel reports whether the ECU is characterised before it is tested. The ideal simulator is only when asked.
func (b *Setup) needsModel(target trial.Target, asked bool) bool {
	c := b.Config
	known := target.OwnSimulator() && sim.IsIdeal(target.ECU) && !asked && c.ECU.Characterize != rig.CharacterizeAlways
	return !known && c.ECU.Characterize != rig.CharacterizeNever && c.Injection.Mode != wiring.Parameters
}
