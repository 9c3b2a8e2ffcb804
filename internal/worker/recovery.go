package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/trial"
)

const (
	// remediesEvery is the number of waits after which the remedies are tried again.
	remediesEvery = 10
	// storedProbes is how many control trials of one outage are stored. The rest are only counted.
	storedProbes = 20
	// extraTimingRetries is granted to a control trial that is only inconclusive, which shows no fault.
	extraTimingRetries = 3
)

// outage is a period in which no control trial passes.
type outage struct {
	// incident has no kind until it has been reported.
	incident trial.Incident
	// A pause starts these three afresh, because a person may have worked on the rig.
	began time.Time
	tried []trial.Remedy
	waits int
}

// verify returns once a control trial has passed on the campaign's bench. If the first one passes, it
// witnesses the held failures. Otherwise verify voids them and recovers the rig.
func (s *session) verify(ctx context.Context) error {
	o := &outage{began: time.Now()}
	for {
		bench, control, err := s.probe(ctx)
		switch {
		case err != nil:
			return err
		case control == nil:
			err = s.awaitBench(ctx, o, bench)
		case control.Verdict == trial.Pass:
			s.hold(control)
			if err := s.deliverHeld(ctx, bench); err != nil {
				return err
			}
			s.terms.Bench, s.opening, s.needsControl, s.sinceControl = bench, false, false, 0
			return s.deliver(ctx, trial.Delivery{Verified: true})
		case control.Reason.NeedsPerson():
			s.hold(control)
			return s.stopForPerson(ctx, control)
		default:
			err = s.recoverStep(ctx, o, control)
		}
		if err != nil {
			return err
		}
	}
}

// probe identifies the bench and plays a control trial. The trial is nil if the bench is not the campaign's.
func (s *session) probe(ctx context.Context) (trial.Target, *trial.Run, error) {
	foreign := func(bench trial.Target) bool { return s.terms.Bench != (trial.Target{}) && !bench.Same(s.terms.Bench) }
	s.campaign.Beat()
	bench, unidentified := s.Identify(ctx)
	if unidentified == nil && foreign(bench) {
		return bench, nil, nil
	}
	why, count := forControl, &s.controls
	if s.opening {
		why, count = forOpening, &s.terms.Controls
	}
	control, err := s.play(ctx, trial.Point{}, why, *count)
	*count++
	if err != nil || control.Verdict != trial.Pass || unidentified == nil {
		return bench, control, err
	}
	s.campaign.Beat()
	if bench, err = s.Identify(ctx); err != nil {
		control.Verdict, control.Reason = trial.Error, trial.ReasonDiagnostics
		control.Detail = "the crash was recorded, but the ECU's identification cannot be read: " + err.Error()
	} else if foreign(bench) {
		control = nil
	}
	return bench, control, ctx.Err()
}

// recoverStep takes the next step after a control trial that did not pass: retry, remedy, or wait.
func (s *session) recoverStep(ctx context.Context, o *outage, control *trial.Run) error {
	o.incident.Probes++
	control.CountOnly = o.incident.Probes > storedProbes
	s.hold(control)
	if control.Verdict == trial.Inconclusive && o.incident.Kind == "" && o.incident.Probes <= s.terms.Retries+extraTimingRetries {
		return nil
	}
	if err := s.voidAndDeliver(ctx, fmt.Sprintf("the control trial after it did not pass either (%s)", control.Reason)); err != nil {
		return err
	}
	if err := s.deliver(ctx, trial.Delivery{Outage: o.update(trial.IncidentRigFault, control.Result)}); err != nil {
		return err
	}
	if paused, err := s.waitWhilePaused(ctx, o, 0); paused || err != nil {
		return err
	}
	if o.incident.Probes <= s.terms.Retries && control.Reason != trial.ReasonStoreFull {
		return nil
	}
	if applied, err := s.applyNextRemedy(ctx, o, control.Result); applied || err != nil {
		return err
	}
	if s.opening && !s.terms.Serving || s.terms.GivesUp(o.began) {
		return &RigError{Result: control.Result, Opening: s.opening, Waited: time.Since(o.began)}
	}
	return s.backOff(ctx, o)
}

