package campaign

import (
	"context"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

const (
	// maxUnwitnessed is the run of failures after which a control trial is due.
	maxUnwitnessed = 4
	// rerunRadiusMs is how close a failure must be to one that was rerun to count as the same.
	rerunRadiusMs = 250
	// errorsWithoutReruns is the number of errors after which a failure is no longer rerun. It may be
	// the reruns that upset the ECU, and the failure would never be confirmed.
	errorsWithoutReruns = 3
)

// test takes one step toward the outcome of a proposed point.
func (l *loop) test(ctx context.Context, point trial.Point) error {
	tried := l.attempts[point]
	switch {
	case l.controlDue(tried):
		return l.verify(ctx)
	case tried.exhausted():
		return l.settle(ctx, tried)
	}
	entry, err := l.playPoint(ctx, store.KindSearch, point, variation(l.seed, l.position, forSearch, tried.count))
	if err != nil {
		return err
	}
	entry.Concludes = entry.Verdict.Decisive()
	switch entry.Verdict {
	case trial.Pass:
	case trial.Fail:
		if err := l.rerunIfNew(ctx, entry, tried); err != nil {
			return err
		}
	default:
		if entry.Reason == trial.ReasonLocked {
			break
		}
		l.noteAttempt(&entry.Trial)
		if entry.Reason == trial.ReasonStoreFull || (tried.count+1)%(l.settings.Retries+1) == 0 {
			l.demandControl()
		}
	}
	if last := l.held[len(l.held)-1]; last.Reason == trial.ReasonLocked {
		return l.stopForLock(ctx, last)
	}
	if l.unwitnessed() > 0 && l.held[len(l.held)-1].Verdict != trial.Pass {
		return nil
	}
	return l.commitHeld(ctx)
}

func (l *loop) controlDue(tried attempts) bool {
	if l.sinceControl == 0 {
		return false
	}
	waiting := l.unwitnessed()
	every := l.settings.ControlEvery
	// A test that has upset the rig before must not take held failures down with it.
	return tried.exhausted() || waiting >= maxUnwitnessed || waiting > 0 && tried.errors > 0 ||
		every > 0 && l.sinceControl >= every
}

func (l *loop) demandControl() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.course.unchecked, l.doubted = true, true
}

func (l *loop) rerunIfNew(ctx context.Context, failure *store.Entry, tried attempts) error {
	if tried.errors >= errorsWithoutReruns {
		return nil
	}
	alike := func(o trial.Outcome) bool {
		start, end := o.Point.Start-failure.Point.Start, o.Point.End-failure.Point.End
		return o.Reason == failure.Reason && max(start, -start, end, -end) <= rerunRadiusMs
	}
	heldAlike := func(e *store.Entry) bool { return e.Reproduction.Reruns > 0 && alike(e.Outcome().Outcome) }
	if slices.ContainsFunc(l.rerun, alike) || slices.ContainsFunc(l.held, heldAlike) {
		return nil
	}
	counts, tries := &failure.Reproduction, l.settings.Reruns+l.settings.Retries
	for try := 0; try < tries && counts.Reruns < l.settings.Reruns && !l.doubted; try++ {
		rerun, err := l.playPoint(ctx, store.KindRerun, failure.Point, variation(l.seed, l.position, forRerun, tried.count*tries+try))
		if err != nil {
			return err
		}
		if rerun.Verdict.Decisive() {
			counts.Reruns++
		}
		if rerun.Verdict == trial.Fail {
			counts.Reproduced++
		}
	}
	return nil
}

// playPoint runs a trial and holds its entry.
func (l *loop) playPoint(ctx context.Context, kind store.Kind, point trial.Point, variation uint64) (*store.Entry, error) {
	run := store.Trial{Kind: kind, Point: point, Variation: variation}
	result, err := l.play(ctx, run)
	if err != nil {
		return nil, err
	}
	entry := l.pack(run, result)
	l.held = append(l.held, entry)
	l.sinceControl++
	if !entry.Verdict.Decisive() {
		l.log.Warn("a trial was not decided", trialFields(entry.Trial)...)
	}
	if entry.Reason == trial.ReasonLocked {
		l.demandControl()
	}
	if entry.Verdict != trial.Error {
		return entry, nil
	}
	// An ECU that lost power or was swapped may have failed for that reason just before, and a pass
	// after it is back proves nothing.
	bench, err := l.rig.Identify(ctx)
	if ctx.Err() == nil && (err != nil || bench != l.boundTo || entry.Reason == trial.ReasonSilent) {
		l.voidHeld("the ECU was lost before a pass could confirm that")
		l.demandControl()
	}
	return entry, ctx.Err()
}

