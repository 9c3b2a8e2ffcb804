package acquire

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/xcp"
	"edrbench/internal/localize/symbols"
	"edrbench/internal/trial"
)

const (
	// A pass is tried so often. A wrong verdict gets more tries, since a race may decide it.
	attempts, attemptsForVerdict = 6, 24
	// grid is a multiple of the usual cycles. A pass starts on it, so the restbus repeats too. The crash
	// comes a multiple of fineGrid later, which the faster cycles divide.
	grid, fineGrid = time.Second, 100 * time.Millisecond
	// leeway is spare time for a reset or a set-up that is slower than the first, and for the ECU's queues to fill with this pass's
	// frames.
	leeway = 300 * time.Millisecond
)

// errTooWide means that the ECU cannot send as much as the bus could carry.
var errTooWide = errors.New("the window is too wide for the ECU")

// errVerdict means that nothing went wrong in a pass, but its verdict is not the run's.
var errVerdict = errors.New("it had another verdict")

// errLookAlike means that the ECU holds a record of the same drive, so a new one may have gone unseen.
var errLookAlike = errors.New("its record, if there is one, cannot be told from that of an earlier pass")

// measurement says what a pass measures besides its verdict and the task's phase: the cells of a window, a poll or nothing.
type measurement struct {
	cells []symbols.Range
	poll  *polling
}

func (m measurement) readsMemory() bool { return m.cells != nil || m.poll != nil }

// pass is one trial with its measurement. It is the rig's watcher.
type pass struct {
	*Session
	measurement
	run *run
	// ownDrive gives this pass a pre-crash drive that no other has.
	ownDrive bool
	samples  *xcp.Samples
	began    time.Duration
	// origin is the start of the crash, less the run's shift.
	origin time.Duration
	// followed says that the measurement lasted to the end of the run, and err is what spoilt it.
	followed bool
	err      error

	got      outcome
	clauses  []trial.ClauseResult
	frames   []byte
	readings *readings
}

// play repeats a pass until nothing is lost and the verdict is the run's. It returns the last try, also with an error.
func (s *Session) play(ctx context.Context, r *run, m measurement) (*pass, error) {
	faults, lookAlikes := 0, 0
	for attempt := 1; ; attempt++ {
		// A pass that is played only for its verdict can get that from another drive.
		p := &pass{Session: s, run: r, measurement: m, ownDrive: s.varied || lookAlikes > 0 && !m.readsMemory()}
		err := p.perform(ctx)
		switch {
		case ctx.Err() != nil:
			return p, ctx.Err()
		case err == nil:
			s.done++
			s.report(r.name)
			return p, nil
		case len(m.cells) > 1 && s.packets > 1 && isTooWide(err):
			return p, fmt.Errorf("%w: %w", errTooWide, err)
		case isFinal(err):
			return p, err
		}
		lookAlike := errors.Is(err, errLookAlike)
		if r.request.Control || !lookAlike && !errors.Is(err, errVerdict) {
			faults++
		}
		if faults == attempts || attempt == attemptsForVerdict {
			return p, fmt.Errorf("%s went wrong %d times in a row: %w", r.name, attempt, err)
		}
		if !lookAlike {
			s.note("%s is played again: %v", r.name, err)
			continue
		}
		lookAlikes++
		if err := s.doubtDrive(ctx, r, lookAlikes); err != nil {
			return p, err
		}
	}
}

// doubtDrive decides whether a run's look-alikes are lost records, or records that the same drive makes equal.
// Only the crash alone can tell, since it always leaves a record.
func (s *Session) doubtDrive(ctx context.Context, r *run, lookAlikes int) error {
	const suspicious = 3
	switch {
	case r.request.Control:
		s.varied = true
		s.caveat("the ECU's records of the same drive look alike, so each pass gets another drive, and memory that follows it " +
			"is noise; steps.erase would avoid that")
	case lookAlikes == suspicious && !s.rechecked:
		s.rechecked = true
		return s.checkBench(ctx)
	}
	return nil
}

func isTooWide(err error) bool {
	return errors.Is(err, xcp.ErrOverload) || xcp.IsRefusal(err, xcp.CodeMemoryOverflow)
}

