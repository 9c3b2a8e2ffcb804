package acquire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"edrbench/internal/diag/xcp"
	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/symbols"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// The usual numbers of trials before the first window, and of passing runs beyond the neighbour.
const searchTrials, furtherRuns = 20, 3

// Options describe one capture.
type Options struct {
	Settings
	*worker.Tester
	Link Link
	// Table may be nil if the regions are addresses.
	Table *symbols.Table
	// Failing is a point that fails. The passes of Archive, which may be empty, shorten the search for its border.
	Space   trial.Space
	Failing trial.Point
	Archive []trial.Outcome
	// OnPass hears of every pass, and OnNote of what the user should know. Both may be nil.
	OnPass func(Progress)
	OnNote func(string)
}

// Progress counts passes. Total is an estimate that falls as the capture learns what memory changes.
type Progress struct {
	Step        string
	Done, Total int
}

// Estimate is what a capture takes if all of the memory changes and no pass is repeated.
type Estimate struct {
	Bytes, Windows, Passes int
	RigTime                time.Duration
}

// Session is one capture.
type Session struct {
	Options
	master    *xcp.Master
	connected bool
	limits    xcp.Limits
	memory    []symbols.Range
	packets   int
	estimate  Estimate

	// phase is the time from the start of the crash to the end of a period of the task.
	phase  time.Duration
	phased bool
	// offset is the time from the start of a pass to its crash, which leaves room for longestLead.
	offset, longestLead time.Duration
	// varied is set if each pass needs a different pre-crash drive.
	varied      bool
	variation   uint64
	hung        bool
	done, total int
}

// New checks the options against the bench. It sends nothing.
func New(options Options) (*Session, error) {
	s := &Session{Options: options, master: xcp.NewMaster(options.Settings.Settings)}
	var err error
	if s.memory, err = s.regions(); err != nil {
		return nil, err
	}
	if s.packets, err = s.budget(); err != nil {
		return nil, err
	}
	r, err := s.newRun("", trial.Request{Point: s.Failing}, nil)
	if err != nil {
		return nil, err
	}
	e, window := &s.estimate, s.packets*int(s.fullPacket().Len-1)
	e.Bytes = symbols.TotalSize(s.memory)
	e.Windows = (e.Bytes + window - 1) / window
	e.Passes = searchTrials + e.Windows*(4+furtherRuns+2*s.Singles)
	before := s.lead(r) + 2*steadySamples*s.Period + leeway
	if s.Reset {
		before += s.Rig.Diagnostics.ResetTime
	}
	e.RigTime = time.Duration(e.Passes) * (upToGrid(before) + upToGrid(max(r.to+leeway, s.Rig.ECU.WriteTimeout)))
	s.total = e.Passes
	return s, nil
}

// Estimate is known before anything is sent.
func (s *Session) Estimate() Estimate { return s.estimate }

func (s *Session) report(step string) {
	if s.OnPass != nil {
		s.OnPass(Progress{step, s.done, max(s.total, s.done)})
	}
}

func (s *Session) note(format string, values ...any) {
	if s.OnNote != nil {
		s.OnNote(fmt.Sprintf(format, values...))
	}
}

