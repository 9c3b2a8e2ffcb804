package localize

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"go/build"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/localizetest"
	"edrbench/internal/localize/pattern"
	"edrbench/internal/localize/symbols"
)

func analysed(t testing.TB, set *capture.Set) Result {
	t.Helper()
	result, err := Analyse(t.Context(), set, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func without(set *capture.Set, role capture.Role) *capture.Set {
	fewer := *set
	fewer.Runs = slices.DeleteFunc(slices.Clone(set.Runs), func(run capture.Run) bool { return run.Role == role })
	return &fewer
}

func TestValuesPlaceAWrongValueWrittenInTheNormalOrder(t *testing.T) {
	c := localizetest.Lamps(5)[1]
	result := analysed(t, c.Set)
	want := Candidate{Symbol: "head_level", Address: c.Variable.Address, Rank: 1, Size: 1,
		Difference: &Difference{Moment{c.Frame, 230}, "new_value", "160", "40", "becomes 160 at 230 ms, passing 40"}}
	if diff := cmp.Diff(want, result.Candidates[0]); diff != "" {
		t.Error(diff)
	}
	if got := *result.Values.Sequence; got != (Sequence{Function: "head", Number: 5, Of: 5}) {
		t.Errorf("the sequence is %v", got)
	}
	if result.Patterns.Moment != nil || result.Score(result.Patterns, Truth{c.Variable.Range, c.Frame}).Rank != 3 {
		t.Errorf("by patterns: %+v", result.Patterns)
	}
}

func TestPatternsLeadWhereThereIsNoNeighbour(t *testing.T) {
	c := localizetest.Lamps(5)[0]
	set := without(c.Set, capture.Neighbour)
	var steps []float64
	result, err := Analyse(t.Context(), set, func(_ string, done float64) { steps = append(steps, done) })
	if err != nil {
		t.Fatal(err)
	}
	if first := result.Candidates[0]; first.Symbol != "turn_output" || first.Rank != 1 || result.Moment.Frame != c.Frame ||
		*result.Patterns.Sequence != (Sequence{"turn", 4, 5, pattern.Disconnected}) || result.Values.Skipped == "" {
		t.Errorf("got %+v", result)
	}
	if !slices.IsSorted(steps) || steps[len(steps)-1] != 1 {
		t.Errorf("the progress was %v", steps)
	}
	if diff := cmp.Diff(result, analysed(t, set)); diff != "" {
		t.Errorf("a second analysis differs: %s", diff)
	}
}

func TestAnalysisStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := Analyse(ctx, localizetest.Window(2)[0].Set, func(string, float64) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAnyValidSetGivesAResultThatCanBeShown(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		size := rapid.IntRange(1, 24).Draw(r, "size")
		set := &capture.Set{Period: time.Millisecond, ByteOrder: symbols.BigEndian, Regions: []symbols.Range{{Size: size}}}
		roles := []capture.Role{capture.Failing, capture.Neighbour, capture.Passing, capture.Failing, capture.Passing, capture.Passing, capture.Single}
		for _, role := range roles[:rapid.IntRange(2, len(roles)).Draw(r, "runs")] {
			frames := rapid.IntRange(2, 12).Draw(r, "frames")
			frame := rapid.IntRange(0, frames-1)
			run := capture.Run{Role: role, Function: "f", Zero: frame.Draw(r, "zero")}
			run.Dump = rapid.SliceOfN(rapid.ByteRange(0, 2), frames*size, frames*size).Draw(r, "dump")
			for _, at := range rapid.SliceOfN(frame, 1, 3).Draw(r, "inputs") {
				run.Inputs = append(run.Inputs, capture.Input{Frame: at})
			}
			set.Runs = append(set.Runs, run)
		}
		result := analysed(t, set)
		if err := errors.Join(result.WriteText(io.Discard), result.WriteSVG(io.Discard)); err != nil {
			r.Fatal(err)
		}
		if text, err := json.Marshal(result); err != nil || !bytes.HasPrefix(text, []byte(`{"candidates":[`)) {
			r.Fatalf("%v: %s", err, text)
		}
	})
}

func TestTheAnalysisKnowsNothingOfTheSimulatorOrTheRig(t *testing.T) {
	allowed := []string{"localize", "input", "trial"}
	check := func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if entry.Name() == "acquire" || entry.Name() == "testdata" {
			return fs.SkipDir
		}
		found, err := build.ImportDir(dir, 0)
		for _, path := range found.Imports {
			ours, internal := strings.CutPrefix(path, "edrbench/internal/")
			if internal && (!slices.Contains(allowed, strings.Split(ours, "/")[0]) || ours == "localize/acquire") {
				t.Errorf("%s imports %s", dir, path)
			}
		}
		return err
	}
	for _, name := range allowed {
		if err := filepath.WalkDir(filepath.Join("..", name), check); err != nil {
			t.Error(err)
		}
	}
}

// BenchmarkTestFirmwares reports the paper's three figures for both methods, and the worst classifier.
func BenchmarkTestFirmwares(b *testing.B) {
	cases := slices.Concat(localizetest.Lamps(10), localizetest.Window(10))
	for b.Loop() {
		scores, worst := map[string][]Score{}, 1.0
		for _, c := range cases {
			result, truth := analysed(b, c.Set), Truth{c.Variable.Range, c.Frame}
			scores["values"] = append(scores["values"], result.Score(result.Values, truth))
			scores["patterns"] = append(scores["patterns"], result.Score(result.Patterns, truth))
			a := result.Patterns.Accuracy
			worst = min(worst, a.Application, a.Function, a.Frame)
		}
		for method, all := range scores {
			figures := Summarise(all)
			b.ReportMetric(100*figures.Examined, method+"-%examined")
			b.ReportMetric(100*figures.Timed, method+"-%timed")
			b.ReportMetric(figures.Distance, method+"-frames")
		}
		b.ReportMetric(100*worst, "%accuracy")
	}
}
