package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// probe is one look at the bench: who answers, and whether a crash alone is recorded.
type probe struct {
	bench trial.Bench
	// differences is set if another bench answers. Then nothing was played on it, or it does not count.
	differences []Difference
	entry       *store.Entry
	result      trial.Result
}

// verify returns once a control trial has passed on the campaign's bench. That witnesses the held
// failures if nothing went wrong before it. Otherwise verify voids them and climbs the ladder.
func (l *loop) verify(ctx context.Context) error {
	o := outage{began: time.Now()}
	for {
		p, err := l.probe(ctx, o.incident.Probes >= storedProbes)
		if err != nil {
			return err
		}
		switch {
		case p.differences != nil:
			err = l.awaitBench(ctx, &o, p.differences)
		case p.result.Verdict == trial.Pass:
			l.held = append(l.held, p.entry)
			return l.proceed(ctx, &o, p.bench)
		case p.result.Reason == trial.ReasonLocked:
			p.entry.CountOnly = false
			l.held = append(l.held, p.entry)
			return l.stopForLock(ctx, p.entry)
		default:
			err = l.climb(ctx, &o, p)
		}
		if err != nil {
			return err
		}
	}
}

func (l *loop) probe(ctx context.Context, countOnly bool) (probe, error) {
	var p probe
	identify := func() (err error) {
		l.beat()
		if p.bench, err = l.rig.Identify(ctx); err == nil && l.boundTo != (trial.Bench{}) {
			p.differences = benchDifferences(l.boundTo, p.bench)
		}
		return err
	}
	unidentified := identify()
	if p.differences != nil {
		return p, nil
	}

	run := store.Trial{Kind: store.KindControl, Variation: variation(l.seed, l.position, forControl, l.controls)}
	if l.controls++; l.opening {
		run.Variation = variation(l.seed, l.position, forOpening, l.openings)
		l.controls, l.openings = 0, l.openings+1
	}
	var err error
	if p.result, err = l.play(ctx, run); err != nil {
		return p, err
	}
	if p.result.Verdict == trial.Pass && unidentified != nil {
		if err := identify(); err != nil {
			p.result.Verdict, p.result.Reason = trial.Error, trial.ReasonDiagnostics
			p.result.Detail = "the crash was recorded, but the ECU's identification cannot be read: " + err.Error()
		}
	}
	kept := p.result
	if countOnly = countOnly && kept.Verdict != trial.Pass; countOnly {
		kept.Trace, kept.Evidence = nil, trial.Evidence{}
	}
	p.entry = l.pack(run, kept)
	p.entry.CountOnly = countOnly
	return p, ctx.Err()
}

// proceed commits what a passing control trial has witnessed, and ends any outage.
func (l *loop) proceed(ctx context.Context, o *outage, bench trial.Bench) error {
	if l.boundTo == (trial.Bench{}) {
		err := l.write(ctx, func() error {
			if err := errors.Join(l.store.Bind(l.id, bench), l.store.SetDurable(bench.Bus != trial.BusSim)); err != nil {
				return err
			}
			l.course.Bench, l.bench = bench, bench
			return nil
		})
		if err != nil {
			return err
		}
		l.boundTo = bench
	}
	if err := l.commitHeld(ctx); err != nil {
		return err
	}
	if o.incident.ID != 0 {
		l.log.Info("the rig works again", zap.Duration("after", time.Since(o.began)))
	}
	troubled := o.incident.ID != 0 || l.opening
	l.opening, l.doubted, l.sinceControl = false, false, 0
	return l.write(ctx, func() error {
		l.course.unchecked, l.course.problem, l.course.activity = false, nil, StateRunning
		if troubled {
			return l.store.EndIncidents(l.id, time.Now())
		}
		return nil
	})
}

// climb takes the next step after a control trial that did not pass: retry, remedy, or wait.
func (l *loop) climb(ctx context.Context, o *outage, p probe) error {
	o.incident.Probes++
	l.held = append(l.held, p.entry)
	if p.result.Verdict == trial.Inconclusive && o.incident.Probes <= l.settings.Retries+extraTimingRetries &&
		o.incident.ID == 0 {
		return nil
	}
	l.voidHeld(fmt.Sprintf("the control trial after it did not pass either (%s)", p.result.Reason))
	committed := l.held
	if err := l.commitHeld(ctx); err != nil {
		return err
	}
	for _, entry := range committed {
		if entry.Kind == store.KindControl && (entry.HasTrace || o.example == 0) {
			o.example = entry.ID
		}
	}
	if o.waits == 0 || o.incident.Reason != p.result.Reason {
		l.log.Warn("the control trial did not pass", trialFields(p.entry.Trial)...)
	}
	o.incident.Reason, o.incident.Detail = p.result.Reason, p.result.Detail
	if err := l.report(ctx, o, store.IncidentRigFault); err != nil {
		return err
	}
	if paused, err := l.yield(ctx, o); paused || err != nil {
		return err
	}
	if o.incident.Probes <= l.settings.Retries && !storeFull(p.result) {
		return nil
	}
	if applied, err := l.remedy(ctx, o, p.result); applied || err != nil {
		return err
	}
	if l.opening && !l.serving || l.givesUp(o.began) {
		return &RigError{Result: p.result, Trial: o.example, Opening: l.opening, Waited: time.Since(o.began)}
	}
	return l.wait(ctx, o)
}

