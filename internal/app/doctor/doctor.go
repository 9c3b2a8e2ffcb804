// Package doctor examines a live bench, from the link up to a control trial.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/app"
	"edrbench/internal/edr"
	"edrbench/internal/report"
	"edrbench/internal/rig"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

const (
	// jitterTime is long enough that one late frame stays well below mostSpoiled.
	jitterTime = 10 * time.Second
	// mostSpoiled is the share of trials that a ready bench may lose to late frames.
	mostSpoiled = 0.05
)

type grade string

const (
	good    grade = "ok"
	warning grade = "WARN"
	failure grade = "FAIL"
)

// finding is one line of the examination, with what to do unless it is good.
type finding struct {
	grade                 grade
	subject, fact, remedy string
}

type examination struct {
	*app.Setup
	opened *app.Opened
	out    io.Writer
	failed bool
}

func (e *examination) report(findings ...finding) {
	for _, f := range findings {
		fmt.Fprintf(e.out, "%-4s  %-13s  %s\n", f.grade, f.subject, f.fact)
		if f.grade != good {
			fmt.Fprintf(e.out, "%21s%s\n", "", f.remedy)
		}
		e.failed = e.failed || f.grade == failure
	}
}

// Examine prints its findings as it goes, and reports whether the bench is ready. It never falls back
// from an interface that is named. With findAddressing it also tries the standard ways to reach an ECU.
func Examine(ctx context.Context, b *app.Setup, log *zap.Logger, out io.Writer, findAddressing bool) bool {
	e, bus := &examination{Setup: b, out: out}, b.Config.Bus
	if err := b.Config.CheckPrograms(); err != nil {
		e.report(finding{failure, "files", err.Error(), "Mend the file or its path. A program's path starts from the working folder, so give it in full."})
		return false
	}
	if bus.Kind != app.BusSim && bus.Kind != app.BusProcess && bus.Interface != "" {
		diagnostics := cmp.Or(bus.DiagnosticsInterface, bus.Interface)
		for _, name := range slices.Compact([]string{bus.Interface, diagnostics, cmp.Or(bus.MonitorInterface, diagnostics)}) {
			e.report(e.link(name)...)
		}
		if e.failed {
			return false
		}
	}
	opened, err := b.Open(app.Use{Log: log})
	if err != nil {
		e.report(finding{failure, "bus", err.Error(), "Mend that, and run the doctor again."})
		return false
	}
	defer opened.Close()
	e.opened = opened
	choice := finding{good, "bus", opened.Choice, "To examine a real bench, name its interface with --interface or bus.interface."}
	if len(opened.Why) > 0 {
		choice.grade, choice.fact = warning, choice.fact+", because "+strings.Join(opened.Why, ", and ")
	}
	e.report(choice)
	steps := []func(context.Context, *worker.Tester){e.timing, e.answer, e.controlTrial}
	if findAddressing {
		steps = slices.Insert(steps, 1, e.addressing)
	}
	for _, step := range steps {
		if step(ctx, opened.Tester); e.failed {
			return false
		}
	}
	fmt.Fprintln(out, "The bench is ready.")
	return true
}

func (e *examination) timing(ctx context.Context, r *worker.Tester) {
	spread, err := r.Rig.Jitter(ctx, jitterTime)
	if _, foreign := errors.AsType[*rig.ForeignSenderError](err); foreign {
		e.report(finding{failure, "other senders", err.Error(), "Disconnect the vehicle or stop the other program, or take that message out of the bench file."})
		return
	} else if err != nil {
		e.report(finding{failure, "sending", err.Error(), e.remedy(rig.FaultOf(err).Reason)})
		return
	}
	e.report(finding{grade: good, subject: "other senders", fact: "nobody else sends the bench's ids"})
	if r.Rig.Bench.VirtualTime() {
		return
	}
	scheduling := finding{grade: good, subject: "scheduling", fact: "frames are sent at real-time priority"}
	if !r.Health().RealTime {
		scheduling = finding{warning, "scheduling", "no real-time priority, so a busy machine makes trials inconclusive and they run again",
			"Use the shipped systemd unit, or add `USER - rtprio 60` to /etc/security/limits.conf and log in again."}
	}
	e.report(scheduling, gradeJitter(spread, e.Config.Stimulus.TimingTolerance, e.Stimulus.SpoiledShare(r.Rig.Recorded())))
}

