package acquire

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"edrbench/internal/localize/capture"
	"edrbench/internal/trial"
)

// run is a test whose memory is wanted. Its times are counted from the crash.
type run struct {
	capture.Run
	name    string
	request trial.Request
	script  trial.Script
	// shift moves the whole stimulus against the ECU's task.
	shift    time.Duration
	from, to time.Duration
	// accepts reports whether a pass has the outcome that this run needs.
	accepts func(outcome) bool
}

// outcome is a trial's verdict. An ECU that stops answering after the stimulus counts as a failure.
type outcome struct {
	verdict trial.Verdict
	reason  trial.Reason
	// cleared is set for a failure that passes the clause which the finding fails.
	cleared bool
}

func passed(o outcome) bool   { return o.verdict == trial.Pass }
func anyVerdict(outcome) bool { return true }

func millis(n int) time.Duration { return time.Duration(n) * time.Millisecond }

func (s *Session) newRun(name string, request trial.Request, accepts func(outcome) bool) (*run, error) {
	script, err := s.Scenario.Script(request)
	if err != nil {
		return nil, fmt.Errorf("the point %v cannot be played: %w", request.Point, err)
	}
	r := &run{name: name, request: request, script: script, accepts: accepts, to: s.After}
	for _, input := range inputsOf(script) {
		r.from, r.to = min(r.from, input.at), max(r.to, input.at+2*s.Period)
	}
	r.from -= s.Before
	return r, nil
}

type timedInput struct {
	name string
	at   time.Duration
}

const inputCrash, inputStart, inputEnd = "crash", "event start", "event end"

func inputsOf(script trial.Script) []timedInput {
	var inputs []timedInput
	counts := map[string]int{}
	add := func(name string, span trial.Span) {
		if span == trial.Always() {
			return
		}
		// Runs are matched by the names of their inputs, so a second bump is "bump 2".
		if counts[name]++; counts[name] > 1 {
			name += " " + strconv.Itoa(counts[name])
		}
		inputs = append(inputs, timedInput{name + " start", millis(span.Start)}, timedInput{name + " end", millis(span.End)})
	}
	for _, event := range script.Events {
		add("event", event)
	}
	for _, bump := range script.Bumps {
		add("bump", bump.Span)
	}
	for _, override := range script.Overrides {
		_, signal, _ := strings.Cut(override.Signal.Name, ".")
		add(signal, override.Span)
	}
	for _, silence := range script.Silences {
		add(silence.Message+" silence", silence.Span)
	}
	return append(inputs, timedInput{inputCrash, 0})
}

// crashAlone records from just before the crash, since a scenario's control trial may have inputs long before it.
func (s *Session) crashAlone() (*run, error) {
	r, err := s.newRun("the crash alone", trial.Request{Control: true}, passed)
	if err == nil {
		r.Role, r.Function, r.from = capture.Single, inputCrash, -s.Before
	}
	return r, err
}

// singles are the runs of one function alone, spread over the phases of the task. A scenario without
// trivial events, or with a DSSAD, has only the crash.
func (s *Session) singles(count int) (crashes, events []*run) {
	const longestEvent = 400
	hasEvents := len(s.example.script.Events) > 0 && s.Judge.DSSAD == nil
	for i := range count {
		crash := *s.control
		crash.shift = (s.Period * time.Duration(i) / time.Duration(count)).Truncate(time.Millisecond)

		// Every trial ends with a crash. This recording stops before the crash, so any verdict is accepted.
		event, start := crash, min(s.Space.From, -2*longestEvent)
		event.name, event.Function, event.accepts = "a trivial event alone", inputStart, anyVerdict
		event.request = trial.Request{Point: trial.Point{Start: start, End: start + longestEvent, Params: s.Failing.Params}}
		event.script.Events = event.request.Script().Events
		event.from, event.to = millis(start)-s.Before, -2*s.Period
		if crashes = append(crashes, &crash); hasEvents {
			events = append(events, &event)
		}
	}
	return crashes, events
}

// plan is the runs of a capture.
type plan struct {
	// pair is the failing run and, if there is one, its neighbour. They are recorded first, and decide what the others record.
	pair []*run
	// others are in order of worth. Those from needed on are left out before any variable is.
	others []*run
	needed int
	// far lists the passes among the others that are well away from the border.
	far []*run
}

func (s *Session) planRuns(found points) (plan, error) {
	var err error
	at := func(role capture.Role, point trial.Point) *run {
		accepts := func(o outcome) bool { return passed(o) || found.byClause && o.cleared }
		if role == capture.Failing {
			accepts = func(o outcome) bool { return o == found.failure }
		}
		r, problem := s.newRun(fmt.Sprintf("the %s run %v", role, point), trial.Request{Point: point}, accepts)
		if problem != nil {
			err, r = problem, &run{}
		}
		r.Role = role
		return r
	}
	// The failing run and the neighbour come twice, which shows what differs by chance.
	p, failing := plan{pair: []*run{at(capture.Failing, found.failing)}}, []*run{at(capture.Failing, found.failing)}
	for _, point := range found.deeper {
		failing = append(failing, at(capture.Failing, point))
	}
	for i, point := range found.near {
		if i == 0 {
			p.pair = append(p.pair, at(capture.Neighbour, point))
		}
		p.others = append(p.others, at(capture.Passing, point))
	}
	alike := slices.Concat(p.pair, p.others, failing)
	var from, to time.Duration
	for _, r := range alike {
		from, to = min(from, r.from), max(to, r.to)
	}
	for _, r := range alike {
		r.from, r.to = from, to
	}
	const neededCrashes = 2
	count := s.Singles
	if len(found.near) == 0 {
		count = max(count, neededCrashes)
		s.caveat("no passing point was found near the failure, so it can only be compared with the crash alone")
	}
	crashes, events := s.singles(count)
	first := min(count, neededCrashes)
	p.others = append(p.others, crashes[:first]...)
	p.needed = len(p.others)
	for _, point := range found.far {
		p.far = append(p.far, at(capture.Passing, point))
	}
	// If time is short, one run of each kind is worth more than two of one.
	for i := range max(len(failing), len(p.far)) {
		for _, kind := range [][]*run{failing, p.far} {
			if i < len(kind) {
				p.others = append(p.others, kind[i])
			}
		}
	}
	p.others = slices.Concat(p.others, crashes[first:], events)
	return p, err
}

// period is the number of the first period of the task that ends after t. Period 0 ends at the phase.
func (s *Session) period(t time.Duration) int {
	t -= s.phase.Truncate(time.Millisecond)
	return int((t-modulo(t, s.Period))/s.Period) + 1
}

func modulo(t, period time.Duration) time.Duration { return (t%period + period) % period }

// describe gives a run its place in the capture.
func (s *Session) describe(r *run, dump []byte) capture.Run {
	described, first := r.Run, s.period(r.from)
	described.Dump, described.Zero = dump, min(-first, s.period(r.to)-first)
	if r.Role != capture.Single {
		described.Tuple = &r.request.Point
	}
	for _, in := range inputsOf(r.script) {
		if in.at < r.from || in.at > r.to {
			continue
		}
		next := capture.Input{Name: in.name, Frame: s.period(in.at+r.shift) - first}
		if r.Role == capture.Single && in.name == inputEnd {
			next.Function = inputEnd
		}
		described.Inputs = append(described.Inputs, next)
	}
	return described
}
