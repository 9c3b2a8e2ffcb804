package acquire

import (
	"context"
	"errors"
	"fmt"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/xcp"
	"edrbench/internal/localize/symbols"
	"edrbench/internal/trial"
)

const (
	attempts = 6
	// grid is a multiple of the usual cycles. A pass and its crash start on it, so the restbus repeats too.
	grid = time.Second
	// leeway is spare time for a set-up that is slower than the first, and for the ECU's queues to fill with this pass's
	// frames.
	leeway = 300 * time.Millisecond
)

// errTooWide means that the ECU cannot send as much as the bus could carry.
var errTooWide = errors.New("the window is too wide for the ECU")

// pass is one trial that measures one window. It is the rig's watcher.
type pass struct {
	*Session
	run *run
	// cells is nil if only the verdict is wanted. The pass then measures just the task's phase.
	cells   []symbols.Range
	samples *xcp.Samples
	began   time.Duration
	// origin is the start of the crash, less the run's shift.
	origin time.Duration
	frames []byte
	err    error
}

// play repeats a pass until nothing is lost and the verdict is the run's.
func (s *Session) play(ctx context.Context, r *run, cells []symbols.Range) (outcome, []byte, error) {
	for attempt := 1; ; attempt++ {
		p := &pass{Session: s, run: r, cells: cells}
		got, err := p.perform(ctx)
		_, refused := errors.AsType[*xcp.RefusalError](err)
		switch {
		case ctx.Err() != nil:
			return outcome{}, nil, ctx.Err()
		case err == nil:
			s.done++
			s.report(r.name)
			return got, p.frames, nil
		case len(cells) > 1 && s.packets > 1 && (errors.Is(err, xcp.ErrOverload) || xcp.IsRefusal(err, xcp.CodeMemoryOverflow)):
			return outcome{}, nil, fmt.Errorf("%w: %w", errTooWide, err)
		case refused, errors.Is(err, xcp.ErrKey), errors.Is(err, xcp.ErrUnsupported):
			return outcome{}, nil, err
		case attempt == attempts:
			return outcome{}, nil, fmt.Errorf("%s went wrong %d times in a row: %w", r.name, attempts, err)
		}
		s.note("%s is played again: %v", r.name, err)
	}
}

func (p *pass) perform(ctx context.Context) (outcome, error) {
	if err := p.restore(ctx); err != nil {
		return outcome{}, err
	}
	request := p.run.request
	if p.varied {
		p.variation++
	}
	request.Variation = p.variation
	result, err := p.RunScript(ctx, request, p.run.script, p)
	got := outcome{result.Verdict, result.Reason}
	if result.Reason == trial.ReasonLookAlike && !p.varied {
		// Every pass has the same drive on purpose. checkBench finds out whether that hides records.
		got = outcome{trial.Fail, trial.ReasonNoRecord}
	}
	p.hung = result.Reason == trial.ReasonSilent && result.Stimulated
	if p.hung {
		got = outcome{trial.Fail, trial.ReasonHang}
	}
	switch {
	case err != nil || p.err != nil:
		return got, errors.Join(err, p.err)
	case !got.verdict.Decisive():
		return got, errors.New(result.Detail)
	case !p.run.accepts(got):
		return got, fmt.Errorf("its verdict was %s (%s)", got.verdict, result.Detail)
	}
	return got, nil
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
	if p.began, err = p.Rig.Align(ctx, grid); err != nil || !p.Reset {
		return err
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
	cells, connected := p.cells, bus.Now()
	if cells == nil {
		cells = []symbols.Range{aligned(symbols.Range{Address: p.memory[0].Address, Size: 1}, p.limits.Granularity)}
	}
	if p.samples, err = p.master.Start(ctx, blocksOf(cells)); err != nil {
		return fmt.Errorf("measuring from %v on event %d: %w", cells[0].Address, p.Event, err)
	}
	setUp := bus.Now() - connected
	if err := p.gather(ctx, bus, bus.Now()+2*steadySamples*p.Period); err != nil {
		return err
	}
	if err := checkPeriod(p.samples.Times, p.Period); err != nil {
		return err
	}
	needed := func(lead time.Duration) time.Duration { return bus.Now() - p.began + lead + p.Period }
	offset := upToGrid(needed(p.lead(p.run)))
	if p.cells != nil {
		// A window of scattered bytes takes three times the commands of the first.
		if p.offset == 0 {
			p.offset = upToGrid(needed(p.longestLead + 3*setUp + leeway))
		}
		if offset > p.offset {
			return errors.New("the set-up took longer than in the passes before")
		}
		offset = p.offset
	}
	p.origin = p.began + offset
	phase := modulo(firstEvent(p.samples.Times, p.Period)-p.origin, p.Period)
	if !p.phased {
		p.phase, p.phased = phase, true
	}
	p.origin += (modulo(phase-p.phase+p.Period/2, p.Period) - p.Period/2).Round(time.Millisecond)
	return nil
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

func upToGrid(t time.Duration) time.Duration { return (t + grid - 1) / grid * grid }

func (p *pass) gather(ctx context.Context, bus can.Bus, until time.Duration) error {
	return errors.Join(xcp.Listen(ctx, bus, until, func(event *can.Event) bool {
		p.samples.Take(event)
		return true
	}), p.samples.Err)
}

// Follow measures until the run ends. The readback comes after that, because it changes the ECU's memory.
func (p *pass) Follow(ctx context.Context, bus can.Bus, events []can.Event) error {
	if p.cells != nil {
		p.samples.Restart()
		for i := range events {
			p.samples.Take(&events[i])
		}
		if p.err = p.gather(ctx, bus, p.origin+p.run.to+(steadySamples+1)*p.Period); p.err == nil {
			p.frames, p.err = cut(p.samples, p.Period, p.origin+p.phase, p.period(p.run.from), p.period(p.run.to))
		}
	}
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
