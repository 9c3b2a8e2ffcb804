package localize

import (
	"bytes"
	"encoding/xml"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/localizetest"
	"edrbench/internal/trial"
)

func windowResult(t *testing.T) Result { return analysed(t, localizetest.Window(0)[1].Set) }

func TestGridShowsUpdatesAndDifferences(t *testing.T) {
	grid := windowResult(t).Grid
	want := Row{Label: "reverse_goal", Rank: 1, Cells: strings.Repeat(".", 120) + "b" + strings.Repeat("d", 39)}
	if grid.Rows[0] != want || grid.Start != -600 || grid.Step != 5 || grid.Inputs[0] != (TimedInput{"press", -300}) {
		t.Errorf("got %+v", grid)
	}
}

func TestGridStaysSmallForManySymbols(t *testing.T) {
	set := localizetest.Window(0)[1].Set
	set.Symbols = nil
	result, symbols := analysed(t, set), 0
	for _, row := range result.Grid.Rows[markedRows:] {
		symbols += 1 + row.More
	}
	if len(result.Grid.Rows) != markedRows+otherRows || symbols != result.Updated {
		t.Errorf("%d rows hold %d of %d symbols", len(result.Grid.Rows), symbols, result.Updated)
	}
}

func TestAnArrayOpensToItsMembers(t *testing.T) {
	c := localizetest.Window(0)[1]
	report, _ := c.Set.Symbols.Named("report")
	offset, _ := c.Set.Offset(report.Address)
	for frame := c.Frame + 1; frame < c.Set.Frames(&c.Set.Runs[0]); frame++ {
		copy(c.Set.Runs[0].Dump[frame*c.Set.FrameSize()+offset:], bytes.Repeat([]byte{9}, report.Size))
	}
	result := analysed(t, c.Set)
	array := result.Candidates[slices.IndexFunc(result.Candidates, func(c Candidate) bool { return c.Symbol == "report" })]
	if array.Address != report.Address || array.Size != report.Size || len(array.Members) != 6 || *array.Difference != *array.Members[0].Difference {
		t.Errorf("got %+v", array)
	}
	var text bytes.Buffer
	want := regexp.MustCompile(`report +has 6 suspect parts, first:\n +report\[\d\] +becomes 2313 at 5 ms, passing 0`)
	if err := result.WriteText(&text); err != nil || !want.Match(text.Bytes()) {
		t.Errorf("%v: %s", err, &text)
	}
}

func TestNamesStayTextInThePictureAndOnTheTerminal(t *testing.T) {
	result := windowResult(t)
	const name = "</text><b>&\x1b[2J"
	result.Grid.Rows[0].Label, result.Grid.Inputs[0].Name, result.Values.Candidates[0].Symbol = name, name, name
	var picture, text bytes.Buffer
	if err := result.WriteSVG(&picture); err != nil {
		t.Fatal(err)
	}
	var parsed struct {
		Texts  []string `xml:"text"`
		Ranked []string `xml:"g>text"`
	}
	if err := xml.Unmarshal(picture.Bytes(), &parsed); err != nil {
		t.Fatal(err)
	}
	if parsed.Ranked[0] != "1. </text><b>&?[2J" || !slices.Contains(parsed.Texts, "fault by values: 0 ms") {
		t.Errorf("got %q", parsed)
	}
	if err := result.WriteText(&text); err != nil || strings.Contains(text.String(), "\x1b") {
		t.Errorf("%v: %q", err, text.String())
	}
}

func TestResultsAreKeptByCampaignAndTuple(t *testing.T) {
	dir, result := t.TempDir(), windowResult(t)
	if err := SaveResult(dir, result); err == nil {
		t.Error("a result without a campaign was kept")
	}
	kept := func(campaign int64, finding, start int) Result {
		result.Origin, result.Failing = capture.Origin{Campaign: campaign, Finding: finding}, &trial.Point{Start: start}
		if err := SaveResult(dir, result); err != nil {
			t.Fatal(err)
		}
		return result
	}
	kept(1, 7, -10)
	kept(2, 1, -30)
	second, first := kept(1, 2, -10), kept(1, 1, -20)
	if err := os.WriteFile(filepath.Join(resultsDir(dir, 1), "cut.json"), []byte("{"), 0o666); err != nil {
		t.Fatal(err)
	}
	got, err := Results(dir, 1)
	if diff := cmp.Diff([]Result{first, second}, got, cmpopts.EquateComparable(trial.Point{})); diff != "" || err == nil || !strings.Contains(err.Error(), "cut.json is damaged") {
		t.Errorf("%v: %s", err, diff)
	}
	if got, err := Results(dir, 3); got != nil || err != nil {
		t.Errorf("a campaign without results: %v, %v", got, err)
	}
}