// isFinal reports whether another try would end the same way.
func isFinal(err error) bool {
	_, refused := errors.AsType[*xcp.RefusalError](err)
	_, otherBuild := errors.AsType[*symbols.MismatchError](err)
	return refused || otherBuild || errors.Is(err, xcp.ErrKey) || errors.Is(err, xcp.ErrUnsupported)
}

func (p *pass) perform(ctx context.Context) error {
	if err := p.restore(ctx); err != nil {
		return err
	}
	request := p.run.request
	if p.ownDrive {
		p.drives++
		request.Variation = p.drives
	}
	script, err := p.script()
	if err != nil {
		return err
	}
	result, err := p.RunScript(ctx, request, script, p)
	p.Poller.Stop()
	p.got, p.clauses = outcome{verdict: result.Verdict, reason: result.Reason}, result.Evidence.Clauses
	p.got.cleared = result.Verdict == trial.Fail && slices.ContainsFunc(p.clauses, func(c trial.ClauseResult) bool {
		return c.ID == p.failedClause && c.Result == trial.Pass
	})
	// Passes have the same drive on purpose. That a run loses its record was shown with another.
	sameDrive := result.Reason == trial.ReasonLookAlike && !p.ownDrive
	if lost := (outcome{verdict: trial.Fail, reason: trial.ReasonNoRecord}); sameDrive && p.readsMemory() && p.run.accepts(lost) {
		p.got, sameDrive = lost, false
	}
	p.hung = result.Reason == trial.ReasonSilent && result.Stimulated
	if p.hung {
		p.got = outcome{verdict: trial.Fail, reason: trial.ReasonHang}
		if errors.Is(p.err, xcp.ErrSilent) {
			p.err = nil
		}
	}
	switch {
	case err != nil || p.err != nil:
		p.got = outcome{}
		return errors.Join(err, p.err)
	case sameDrive:
		return errLookAlike
	case !p.got.verdict.Decisive() || !p.followed:
		return errors.New(result.Detail)
	case !p.run.accepts(p.got):
		return fmt.Errorf("%w: %s (%s)", errVerdict, p.got.verdict, result.Detail)
	case p.cells != nil:
		p.frames, err = cut(p.samples, p.Period, p.origin+p.phase, p.period(p.run.from), p.period(p.run.to), p.hung)
	}
	return err
}

// script gives a DSSAD's clock another date in each pass. Otherwise new entries of its log would look like old ones.
func (p *pass) script() (trial.Script, error) {
	if p.Judge.DSSAD == nil {
		return p.run.script, nil
	}
	dated := p.run.request
	dated.Variation = uint64(p.Rig.Salt) + uint64(len(p.starts))
	return p.Scenario.Script(dated)
}

// restore brings the ECU to the state that every pass starts from.
func (p *pass) restore(ctx context.Context) (err error) {
	if p.hung {
		if err = p.Apply(ctx, trial.RemedyReset); err != nil && p.Apply(ctx, trial.RemedyPowerCycle) != nil {
			return err
		}
		p.hung = false
	}
	if err := p.Apply(ctx, trial.RemedyErase); err != nil && !errors.Is(err, trial.ErrNoRemedy) {
		return fmt.Errorf("steps.erase: %w", err)
	}
	if p.began, err = p.Rig.Align(ctx, grid); err != nil {
		return err
	}
	if p.starts = append(p.starts, p.began); !p.Reset {
		return nil
	}
	if err := p.Apply(ctx, trial.RemedyReset); err != nil {
		return fmt.Errorf("%w (xcp.reset: false goes without)", err)
	}
	return nil
}

// Prepare starts the measurement, and puts the crash at the same phase of the ECU's task as in every pass.
func (p *pass) Prepare(ctx context.Context, bus can.Bus) (time.Duration, error) {
	p.err = p.prepare(ctx, bus)
	return p.origin + p.run.shift, p.err
}

