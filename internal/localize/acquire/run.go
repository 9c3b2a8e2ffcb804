package acquire

import (
	"fmt"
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
	add := func(name string, span trial.Span) {
		if span != trial.Always() {
			inputs = append(inputs, timedInput{name + " start", millis(span.Start)}, timedInput{name + " end", millis(span.End)})
		}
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

// singles are the runs of one function alone, spread over the phases of the task.
func (s *Session) singles() ([]*run, error) {
	const longestEvent = 400
	var runs []*run
	for i := range s.Singles {
		crash, err := s.newRun("the crash alone", trial.Request{Control: true}, passed)
		if err != nil {
			return nil, err
		}
		crash.Role, crash.Function = capture.Single, inputCrash
		crash.shift = (s.Period * time.Duration(i) / time.Duration(s.Singles)).Truncate(time.Millisecond)

		// Every trial ends with a crash. This recording stops before the crash, so any verdict is accepted.
		event, start := *crash, min(s.Space.From, -2*longestEvent)
		event.name, event.Function, event.accepts = "a trivial event alone", inputStart, anyVerdict
		event.request = trial.Request{Point: trial.Point{Start: start, End: start + longestEvent, Params: s.Failing.Params}}
		event.script = event.request.Script()
		event.from, event.to = millis(start)-s.Before, -2*s.Period
		runs = append(runs, crash, &event)
	}
	return runs, nil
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
		if in.at > r.to {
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
