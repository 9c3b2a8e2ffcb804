package acquire

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/diag/xcp"
	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/symbols"
	"edrbench/internal/trial"
	"edrbench/internal/trial/episode"
	"edrbench/internal/worker"
)

// The usual numbers of trials before the first window, and of runs besides the singles.
const searchTrials, comparedRuns = 34, 11

// Options describe one capture.
type Options struct {
	Settings
	*worker.Tester
	// Poller must ride on the rig's diagnostic bus.
	Poller *xcp.Poller
	Link   Link
	// Table may be nil if the regions are addresses.
	Table *symbols.Table
	// The scenario has the times of Space and the Parameters, or else an Episode.
	Space      trial.Space
	Parameters trial.Parameters
	Episode    episode.Model
	// Failing is a point that fails. The passes of Archive, which may be empty, shorten the search for its border.
	Failing trial.Point
	Archive []trial.Outcome
	// Rule lists the axes that the finding's rule names, where its border is sought first. It may be empty.
	Rule []string
	// OnPass hears of every pass, and OnNote of what the user should know. Both may be nil.
	OnPass func(Progress)
	OnNote func(string)
}

// Progress counts passes. Total is an estimate that falls as the capture learns what memory changes.
type Progress struct {
	Step        string
	Done, Total int
}

// Cost is what a capture of so many bytes takes.
type Cost struct {
	Bytes, Passes int
	RigTime       time.Duration
}

// Session is one capture.
type Session struct {
	Options
	timekeeper
	master    *xcp.Master
	connected bool
	limits    xcp.Limits
	// slave is nil until the first pass has inspected it.
	slave    *abilities
	memory   []symbols.Range
	packets  int
	estimate Cost
	// example is the run of the finding's point, and control that of the crash alone.
	example, control *run
	// failedClause is the first clause that the example fails. It is empty for a hang.
	failedClause string

	// phase is the time from the start of the crash to the end of a period of the task.
	phase  time.Duration
	phased bool
	// offset and delay add up to the time from the start of a pass to its crash, which leaves room for longestLead.
	offset, delay, longestLead time.Duration
	slowSetUps                 int
	// varied is set if each pass needs a different pre-crash drive, and drives counts those that had one.
	varied bool
	drives uint64
	// rechecked is set once the need for that has been checked a second time.
	rechecked bool

	hung    bool
	total   int
	caveats []string
}

// New checks the options against the bench. It sends nothing.
func New(options Options) (*Session, error) {
	err := options.pickExtension()
	if err != nil {
		return nil, err
	}
	s := &Session{Options: options, master: xcp.NewMaster(options.Settings.Settings)}
	if s.memory, err = s.regions(); err != nil {
		return nil, err
	}
	if s.packets, err = s.budget(s.SlaveCANIDs()); err != nil {
		return nil, err
	}
	if s.example, err = s.newRun("the failure at "+s.Failing.String(), trial.Request{Point: s.Failing}, anyVerdict); err != nil {
		return nil, err
	}
	if s.control, err = s.crashAlone(); err != nil {
		return nil, err
	}
	s.longestLead = s.lead(s.example)
	before := s.longestLead + 2*steadySamples*s.Period + leeway
	if s.Reset {
		before += s.Rig.Diagnostics.ResetTime
	}
	s.expected = roundUp(before+s.example.to+2*leeway, grid)
	size := symbols.TotalSize(s.memory)
	windows := (size + s.windowSize() - 1) / s.windowSize()
	s.total = searchTrials + min(windows*(comparedRuns+2*s.Singles), max(int(s.RigTime/s.expected)-searchTrials, comparedRuns))
	s.estimate = Cost{size, s.total, time.Duration(s.total) * s.expected}
	return s, nil
}

// Estimate is the cost if all of the memory changes. It is known before anything is sent.
func (s *Session) Estimate() Cost { return s.estimate }

// Spent is the cost so far, with the passes that were played again.
func (s *Session) Spent() Cost {
	return Cost{s.estimate.Bytes, len(s.starts), s.spent().Round(time.Second)}
}

func (s *Session) report(step string) {
	if s.OnPass != nil {
		s.OnPass(Progress{step, s.done, max(s.total, s.done)})
	}
}

func (o Options) note(format string, values ...any) {
	if o.OnNote != nil {
		o.OnNote(fmt.Sprintf(format, values...))
	}
}