// Capture finds the failure's border, and records the runs on both sides of it and of each function alone.
func (s *Session) Capture(ctx context.Context) (*capture.Set, error) {
	defer s.disconnect(ctx)
	if err := s.checkBench(ctx); err != nil {
		return nil, err
	}
	runs, compared, err := s.chooseRuns(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range runs {
		s.longestLead = max(s.longestLead, s.lead(r))
	}
	all := cellsOf(s.memory, s.Table, s.limits.Granularity)
	s.total = s.done + s.windows(all)*(len(runs)+compared)
	recordings := make([]recording, len(runs))
	for i, r := range runs[:compared] {
		if recordings[i], err = s.record(ctx, r, all); err != nil {
			return nil, err
		}
	}
	cells, err := s.live(all, recordings[0], recordings[compared-1])
	if err != nil {
		return nil, err
	}
	s.total = s.done + s.windows(cells)*len(runs)
	set := &capture.Set{Period: s.Period, ByteOrder: symbols.LittleEndian, Regions: symbols.Join(cells), Symbols: s.Table}
	if s.limits.BigEndian {
		set.ByteOrder = symbols.BigEndian
	}
	var unstable []symbols.Range
	for i, r := range runs {
		if i < compared {
			unstable, err = s.confirm(ctx, r, cells, recordings[i])
		} else {
			recordings[i], err = s.record(ctx, r, cells)
		}
		if err != nil {
			return nil, err
		}
		r.Unstable = symbols.Join(unstable)
		set.Runs = append(set.Runs, s.describe(r, recordings[i].dump(cells)))
	}
	return set, set.Validate()
}

// checkBench plays the crash alone twice. The second shows whether the ECU's record of the very same
// drive can be told from the one before.
func (s *Session) checkBench(ctx context.Context) error {
	r, err := s.newRun("the crash alone", trial.Request{Control: true}, passed)
	if err != nil {
		return err
	}
	if _, _, err = s.play(ctx, r, nil); err != nil {
		return err
	}
	r.accepts = anyVerdict
	again, _, err := s.play(ctx, r, nil)
	s.varied = err == nil && !passed(again)
	if s.varied {
		s.note("the ECU's records of the same drive look alike, so each pass gets another drive, and memory that follows it " +
			"is left out; steps.erase would avoid that")
	}
	return err
}

// chooseRuns lists the failing run first. The leading ones are compared: it, and the neighbour if there is one.
func (s *Session) chooseRuns(ctx context.Context) (runs []*run, compared int, err error) {
	failure, failing, passing, err := s.choosePoints(ctx)
	if err != nil {
		return nil, 0, err
	}
	if len(passing) == 0 && s.Singles == 0 {
		return nil, 0, errors.New("no passing tuple was found near the failure, and xcp.singles is 0, so there is nothing to compare it with")
	} else if len(passing) == 0 {
		s.note("no passing tuple was found near the failure, so only the pattern method can be used")
	}
	var from, to time.Duration
	for i, point := range slices.Insert(passing, 0, failing) {
		role, accepts := []capture.Role{capture.Failing, capture.Neighbour, capture.Passing}[min(i, 2)], passed
		if role == capture.Failing {
			accepts = func(o outcome) bool { return o == failure }
		}
		r, err := s.newRun(fmt.Sprintf("the %s run %v", role, point), trial.Request{Point: point}, accepts)
		if err != nil {
			return nil, 0, err
		}
		r.Role, runs, from, to = role, append(runs, r), min(from, r.from), max(to, r.to)
	}
	for _, r := range runs {
		r.from, r.to = from, to
	}
	singles, err := s.singles()
	return append(runs, singles...), min(len(runs), 2), err
}

// record plays a run once for each window.
func (s *Session) record(ctx context.Context, r *run, cells []symbols.Range) (recording, error) {
	recorded := recording{}
	for len(cells) > 0 {
		window := s.window(cells)
		_, samples, err := s.play(ctx, r, window)
		if errors.Is(err, errTooWide) {
			s.packets = s.packets * 2 / 3
			s.total = s.done + (s.total-s.done)*3/2
			s.note("%v; going on with %d packets in a period", err, s.packets)
			continue
		} else if err != nil {
			return nil, err
		}
		recorded.add(window, samples)
		cells = cells[len(window):]
	}
	return recorded, nil
}

// live returns the cells that change in the failing run or differ from the neighbour's. Only these can be suspects,
// so the further runs record nothing else. It also keeps the array elements near one that differs, because a buffer
// of samples holds another run's input there.
func (s *Session) live(cells []symbols.Range, failing, neighbour recording) ([]symbols.Range, error) {
	const nearElements = 24
	near := map[symbols.Range]bool{}
	for i, cell := range cells {
		if bytes.Equal(failing[cell], neighbour[cell]) {
			continue
		}
		variable, _ := s.Table.At(cell.Address)
		for _, other := range cells[max(0, i-nearElements):min(len(cells), i+nearElements+1)] {
			if beside, _ := s.Table.At(other.Address); beside.Symbol == variable.Symbol {
				near[other] = true
			}
		}
	}
	changing := where(cells, func(cell symbols.Range) bool { return near[cell] || failing.changes(cell) })
	const mostRegions = 4096
	switch {
	case len(changing) == 0:
		return nil, errors.New("none of the captured memory changes; check that xcp.symbols is of the ECU's build, and xcp.regions")
	case len(symbols.Join(changing)) > mostRegions:
		return cells, nil
	}
	return changing, nil
}

// confirm records a run again. Cells in which the two recordings differ are recorded a third time, and the majority
// wins. It returns the cells that differ every time, such as a free-running counter.
func (s *Session) confirm(ctx context.Context, r *run, cells []symbols.Range, first recording) ([]symbols.Range, error) {
	second, err := s.record(ctx, r, cells)
	if err != nil {
		return nil, err
	}
	disputed := where(cells, func(cell symbols.Range) bool { return !bytes.Equal(first[cell], second[cell]) })
	s.total += s.windows(disputed)
	third, err := s.record(ctx, r, disputed)
	if err != nil {
		return nil, err
	}
	var unstable []symbols.Range
	for _, cell := range disputed {
		if bytes.Equal(third[cell], second[cell]) {
			first[cell] = second[cell]
		} else if !bytes.Equal(third[cell], first[cell]) {
			unstable = append(unstable, cell)
		}
	}
	if len(unstable) > 0 {
		s.note("%d of %d bytes differ from pass to pass of %s, and are left out: %s", symbols.TotalSize(unstable), symbols.TotalSize(cells), r.name, s.names(unstable))
	}
	return unstable, nil
}

func (s *Session) names(cells []symbols.Range) string {
	const most = 5
	var names []string
	for _, cell := range cells[:min(len(cells), most)] {
		name := cell.Address.String()
		if variable, named := s.Table.At(cell.Address); named {
			name = variable.Name
		}
		names = append(names, name)
	}
	if len(cells) > most {
		names = append(names, "...")
	}
	return strings.Join(names, ", ")
}
