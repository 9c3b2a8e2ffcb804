package scenario_test

import (
	"fmt"
	"slices"
	"testing"

	"edrbench/internal/app/apptest"
	"edrbench/internal/search"
	"edrbench/internal/search/strategies"
	"edrbench/internal/trial"
)

const studySeeds = 30

// trialsUntil runs a search through the whole CAN loop for each seed, and returns the trials that it
// needed until done said so, sorted. A run that is not done by the limit counts as one more.
func trialsUntil(b *testing.B, benchFile string, limit int, done func() func(trial.Result) bool) []int {
	rig, settings := apptest.Open(b, benchFile), apptest.MustCompile(b, benchFile).Config.Search
	run := func(seed uint64) (used int) {
		strategy, err := strategies.New(settings, seed, 1)
		if err != nil {
			b.Fatal(err)
		}
		for number, isDone := 1, done(); ; number++ {
			cycle := search.Cycle{Number: number, Batch: strategy.Ask(0, nil)}
			for _, test := range cycle.Batch.Tests {
				result := rig.Play(trial.Request{Point: test.Point})
				if used++; used > limit || isDone(result) {
					return used
				}
				cycle.Outcomes = append(cycle.Outcomes, trial.Outcome{Point: test.Point, Verdict: result.Verdict, Feedback: result.Feedback})
			}
			strategy.Tell(cycle)
		}
	}
	var counts []int
	for seed := range uint64(studySeeds) {
		counts = append(counts, run(seed+1))
	}
	slices.Sort(counts)
	return counts
}

func median(sorted []int) float64 { return float64(sorted[studySeeds/2-1]+sorted[studySeeds/2]) / 2 }

// BenchmarkFirstFailure counts the episodes until the overload defect shows.
func BenchmarkFirstFailure(b *testing.B) {
	const limit = 2000
	for _, name := range []string{search.MCTS, search.CEM, search.Random} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				counts := trialsUntil(b, "scenario: {name: rough-road}\nsearch: {strategy: "+name+"}", limit, func() func(trial.Result) bool {
					return func(result trial.Result) bool { return result.Verdict == trial.Fail }
				})
				hits, episodes := 0, 0
				for _, count := range counts {
					if episodes += min(count, limit); count <= limit {
						hits++
					}
				}
				b.ReportMetric(median(counts), "median-episodes")
				b.ReportMetric(float64(hits), "seeds-that-hit")
				b.ReportMetric(float64(episodes), "episodes")
			}
		})
	}
}

// BenchmarkStateCoverage counts the trials until the simulated ECU has been in all of its states.
func BenchmarkStateCoverage(b *testing.B) {
	const states, limit = 11, 2000
	for _, search := range [][2]string{{"path-ga", "ipp"}, {"path-ga", "lbtpb"}, {"random", "ipp"}} {
		b.Run(search[0]+"/"+search[1], func(b *testing.B) {
			text := fmt.Sprintf("scenario: {name: states}\nsearch: {strategy: %s, path: {fitness: %s}}", search[0], search[1])
			for b.Loop() {
				counts := trialsUntil(b, text, limit, func() func(trial.Result) bool {
					seen := map[string]bool{}
					return func(result trial.Result) bool {
						for _, state := range result.Feedback.Path {
							seen[state] = true
						}
						return len(seen) == states
					}
				})
				b.ReportMetric(median(counts), "median-trials")
				b.ReportMetric(float64(counts[studySeeds-1]), "most-trials")
			}
		})
	}
}