// caveat is a note that bears on the result, so it is also saved with the capture.
func (s *Session) caveat(format string, values ...any) {
	text := fmt.Sprintf(format, values...)
	s.note("%s", text)
	s.caveats = append(s.caveats, "Capture: "+text+".")
}

// Capture finds the failure's border, and records the runs on both sides of it and of each function alone.
func (s *Session) Capture(ctx context.Context) (*capture.Set, error) {
	defer s.disconnect(ctx)
	if err := s.checkBench(ctx); err != nil {
		return nil, err
	}
	found, err := s.choosePoints(ctx)
	if err != nil {
		return nil, err
	}
	runs, err := s.planRuns(found)
	if err != nil {
		return nil, err
	}
	for _, r := range slices.Concat(runs.pair, runs.others) {
		if lead := s.lead(r); lead > s.longestLead {
			s.longestLead, s.offset = lead, 0
		}
	}
	cells := s.newCells()
	seen, err := s.survey(ctx, cells.all, runs)
	if err != nil {
		return nil, err
	}
	screened, pair, err := s.screen(ctx, cells, seen, runs)
	if err != nil {
		return nil, err
	}
	kept, others := s.chooseKept(cells, screened, seen, pair, runs)
	if len(kept) == 0 {
		return nil, errors.New("none of the captured memory changes; check that xcp.symbols is of the ECU's build, and xcp.regions")
	}
	set := s.newSet(kept)
	for i, r := range runs.pair {
		set.Runs = append(set.Runs, s.describe(r, pair[i].dump(kept)))
	}
	err = s.recordOthers(ctx, set, kept, others, runs.needed)
	set.Notes = s.caveats
	return set, err
}

func (s *Session) newSet(cells []symbols.Range) *capture.Set {
	set := &capture.Set{Period: s.Period, ByteOrder: symbols.LittleEndian, Regions: symbols.Join(cells)}
	if s.limits.BigEndian {
		set.ByteOrder = symbols.BigEndian
	}
	var unnamed error
	if set.Symbols, unnamed = s.Table.Match(set.Regions, &s.AddressExtension, nil); unnamed != nil {
		s.note("none of the memory that changes has a symbol, so it is known by address")
	}
	return set
}

// recordOthers leaves out a run that cannot be recorded, since the rig time so far can still give a result.
func (s *Session) recordOthers(ctx context.Context, set *capture.Set, cells []symbols.Range, runs []*run, needed int) error {
	const mostFaults = 3
	var faults []error
	s.total = s.done + len(runs)*s.windows(cells)
	for i, r := range runs {
		if i >= needed && s.spent()+time.Duration(s.windows(cells))*s.passTime() > s.RigTime {
			s.note("xcp.rig_time is used up, so the last %d runs are left out", len(runs)-i)
			break
		}
		recorded, err := s.record(ctx, r, cells)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err == nil {
			set.Runs = append(set.Runs, s.describe(r, recorded.dump(cells)))
			continue
		}
		s.note("a run is left out: %v", err)
		if faults = append(faults, err); len(faults) == mostFaults {
			s.note("so are the %d runs after it", len(runs)-i-1)
			break
		}
	}
	if err := set.Validate(); err != nil {
		return errors.Join(append(faults, err)...)
	}
	return nil
}

// checkBench plays the crash alone twice. The second shows whether the ECU's record of the very same
// drive can be told from the one before.
func (s *Session) checkBench(ctx context.Context) error {
	for range 2 {
		if _, err := s.play(ctx, s.control, measurement{}); err != nil {
			return err
		}
	}
	return nil
}

// record plays a run once for each window.
func (s *Session) record(ctx context.Context, r *run, cells []symbols.Range) (recording, error) {
	recorded := recording{}
	for len(cells) > 0 {
		window := s.window(cells)
		p, err := s.play(ctx, r, measurement{cells: window})
		if errors.Is(err, errTooWide) {
			s.total = s.done + (s.total-s.done)*3/2
			s.narrow(err)
			continue
		} else if err != nil {
			return nil, err
		}
		recorded.add(window, p.frames)
		cells = cells[len(window):]
	}
	return recorded, nil
}

// narrow takes a third off the windows.
func (s *Session) narrow(cause error) {
	s.packets = s.packets * 2 / 3
	s.note("%v; going on with %d packets in a period", cause, s.packets)
}