func (p *pass) prepare(ctx context.Context, bus can.Bus) (err error) {
	if p.limits, err = p.master.Connect(ctx, bus); err != nil {
		return err
	}
	p.connected = true
	first := p.slave == nil
	if first {
		if err := p.inspect(ctx, bus); err != nil {
			return err
		}
	}
	window, connected := p.cells, bus.Now()
	if window == nil {
		window = []symbols.Range{aligned(symbols.Range{Address: p.memory[0].Address, Size: 1}, p.limits.Granularity)}
	}
	if p.samples, err = p.measure(ctx, bus, window); err != nil {
		return err
	}
	if p.poll != nil {
		if err := p.startPoll(ctx, bus); err != nil {
			return err
		}
	}
	// Every pass has its crash at the same time after the reset, unless it has something long to do first.
	needed := bus.Now() - p.began + p.lead(p.run) + p.Period
	offset := roundUp(needed, fineGrid)
	if !first && (p.poll == nil || !p.poll.roundFirst) {
		if p.offset == 0 {
			p.offset = roundUp(connected-p.began+p.longestSetUp()+p.longestLead+leeway, fineGrid)
		}
		if offset > p.offset && p.readsMemory() {
			// On an ECU whose reset is not always as quick, the later passes must allow for that.
			if p.slowSetUps++; p.slowSetUps%(attempts/2) == 0 {
				p.offset = offset + leeway
			}
			return errors.New("the set-up took longer than in the passes before")
		}
		offset = max(offset, p.offset)
	}
	p.origin = p.began + offset + p.delay
	phase := modulo(firstEvent(p.samples.Times, p.Period)-p.origin, p.Period)
	if !p.phased {
		p.phase, p.phased = phase, true
	}
	p.origin += (modulo(phase-p.phase+p.Period/2, p.Period) - p.Period/2).Round(time.Millisecond)
	if p.poll != nil && p.poll.duringRun {
		p.readings.from, p.readings.to = p.origin+p.run.from-p.Period, p.origin+p.run.to+p.Period
	}
	return nil
}

// measure starts a window, and gathers enough samples to know the task's phase.
func (s *Session) measure(ctx context.Context, bus can.Bus, window []symbols.Range) (*xcp.Samples, error) {
	samples, err := s.master.Start(ctx, blocksOf(symbols.Join(window)))
	if err != nil {
		return nil, fmt.Errorf("measuring from %v on event %d: %w", window[0].Address, s.Event, err)
	}
	if err := gather(ctx, bus, samples, bus.Now()+2*steadySamples*s.Period); err != nil {
		return nil, err
	}
	return samples, checkPeriod(samples.Times, s.Period)
}

// longestSetUp is what measure takes for a window in which every byte is an entry of its own.
func (s *Session) longestSetUp() time.Duration {
	const forTheList = 8
	commands := forTheList + 2*s.packets + min(s.windowSize(), symbols.TotalSize(s.memory))/s.limits.Granularity
	return time.Duration(commands)*s.slave.exchange + (2*steadySamples+1)*s.Period
}

// lead is the time that a run needs before its crash.
func (s *Session) lead(r *run) time.Duration {
	lead := leeway - r.from
	// The rig reports a script that cannot be planned.
	if plan, err := s.Rig.Stimulus.Plan(r.script, 0, 0, time.Millisecond); err == nil {
		lead = max(lead, plan.Origin+s.Rig.Stimulus.MaxLateness)
	}
	return lead
}

func roundUp(t, unit time.Duration) time.Duration { return (t + unit - 1) / unit * unit }

func gather(ctx context.Context, bus can.Bus, samples *xcp.Samples, until time.Duration) error {
	err := xcp.Listen(ctx, bus, until, func(event *can.Event) bool {
		samples.Take(event)
		return true
	})
	return errors.Join(err, samples.Err)
}

// Follow measures until the run ends. The readback comes after that, because it changes the ECU's memory.
func (p *pass) Follow(ctx context.Context, bus can.Bus, events []can.Event) error {
	end := p.origin + p.run.to
	switch {
	case p.cells != nil:
		p.samples.Restart()
		for i := range events {
			p.samples.Take(&events[i])
		}
		p.err = gather(ctx, bus, p.samples, end+(steadySamples+1)*p.Period)
	case p.poll != nil:
		p.err = p.finishPoll(ctx, bus, end)
	}
	p.followed = true
	p.disconnect(ctx)
	return nil
}

// disconnect ignores errors, because the ECU may have hung. The next pass connects again anyway.
func (s *Session) disconnect(ctx context.Context) {
	if s.connected {
		_ = s.master.Disconnect(context.WithoutCancel(ctx))
	}
	s.connected = false
}