func (l *loop) play(ctx context.Context, run store.Trial) (trial.Result, error) {
	l.beat()
	l.parkedFor = 0
	result, err := l.rig.Run(ctx, run.Request())
	if err == nil {
		// What a rig says while it is being shut down is no verdict.
		err = ctx.Err()
	}
	return result, err
}

func (l *loop) pack(run store.Trial, result trial.Result) *store.Entry {
	run.Campaign, run.Cycle = l.id, l.cycleNumber
	entry, err := l.packer.Pack(run, result)
	if err != nil {
		l.log.Warn("some of a trial's evidence could not be kept", zap.Error(err))
	}
	return entry
}

// holds reports whether the point's failure waits for a witness.
func (l *loop) holds(point trial.Point) bool {
	return slices.ContainsFunc(l.held, func(e *store.Entry) bool { return e.Concludes && e.Point == point })
}

func (l *loop) unwitnessed() int {
	count := 0
	for _, entry := range l.held {
		if entry.Concludes && entry.Verdict == trial.Fail {
			count++
		}
	}
	return count
}

// voidHeld turns the held failures into errors, because nothing shows that the rig worked when they ran.
func (l *loop) voidHeld(because string) {
	for _, entry := range l.held {
		if entry.Verdict != trial.Fail || entry.Kind == store.KindControl {
			continue
		}
		reason := trial.ReasonControlFailed
		if entry.SlotsFull && entry.Reason == trial.ReasonNoRecord {
			reason = trial.ReasonStoreFull
		}
		entry.Detail = fmt.Sprintf("it failed with %s (%s), but %s", entry.Reason, entry.Detail, because)
		entry.Verdict, entry.Reason = trial.Error, reason
		entry.Concludes, entry.Reproduction = false, store.Reproduction{}
		if entry.Kind == store.KindSearch {
			l.noteAttempt(&entry.Trial)
		}
	}
}

// abandonHeld keeps the failures of a stopped campaign on record, as unconfirmed.
func (l *loop) abandonHeld() {
	if len(l.held) == 0 {
		return
	}
	l.voidHeld("the campaign was stopped before a control trial could confirm that")
	if err := l.change(func() error { return l.commit(l.course, l.held) }); err != nil {
		l.log.Warn("the last trials of the stopped campaign could not be stored", zap.Error(err))
	}
}

func (l *loop) commitHeld(ctx context.Context) error {
	err := l.write(ctx, func() error {
		l.clock()
		return l.commit(l.course, l.held)
	})
	if err != nil {
		return err
	}
	for _, entry := range l.held {
		level, message := zap.DebugLevel, "trial"
		if entry.Concludes {
			l.leftOutInRow = 0
		}
		if entry.Concludes && entry.Reproduction.Reruns > 0 {
			l.rerun = append(l.rerun, entry.Outcome().Outcome)
			level, message = zap.InfoLevel, "found a failure"
		}
		if line := l.log.Check(level, message); line != nil {
			line.Write(trialFields(entry.Trial)...)
		}
	}
	l.held = nil
	return nil
}

// commit stores trials and takes in their outcomes. The caller holds mu.
func (c *Controller) commit(course *course, entries []*store.Entry) error {
	for _, entry := range entries {
		// A person may have entered the point as a failure while it ran.
		entry.Concludes = entry.Concludes && course.accepts(entry.Point)
	}
	if err := c.store.Commit(course.ID, course.Running, entries); err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.Concludes {
			course.conclude(entry.Outcome())
		}
		c.publish(Event{Trial: new(entry.Trial)})
	}
	return nil
}

func trialFields(t store.Trial) []zap.Field {
	fields := []zap.Field{zap.String("kind", string(t.Kind))}
	if t.ID != 0 {
		fields = append(fields, zap.Int64("trial", t.ID))
	}
	if t.Kind != store.KindControl {
		fields = append(fields, zap.Stringer("point", t.Point))
	}
	return append(fields,
		zap.String("verdict", string(t.Verdict)), zap.String("reason", string(t.Reason)), zap.String("detail", t.Detail))
}
