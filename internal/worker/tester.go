package worker

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/judge"
	"edrbench/internal/rig"
	"edrbench/internal/scenario"
	"edrbench/internal/trial"
)

// controlPatience is how many write timeouts a control trial waits, to learn how slow the ECU is.
const controlPatience = 10

// beatKey finds, in the context of a trial, the function that shows the campaign that the rig is at work.
// Characterising an ECU takes many Procedures within one trial.
type beatKey struct{}

// Tester runs one trial at a time: the scenario writes the script, the rig plays it, and the judge decides.
type Tester struct {
	Rig      *rig.Rig
	Judge    *judge.Judge
	Scenario *scenario.Scenario
	// TracePasses keeps the trace of a passing trial too.
	TracePasses bool
	// Learn runs before each trial, and gives the Tester the ECU's model if it has none. It may be nil.
	// Its error is a *trial.Fault, or that of the context.
	Learn func(ctx context.Context) error
}

// Run plays one trial. Whatever goes wrong is in the result; the error is that of the context.
func (t *Tester) Run(ctx context.Context, request trial.Request) (trial.Result, error) {
	if result, learnt := t.Prepare(ctx); !learnt {
		return result, ctx.Err()
	}
	script, err := t.Scenario.Script(request)
	if err != nil {
		detail := fmt.Sprintf("the point %v cannot be sent: %v", request.Point, err)
		return trial.Result{Verdict: trial.Inconclusive, Reason: trial.ReasonStimulusLevel, Detail: detail}, ctx.Err()
	}
	return t.RunScript(ctx, request, script, nil)
}

// Prepare makes sure that the ECU's model is there. If it is not, the result says why.
func (t *Tester) Prepare(ctx context.Context) (_ trial.Result, learnt bool) {
	if t.Learn != nil {
		if err := t.Learn(ctx); err != nil {
			return t.Failed(err), false
		}
	}
	return trial.Result{}, true
}

// Failed is the result of a trial that an error kept from being played.
func (*Tester) Failed(err error) trial.Result {
	fault := rig.FaultOf(err)
	return trial.Result{Verdict: fault.Reason.Verdict(), Reason: fault.Reason, Detail: fault.Detail}
}

// RunScript is Run with a script of the caller's, and a watcher that may be nil.
func (t *Tester) RunScript(ctx context.Context, request trial.Request, script trial.Script, watcher rig.Watcher) (trial.Result, error) {
	procedure := trial.Procedure{
		Actions:   []trial.Action{trial.Read(), trial.Play(script), trial.Poll(t.Patience(request.Control))},
		Variation: request.Variation, Follows: request.Follows,
	}
	var point *trial.Point
	if !request.Control {
		point = &request.Point
	}
	var result trial.Result
	recording, err := t.Perform(ctx, procedure, request.Control, watcher, func(recording *trial.Recording) bool {
		recording.Point = point
		result = t.Judge.Decide(recording)
		return result.Verdict == trial.Pass
	})
	if err != nil {
		return trial.Result{}, err
	}
	recording.Point = point
	if result.Verdict == trial.Pass {
		result.Phases = recording.Phases
	} else {
		result = t.Judge.Decide(recording)
	}
	if request.Control && result.Reason == trial.ReasonNoRecord && result.SlotsFull {
		recording.Fault = t.FullStore(recording, result.Detail)
		result = t.Judge.Decide(recording)
	}
	if result.Verdict != trial.Pass || len(result.Evidence.Waived) > 0 || t.TracePasses {
		result.Trace = t.Rig.Trace()
	}
	result.Feedback = t.Scenario.Feedback(result)
	return result, nil
}

// Perform runs a Procedure that starts with a reading, and calls it off if a record gets locked. With plainCrash,
// a record at the locking level counts as locked. enough is asked whenever a poll shows a complete new record.
func (t *Tester) Perform(ctx context.Context, procedure trial.Procedure, plainCrash bool, watcher rig.Watcher,
	enough func(*trial.Recording) bool,
) (*trial.Recording, error) {
	for erased := false; ; erased = true {
		if beat, ok := ctx.Value(beatKey{}).(func()); ok {
			beat()
		}
		tooFull := false
		recording, err := t.Rig.RunWatched(ctx, procedure, func(recording *trial.Recording) trial.Next {
			recording.Fault = t.findLock(recording, procedure, plainCrash)
			tooFull = recording.Fault == nil && !erased && !recording.Stimulated && t.lacksRoom(&recording.Snapshots[0])
			switch {
			case recording.Fault != nil || tooFull:
				return trial.CallOff
			case len(t.NewRecords(recording)) > 0 && enough(recording):
				t.learnWriteTime(recording)
				return trial.StopReading
			}
			return trial.KeepReading
		}, watcher)
		if err != nil || !tooFull {
			return recording, err
		}
		if err := t.Apply(ctx, trial.RemedyErase); err != nil {
			recording.Fault = rig.FaultOf(fmt.Errorf("steps.erase: %w", err))
			return recording, ctx.Err()
		}
	}
}

