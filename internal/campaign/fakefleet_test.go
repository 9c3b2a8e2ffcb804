package campaign

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// fakeFleet is a work queue in memory, with real workers on fake rigs. It outlives the controllers of a test.
type fakeFleet struct {
	*testBench
	deliveries chan trial.Receipt
	changed    chan struct{}
	// resend may add to the deliveries that a worker makes, given those that it has made.
	resend func(sent []trial.Delivery) []trial.Delivery

	mu      sync.Mutex
	notice  trial.Notice
	offered []trial.Job
	// leases has the rig of each ticket that is taken.
	leases  map[string]string
	present map[string]trial.RigState
	// mostOffered is the largest number of jobs that were open at once.
	mostOffered int
}

func (b *testBench) newFleet() *fakeFleet {
	return &fakeFleet{
		testBench: b, deliveries: make(chan trial.Receipt), changed: make(chan struct{}, 1),
		leases: map[string]string{}, present: map[string]trial.RigState{},
	}
}

func (f *fakeFleet) with(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *fakeFleet) Announce(notice trial.Notice)     { f.with(func() { f.notice = notice }) }
func (f *fakeFleet) Deliveries() <-chan trial.Receipt { return f.deliveries }
func (f *fakeFleet) Changed() <-chan struct{}         { return f.changed }

func (f *fakeFleet) Offer(jobs []trial.Job) {
	f.with(func() {
		f.offered, f.mostOffered = jobs, max(f.mostOffered, len(jobs))
		maps.DeleteFunc(f.leases, func(ticket, _ string) bool {
			return !slices.ContainsFunc(jobs, func(job trial.Job) bool { return job.Ticket == ticket })
		})
	})
}

func (f *fakeFleet) Rigs() (rigs []trial.RigState) {
	f.with(func() {
		for _, name := range slices.Sorted(maps.Keys(f.present)) {
			rigs = append(rigs, f.present[name])
		}
	})
	return rigs
}

func (f *fakeFleet) signal() {
	select {
	case f.changed <- struct{}{}:
	default:
	}
}

func (f *fakeFleet) controller(observers ...Observer) *Controller {
	return NewFleetController(f.store, f, zap.NewNop(), observers...)
}

func (f *fakeFleet) run(observers ...Observer) Status {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.t.Context(), 2*time.Minute)
	defer cancel()
	status, err := f.controller(observers...).Run(ctx, f.setup)
	f.ok(err)
	return status
}

// member is the worker's side of the fleet.
type member struct {
	*fakeFleet
	state    trial.RigState
	campaign string
	job      *trial.Job
	sent     []trial.Delivery
}

// join starts a worker. kill ends it at once, with whatever it holds.
func (f *fakeFleet) join(name string, rig *fakeRig, allowsLocking bool) (kill func()) {
	ctx, cancel := context.WithCancel(context.Background())
	m, done := &member{fakeFleet: f, state: trial.RigState{Name: name, AllowsLocking: allowsLocking}}, make(chan struct{})
	m.report(trial.RigStarting, 0)
	go func() {
		defer close(done)
		var notice trial.Notice
		if m.poll(ctx, func() bool { notice = f.notice; return notice.Campaign != "" }) == nil {
			m.campaign, notice.Terms.Rig, notice.Terms.Bench, notice.Terms.Serving = notice.Campaign, name, trial.Target{}, true
			_ = worker.Worker{Bench: rig}.Work(ctx, viaJSON(notice.Terms), m) // it ends with the test
		}
		f.with(func() { delete(f.present, name) })
		m.giveBack()
	}()
	kill = func() { cancel(); <-done }
	f.t.Cleanup(kill)
	return kill
}

func (m *member) poll(ctx context.Context, ready func() bool) error {
	for reached := false; ctx.Err() == nil; time.Sleep(200 * time.Microsecond) {
		if m.with(func() { reached = ready() }); reached {
			return nil
		}
	}
	return ctx.Err()
}

func (m *member) report(activity trial.RigActivity, held int) {
	m.state.Activity, m.state.Held = activity, held
	m.with(func() { m.present[m.state.Name] = m.state })
	m.signal()
}

func (m *member) giveBack() {
	m.job = nil
	m.with(func() { maps.DeleteFunc(m.leases, func(_, rig string) bool { return rig == m.state.Name }) })
	m.signal()
}

func (m *member) Next(ctx context.Context, pull trial.Pull) (*trial.Job, error) {
	m.report(m.state.Activity, len(pull.Held))
	if m.state.Activity != trial.RigReady || pull.NeedsControl {
		return &trial.Job{Control: true}, nil
	}
	if m.job != nil && !slices.Contains(pull.Held, m.job.Point) {
		return new(*m.job), nil
	}
	var job *trial.Job
	m.job = nil
	err := m.poll(ctx, func() bool {
		i := slices.IndexFunc(m.offered, func(job trial.Job) bool {
			return m.leases[job.Ticket] == "" && !m.notice.Paused && (job.Rig == "" || job.Rig == m.state.Name)
		})
		if i >= 0 {
			m.job = new(viaJSON(m.offered[i]))
			m.job.Settings, m.leases[m.job.Ticket] = "", m.state.Name
			job = new(*m.job)
		} else if len(pull.Held) > 0 {
			job = &trial.Job{Control: true}
		}
		return job != nil || m.notice.Campaign != m.campaign
	})
	return job, err
}

func (m *member) Deliver(ctx context.Context, d trial.Delivery) error {
	d.Rig, d.Campaign = m.state.Name, m.campaign
	m.sent = append(m.sent, d)
	all := []trial.Delivery{d}
	if m.resend != nil {
		all = append(all, m.resend(m.sent)...)
	}
	for _, d := range all {
		acked := make(chan struct{}, 1)
		for _, run := range d.Runs {
			if m.job != nil && !run.Control && run.Job == m.job.ID && d.Number == len(m.sent) {
				m.job = nil
			}
		}
		select {
		case m.deliveries <- trial.Receipt{Delivery: viaJSON(d), Ack: func() { acked <- struct{}{} }}:
			<-acked
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if d.Verified {
		m.report(trial.RigReady, 0)
	} else if d.Outage != nil {
		m.state.Detail = d.Outage.Detail
		m.report(trial.RigOutage, 0)
		m.giveBack()
	}
	return nil
}

func (m *member) Wait(ctx context.Context, backoff time.Duration) (bool, error) {
	time.Sleep(backoff)
	return false, ctx.Err()
}

func (*member) KeepsTrace(*trial.Run) bool { return true }
func (*member) Beat()                      {}
