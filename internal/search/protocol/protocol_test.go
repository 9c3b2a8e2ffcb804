package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"edrbench/internal/search"
	"edrbench/internal/search/strategies"
	"edrbench/internal/trial"
)

const ask = `{"op": "ask"}`

func searchOf(settings search.Settings) Search {
	return Search{
		Space: settings.Space, Known: settings.CycleZero().Outcomes,
		New: func() (search.Strategy, error) { return strategies.New(settings, 1, 1) },
	}
}

func talkTo(t *testing.T, settings search.Settings, lines ...string) []string {
	t.Helper()
	var out bytes.Buffer
	if err := Serve(strings.NewReader(strings.Join(lines, "\n")), &out, searchOf(settings)); err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}

func talk(t *testing.T, lines ...string) []string {
	t.Helper()
	return talkTo(t, search.DefaultSettings(), lines...)
}

func last(t *testing.T, replies []string) reply {
	t.Helper()
	var r reply
	if err := json.Unmarshal([]byte(replies[len(replies)-1]), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func list(points []trial.Point, extra string) string {
	var items []string
	for _, p := range points {
		items = append(items, fmt.Sprintf(`{"t_start": %d, "t_end": %d%s}`, p.Start, p.End, extra))
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func tell(verdict string, points ...trial.Point) string {
	return `{"op": "tell", "results": ` + list(points, `, "verdict": "`+verdict+`"`) + "}"
}

func predict(points ...trial.Point) string {
	return `{"op": "predict", "tests": ` + list(points, "") + "}"
}

func TestReplies(t *testing.T) {
	// This space has one tuple.
	settings, p := search.DefaultSettings(), trial.Point{Start: -100, End: 0}
	settings.Space = trial.Space{From: -100, To: 0, MinDuration: 100}
	got := talkTo(t, settings, predict(p), predict(), tell("pass"), ask, tell("fail", p), predict(p), ask, ask)
	want := []string{
		`{"p_fail":[0]}`, `{"p_fail":[]}`, `{"ok":true}`, `{"tests":[{"t_start":-100,"t_end":0}]}`,
		`{"ok":true}`, `{"p_fail":[1]}`, `{"tests":[]}`, `{"tests":[]}`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnyGroupingOfResultsGivesTheStrategysOwnRun(t *testing.T) {
	for _, name := range search.Names() {
		settings := search.DefaultSettings()
		settings.Strategy, settings.KnownFailures = name, []trial.Point{{Start: -4025, End: -300}}
		direct, err := searchOf(settings).New()
		if err != nil {
			t.Fatal(err)
		}
		direct.Tell(settings.CycleZero())
		var (
			script []string
			want   []trial.Point
		)
		for number := 1; number <= 8; number++ {
			cycle := search.Cycle{Number: number, Batch: direct.Ask(0, nil)}
			want = nil
			for _, test := range cycle.Batch.Tests {
				outcome := trial.Outcome{Point: test.Point, Verdict: trial.Pass, Source: trial.SourceRig}
				if test.Point.End > -500 {
					outcome.Verdict = trial.Fail
				}
				cycle.Outcomes, want = append(cycle.Outcomes, outcome), append(want, test.Point)
			}
			if got := last(t, talkTo(t, settings, append(script, ask)...)).Tests; !slices.Equal(got, want) {
				t.Fatalf("%s, cycle %d: got %v, want %v", name, number, got, want)
			}
			for _, outcome := range cycle.Outcomes {
				result := tell(string(outcome.Verdict), outcome.Point)
				script = append(script, ask, ask, result, predict(outcome.Point), "nonsense", result)
			}
			direct.Tell(cycle)
		}
	}
}

func TestPartOfABatch(t *testing.T) {
	batch := last(t, talk(t, ask)).Tests
	half := []string{ask, tell("fail", batch[0]), tell("pass", batch[2])}
	if got, want := last(t, talk(t, append(half, ask)...)).Tests, []trial.Point{batch[1], batch[3]}; !slices.Equal(got, want) {
		t.Errorf("ask gives %v, want the rest, %v", got, want)
	}
	if got := last(t, talk(t, append(half, predict(batch[0], batch[2]))...)).PFail; !slices.Equal(got, []float64{1, 0}) {
		t.Errorf("predict gives %v, want [1 0]", got)
	}
}

func TestUndecidedResultsCloseATestAndTeachNothing(t *testing.T) {
	batch := last(t, talk(t, ask)).Tests
	script := []string{ask, tell("fail", batch[0]), tell("inconclusive", batch[1]), tell("error", batch[2:]...)}
	next := last(t, talk(t, append(script, ask)...)).Tests
	if len(next) != 4 || slices.ContainsFunc(next, func(p trial.Point) bool { return slices.Contains(batch, p) }) {
		t.Errorf("after %v it proposes %v", batch, next)
	}
	if got := last(t, talk(t, append(script, predict(batch...))...)).PFail; !slices.Equal(got, []float64{1, 1, 1, 1}) {
		t.Errorf("the only verdict is a failure, but predict gives %v", got)
	}
	if got := last(t, talk(t, append(script, ask, tell("pass", batch[1]), predict(batch[1]))...)).PFail; got[0] != 0 {
		t.Errorf("a later verdict is lost: %v", got)
	}
}

func TestTuplesThatWereNeverAsked(t *testing.T) {
	batch := last(t, talk(t, ask)).Tests
	if got := last(t, talk(t, tell("pass", batch[0]), ask)).Tests; !slices.Equal(got[:3], batch[1:]) {
		t.Errorf("after %v was told, the first batch is %v", batch[0], got)
	}
	p := trial.Point{Start: -4025, End: -300}
	for _, script := range [][]string{
		{tell("fail", p)},
		{tell("pass", p), tell("fail", p)},
		{tell("fail", p), tell("pass", p)},
		{tell("pass", p), ask, tell("fail", p)},
		{ask, tell("pass", batch...), tell("fail", p), ask, tell("pass", p)},
	} {
		if got := last(t, talk(t, append(script, predict(p))...)).PFail; got[0] != 1 {
			t.Errorf("%q: the failure is lost", script)
		}
	}
}

func TestLinesAsScriptsWriteThem(t *testing.T) {
	p := trial.Point{Start: -900, End: -40}
	want := talk(t, tell("fail", p), predict(p), ask)
	got := talk(t,
		"\uFEFF"+`{"op": "Tell", "results": [{"t_start": -900.0, "t_end": -4e1, "verdict": "FAIL", "note": 1}]}`+"\r",
		"\r", " \t", "", predict(p)+"\r", strings.Repeat(" ", MaxLine-len(ask))+ask, "")
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

var badLines = map[string]string{
	`{"op": "ask"`:      "not valid JSON",
	ask + ask:           "not valid JSON",
	`[1]`:               "must be a JSON object",
	`null`:              `"op" is missing`,
	`{"op": 1}`:         `"op" cannot be a JSON number`,
	`{"op": "tel"}`:     `did you mean "tell"`,
	`{"op": "tell"}`:    `"results" is missing`,
	`{"op": "predict"}`: `"tests" is missing`,

	`{"op": "tell", "results": [null]}`:                            `results[0]: "t_start" is missing`,
	`{"op": "tell", "results": [{"t_start": -9, "t_end": -1}]}`:    `"verdict" is missing`,
	`{"op": "predict", "tests": [{"t_start": -9}]}`:                `tests[0]: "t_end" is missing`,
	`{"op": "predict", "tests": [{"t_start": "-9", "t_end": -1}]}`: `t_start" cannot be a JSON string`,
	`{"op": "predict", "tests": [{"t_start": -9.5, "t_end": -1}]}`: "whole number",
	`{"op": "predict", "tests": [{"t_start": -9, "t_end": 1e30}]}`: "outside the search space",

	tell("failed", trial.Point{Start: -9, End: -1}):                                   `did you mean "fail"`,
	tell("fail", trial.Point{Start: -9, End: -1}, trial.Point{Start: -9000, End: -1}): "results[1]: (-9000, -1) is outside",
	tell("fail", trial.Point{Start: -1, End: -9}):                                     "d_min",
}

func TestABadLineGetsAnErrorAndChangesNothing(t *testing.T) {
	after := []string{predict(trial.Point{Start: -9, End: -1}), ask}
	want := talk(t, after...)
	check := func(line, message string) {
		replies := talk(t, append([]string{line}, after...)...)
		if got := last(t, replies[:1]).Error; !strings.Contains(got, message) || !slices.Equal(replies[1:], want) {
			t.Errorf("%.80s: got %q, want an error with %q and then %q", line, replies, message, want)
		}
	}
	for line, message := range badLines {
		check(line, message)
	}
	check(strings.Repeat(" ", 2*MaxLine)+ask, "longer than")
}

func TestABrokenPipeEndsTheLoop(t *testing.T) {
	run := searchOf(search.DefaultSettings())
	if err := Serve(iotest.ErrReader(io.ErrClosedPipe), io.Discard, run); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("reading: got %v", err)
	}
	reader, writer := io.Pipe()
	reader.CloseWithError(io.ErrClosedPipe)
	if err := Serve(strings.NewReader(ask), writer, run); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("writing: got %v", err)
	}
}

func FuzzServe(f *testing.F) {
	p := trial.Point{Start: -9, End: -1}
	f.Add(strings.Join([]string{tell("pass", p), ask, tell("fail", p), predict(p), ask}, "\n"))
	for line := range badLines {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, input string) {
		var out bytes.Buffer
		if err := Serve(strings.NewReader(input), &out, searchOf(search.DefaultSettings())); err != nil {
			t.Fatal(err)
		}
		unanswered := 0
		for line := range strings.Lines(input) {
			if strings.TrimSpace(strings.TrimPrefix(line, byteOrderMark)) != "" {
				unanswered++
			}
		}
		for line := range bytes.Lines(out.Bytes()) {
			var fields map[string]json.RawMessage
			if err := json.Unmarshal(line, &fields); err != nil || len(fields) != 1 {
				t.Fatalf("the reply %q is not an object with one field", line)
			}
			unanswered--
		}
		if unanswered != 0 {
			t.Fatalf("%d more requests than replies", unanswered)
		}
	})
}