// lacksRoom reports whether the store must be erased first, since this ECU would drop the crash.
func (t *Tester) lacksRoom(snapshot *trial.Snapshot) bool {
	model := t.Judge.Rules.Model
	if model == nil || model.Overwrites || !snapshot.Whole || !t.Rig.Can(trial.ActionErase) {
		return false
	}
	// Trivial events may take slots too.
	used := len(snapshot.Records())
	return used >= model.Slots || model.RecordsTrivial && used > 0
}

// NewRecords lists the complete records of the last snapshot that the first did not hold.
func (t *Tester) NewRecords(recording *trial.Recording) []trial.Slot {
	layout, snapshots := t.Judge.Layout, recording.Snapshots
	return slices.DeleteFunc(layout.NewRecords(snapshots[:1], &snapshots[len(snapshots)-1]), func(slot trial.Slot) bool {
		complete, _ := layout.Complete(slot.Data)
		return !complete
	})
}

// Patience is how long to poll for a record. With the crash alone it is long, to learn how slow the ECU is.
func (t *Tester) Patience(control bool) time.Duration {
	timeout := t.Rig.WriteTimeout()
	if control {
		timeout = max(timeout, min(controlPatience*t.Judge.WriteTimeout, rig.LongestWait))
	}
	if t.Judge.DSSAD != nil {
		timeout = max(timeout, t.Judge.DSSAD.WriteTimeout)
	}
	return timeout
}

// learnWriteTime notes how long a right record was missing.
func (t *Tester) learnWriteTime(recording *trial.Recording) {
	layout, snapshots := t.Judge.Layout, recording.Snapshots
	pulseEnd, before := recording.LastMotion(math.Inf(1)), t.Rig.WriteTimeout()
	first := slices.IndexFunc(snapshots, func(snapshot trial.Snapshot) bool { return snapshot.Began > pulseEnd })
	// A reading after a power cut says nothing about the write.
	if first < 0 || slices.ContainsFunc(recording.Done, func(done trial.DoneAction) bool { return done.Time > pulseEnd }) {
		return
	}
	var missingFor time.Duration
	for _, slot := range layout.NewRecords(snapshots[:first], &snapshots[len(snapshots)-1]) {
		for _, snapshot := range snapshots[first:] {
			// A reading that the caller ended early may lack a record that was there.
			if endedEarly := !snapshot.Whole && len(layout.NewRecords(snapshots[:first], &snapshot)) > 0; !endedEarly && !layout.Holds(&snapshot, slot.Data) {
				missingFor = max(missingFor, time.Duration((snapshot.Began-pulseEnd)*float64(time.Millisecond)))
			}
		}
	}
	t.Rig.SlowestWrite = max(t.Rig.SlowestWrite, missingFor.Round(10*time.Millisecond))
	if after := t.Rig.WriteTimeout(); after > before {
		t.Rig.Log.Info("the ECU writes slowly, so trials now wait longer for a record than ecu.write_timeout",
			zap.Duration("write_time", t.Rig.SlowestWrite), zap.Duration("timeout", after))
	}
}

// Apply tries to bring the ECU back. It returns trial.ErrNoRemedy for a remedy that is not configured.
func (t *Tester) Apply(ctx context.Context, remedy trial.Remedy) error {
	if !t.Rig.Can(trial.ActionKind(remedy)) {
		return trial.ErrNoRemedy
	}
	_, err := t.do(ctx, trial.Action{Kind: trial.ActionKind(remedy)})
	return err
}

// Slots reads the whole record store.
func (t *Tester) Slots(ctx context.Context) ([]trial.Slot, error) {
	recording, err := t.do(ctx, trial.Read())
	if err != nil {
		return nil, err
	}
	return recording.Snapshots[0].Slots, nil
}

func (t *Tester) do(ctx context.Context, action trial.Action) (*trial.Recording, error) {
	recording, err := t.Rig.Run(ctx, trial.Procedure{Actions: []trial.Action{action}}, nil)
	if err == nil && recording.Fault != nil {
		return nil, recording.Fault
	}
	return recording, err
}

// Identify asks the ECU who it is.
func (t *Tester) Identify(ctx context.Context) (trial.Target, error) { return t.Rig.Identify(ctx) }

// Health is the rig's latest view of its bus. It may be called from any goroutine.
func (t *Tester) Health() trial.Health { return t.Rig.Health() }