// remedy applies the next remedy that is configured and has not been tried.
func (l *loop) remedy(ctx context.Context, o *outage, result trial.Result) (applied bool, _ error) {
	for _, remedy := range remedies(result) {
		if slices.Contains(o.tried, remedy) {
			continue
		}
		o.tried = append(o.tried, remedy)
		l.beat()
		err := l.rig.Apply(ctx, remedy)
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		if errors.Is(err, trial.ErrNoRemedy) {
			continue
		}
		// Even one that reports an error may have worked, so a probe follows.
		l.log.Warn("applied a remedy", zap.String("remedy", string(remedy)), zap.Error(err))
		o.noteRemedy(remedy, err)
		l.announce(Event{Remedy: remedy, RemedyErr: err})
		return true, l.report(ctx, o, store.IncidentRigFault)
	}
	return false, nil
}

// awaitBench leaves an ECU that is not the campaign's alone.
func (l *loop) awaitBench(ctx context.Context, o *outage, differences []Difference) error {
	l.voidHeld("another ECU answered after it")
	if err := l.commitHeld(ctx); err != nil {
		return err
	}
	changes := make([]string, len(differences))
	for i, difference := range differences {
		changes[i] = difference.String()
	}
	o.incident.Reason, o.incident.Detail = "", "the bench is not the campaign's ("+strings.Join(changes, "; ")+")"
	if err := l.report(ctx, o, store.IncidentBenchChanged); err != nil {
		return err
	}
	if !l.serving {
		return &MismatchError{Campaign: l.id, Dir: l.store.Dir(), Differences: differences}
	}
	return l.wait(ctx, o)
}

// report stores the outage's incident and shows it in the status.
func (l *loop) report(ctx context.Context, o *outage, kind store.IncidentKind) error {
	changed := o.incident.Kind != kind
	if o.incident.ID == 0 {
		o.incident.Campaign, o.incident.Began = l.id, o.began.UTC()
	}
	o.incident.Kind = kind
	if err := l.saveIncident(ctx, &o.incident); err != nil {
		return err
	}
	snapshot := o.incident
	l.note(func() {
		if l.course.problem = &snapshot; o.waits == 0 {
			l.course.activity = StateRecovering
		}
	})
	if changed {
		l.announce(Event{Incident: &snapshot})
	}
	return nil
}

func (l *loop) saveIncident(ctx context.Context, incident *store.Incident) error {
	return l.write(ctx, func() error {
		if l.course.Finished() {
			return nil
		}
		id, err := l.store.SaveIncident(*incident)
		if err == nil {
			incident.ID = id
		}
		return err
	})
}

func (l *loop) wait(ctx context.Context, o *outage) error {
	if o.waits == 0 {
		l.log.Error("the campaign waits for the rig, and goes on when a control trial passes",
			zap.String("reason", string(o.incident.Reason)), zap.String("detail", o.incident.Detail))
	}
	l.note(func() { l.course.activity = StateWaiting })
	if err := l.idle(ctx, time.After(l.backoff(o.waits, o.began))); err != nil {
		return err
	}
	if o.waits++; o.waits%remediesEvery == 0 {
		o.tried = nil
	}
	_, err := l.yield(ctx, o)
	return err
}

// yield keeps off the rig while the campaign is paused, since someone may be working on it.
func (l *loop) yield(ctx context.Context, o *outage) (paused bool, _ error) {
	for {
		l.mu.Lock()
		halted := l.course.halted()
		l.mu.Unlock()
		if !halted {
			break
		}
		paused = true
		if err := l.park(ctx); err != nil {
			return paused, err
		}
	}
	if paused {
		o.began, o.tried, o.waits = time.Now(), nil, 0
		l.note(func() { l.course.activity = StateRecovering })
	}
	return paused, nil
}
