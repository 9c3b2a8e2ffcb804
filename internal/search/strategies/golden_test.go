package strategies

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"edrbench/internal/search"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

var updateBoundary = flag.Bool("update", false, "write the boundary search's golden file anew")

// Published seeds must repeat. The golden files hold the tuples and predictions, one cycle to a line. Those of ea and
// random are from release 261ed4b, and must never be written anew. A change to that of boundary goes into the changelog.
func TestTwoDimensionsGiveTheReleasedTuples(t *testing.T) {
	for _, name := range search.Names() {
		t.Run(name, func(t *testing.T) {
			if name == search.Boundary && runtime.GOARCH != "amd64" {
				t.Skip("the fit of the regions rounds differently where the processor fuses multiply and add")
			}
			var got strings.Builder
			for seed, space := range append([]trial.Space{{From: -12, MinDuration: 1}}, contractSpaces...) {
				settings := search.DefaultSettings()
				settings.Strategy, settings.Space = name, space
				fmt.Fprintf(&got, "seed %d, space %+v\n%s", seed, space, transcript(t, settings, uint64(seed)))
			}
			path := "testdata/" + name + ".golden"
			if name == search.Boundary && *updateBoundary {
				if err := os.WriteFile(path, []byte(got.String()), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(string(want), got.String()); diff != "" {
				t.Errorf("-released +now:\n%s", diff)
			}
		})
	}
}

// transcript plays a run that has undecided tests, failures entered by hand and overridden passes.
func transcript(t *testing.T, settings search.Settings, seed uint64) string {
	const cycles = 40
	chance := sample.Generator(seed, -1)
	anywhere := func() trial.Point { return settings.Domain().Random(chance) }
	settings.KnownFailures = []trial.Point{anywhere()}[:seed%2]
	r := start(t, settings, seed)
	var text strings.Builder
	for number := 1; number <= cycles; number++ {
		cycle := r.judge(r.ask(0))
		if len(cycle.Outcomes) == 0 {
			break
		}
		for _, test := range cycle.Batch.Tests {
			fmt.Fprint(&text, test.Point, " ")
		}
		switch number % 10 {
		case 3:
			cycle.Outcomes = cycle.Outcomes[1:]
		case 6:
			cycle.Outcomes = append(cycle.Outcomes, trial.Outcome{Point: anywhere(), Verdict: trial.Fail, Source: trial.SourceManual})
		case 9:
			earlier := r.cycles[number-1].Outcomes[0].Point
			cycle.Outcomes = append(cycle.Outcomes, trial.Outcome{Point: earlier, Verdict: trial.Fail, Source: trial.SourceOverride})
		}
		r.tell(cycle)
		fmt.Fprintf(&text, "%.3f\n", r.strategy.Predict([]trial.Point{anywhere(), anywhere()}))
	}
	return text.String()
}
