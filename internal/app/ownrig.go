package app

import (
	"context"

	"edrbench/internal/conform"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// OwnRig is an opened rig that works for the campaigns of its own process, whether they are searches or
// conformance checks. It is a campaign.Worker and a campaign.Learner.
type OwnRig struct {
	*Opened
	worker worker.Worker
}

// NewOwnRig returns a rig that takes the jobs with this hash of the settings.
func NewOwnRig(opened *Opened, settings string) *OwnRig {
	return &OwnRig{Opened: opened, worker: worker.Worker{Bench: opened, Settings: settings}}
}

// Follow makes the rig ready for a campaign's kind of tests, and for its model.
func (r *OwnRig) Follow(c store.Campaign) (err error) {
	var check *conform.Options
	if c.Conformance != nil {
		check = &conform.Options{AllowLocking: c.Conformance.AllowLocking, Only: c.Conformance.Only}
	}
	if r.worker.Bench, err = r.benchFor(check); err != nil {
		return err
	}
	return r.Opened.Follow(c)
}

// Work runs the jobs of the campaign that the rig follows.
func (r *OwnRig) Work(ctx context.Context, terms trial.Assignment, campaign trial.Dispatcher) error {
	return r.worker.Work(ctx, terms, campaign)
}

// benchFor returns what plays the tests of a conformance check or, without one, the trials of a search.
func (o *Opened) benchFor(check *conform.Options) (worker.Bench, error) {
	o.probesIdeal, o.Strongest = false, 0
	if check == nil {
		return o, nil
	}
	catalogue, err := o.setup.Conformance(*check)
	if err != nil {
		return nil, err
	}
	return o.ConformanceBench(catalogue), nil
}