// awaitBench waits, and plays nothing, while the ECU that answers is not the campaign's.
func (s *session) awaitBench(ctx context.Context, o *outage, found trial.Target) error {
	if err := s.voidAndDeliver(ctx, "another ECU answered after it"); err != nil {
		return err
	}
	if err := s.deliver(ctx, trial.Delivery{Outage: o.update(trial.IncidentBenchChanged, trial.Result{}), Bench: found}); err != nil {
		return err
	}
	return s.backOff(ctx, o)
}

// update notes the latest finding in the incident, and returns a copy for delivery.
func (o *outage) update(kind trial.IncidentKind, control trial.Result) *trial.Incident {
	if o.incident.Kind == "" {
		o.incident.Began = o.began.UTC()
	}
	o.incident.Kind, o.incident.Reason, o.incident.Detail = kind, control.Reason, control.Detail
	return new(o.incident)
}

func (s *session) backOff(ctx context.Context, o *outage) error {
	backoff := s.terms.Backoff(o.waits, o.began)
	if o.waits++; o.waits%remediesEvery == 0 {
		o.tried = nil
	}
	_, err := s.waitWhilePaused(ctx, o, backoff)
	return err
}

// waitWhilePaused leaves the rig alone for the backoff, and then for as long as the campaign is paused.
func (s *session) waitWhilePaused(ctx context.Context, o *outage, backoff time.Duration) (paused bool, err error) {
	if paused, err = s.campaign.Wait(ctx, backoff); paused {
		o.began, o.tried, o.waits = time.Now(), nil, 0
	}
	return paused, err
}

// remedies lists what may help after a control trial, the mildest first.
func remedies(control trial.Result) []trial.Remedy {
	ofTheHost := []trial.Reason{
		trial.ReasonOverflow, trial.ReasonClockStep, trial.ReasonForeignSender, trial.ReasonReadoutCommand, trial.ReasonRigCommand,
	}
	switch {
	case control.Reason == trial.ReasonStoreFull:
		return []trial.Remedy{trial.RemedyErase, trial.RemedyReset, trial.RemedyPowerCycle}
	case control.Verdict == trial.Inconclusive || slices.Contains(ofTheHost, control.Reason):
		return nil
	}
	return []trial.Remedy{trial.RemedyReset, trial.RemedyPowerCycle}
}

// applyNextRemedy applies the first remedy that is configured and has not been tried.
func (s *session) applyNextRemedy(ctx context.Context, o *outage, control trial.Result) (applied bool, _ error) {
	for _, remedy := range remedies(control) {
		if slices.Contains(o.tried, remedy) {
			continue
		}
		o.tried = append(o.tried, remedy)
		s.campaign.Beat()
		err := s.Apply(ctx, remedy)
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		// A remedy that reports another error may still have worked, so a control trial follows it too.
		if !errors.Is(err, trial.ErrNoRemedy) {
			use := o.countRemedy(remedy, err)
			return true, s.deliver(ctx, trial.Delivery{Outage: new(o.incident), Remedy: &use})
		}
	}
	return false, nil
}

// countRemedy adds a remedy to the incident. It copies the list, which earlier deliveries share.
func (o *outage) countRemedy(remedy trial.Remedy, err error) trial.RemedyUse {
	uses := slices.Clone(o.incident.Remedies)
	i := slices.IndexFunc(uses, func(use trial.RemedyUse) bool { return use.Remedy == remedy })
	if i < 0 {
		i, uses = len(uses), append(uses, trial.RemedyUse{})
	}
	uses[i] = trial.RemedyUse{Remedy: remedy, Times: uses[i].Times + 1}
	if err != nil {
		uses[i].Error = err.Error()
	}
	o.incident.Remedies = uses
	return uses[i]
}