func gradeJitter(spread trial.Spread, tolerance time.Duration, spoiled float64) finding {
	f := finding{good, "jitter", fmt.Sprintf("%s, against a tolerance of %v", report.SpreadText(spread), tolerance),
		"Take other load off this machine and the bus, use a PCI or SPI controller instead of USB, or raise stimulus.timing_tolerance."}
	if spoiled > 0 {
		f.grade, f.fact = warning, fmt.Sprintf("%s; late frames would spoil about %.0f %% of the trials", f.fact, math.Ceil(100*spoiled))
	}
	if spoiled > mostSpoiled {
		f.grade = failure
	}
	return f
}

func (e *examination) answer(ctx context.Context, r *worker.Tester) {
	identity, err := r.Identify(ctx)
	var slots []trial.Slot
	if err == nil {
		e.report(finding{grade: good, subject: "ECU", fact: report.BenchText(identity)})
		slots, err = r.Slots(ctx)
	}
	if err != nil {
		e.report(finding{failure, "ECU", err.Error(), e.remedy(rig.FaultOf(err).Reason)})
		return
	}
	store, size := finding{grade: good, subject: "records"}, e.Judge.Layout.Size
	var facts []string
	for _, slot := range slots {
		if slot.Empty != "" {
			facts = append(facts, fmt.Sprintf("%s is empty (%s)", slot.Name(), slot.Empty))
			continue
		}
		if facts = append(facts, fmt.Sprintf("%s has %d bytes", slot.Name(), len(slot.Data))); len(slot.Data) != size {
			store.grade, store.remedy = warning, fmt.Sprintf("The layout has %d bytes. Check that it is this ECU's.", size)
		}
	}
	store.fact = strings.Join(facts, ", ")
	e.report(store)
}

func (e *examination) controlTrial(ctx context.Context, r *worker.Tester) {
	unknown, err := e.opened.NeverProbe(ctx)
	if err != nil {
		e.report(finding{failure, "model", err.Error(), "Mend that, and run the doctor again."})
		return
	}
	result, _, err := worker.RunSingle(ctx, r, trial.Request{Control: true})
	switch {
	case err != nil:
		e.report(finding{failure, "control trial", "interrupted", "Run the doctor again."})
	case result.Verdict == trial.Pass:
		e.report(finding{grade: good, subject: "control trial", fact: result.Detail})
		if model := e.opened.Model(); model != nil {
			for _, defect := range model.Defects {
				e.report(finding{warning, "ECU", "with the crash alone, " + defect.Detail, "Campaigns report it as a finding. " + e.remedy(defect.Reason)})
			}
		}
	case unknown && result.Verdict == trial.Fail && mayBeTheAlgorithm(result.Evidence.Checks):
		e.report(finding{warning, "control trial", "the crash was recorded, but not as an ideal ECU would: " + result.Detail,
			"That may be this ECU's own algorithm. `edrbench characterize` learns it, and the doctor then judges by it."})
	default:
		e.report(finding{failure, "control trial", fmt.Sprintf("%s: %s", result.Reason, result.Detail), e.remedy(result.Reason)})
		report.WriteChecks(e.out, result.Evidence.Checks, false)
	}
}

// mayBeTheAlgorithm reports whether another time zero or a filter could explain the failed checks. Neither changes
// the delta-V at the end of the pulse.
func mayBeTheAlgorithm(checks []trial.Check) bool {
	return !slices.ContainsFunc(checks, func(check trial.Check) bool {
		switch {
		case check.Passed, check.Reason == trial.ReasonTimeZero, check.Reason == trial.ReasonAcceleration, check.Name == edr.FieldTimeOfMax:
			return false
		case check.Name == edr.FieldDeltaV:
			return !slices.ContainsFunc(check.Samples[len(check.Samples)/2:], func(sample trial.Sample) bool { return sample.Passed })
		}
		return true
	})
}
