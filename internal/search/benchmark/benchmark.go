// Package benchmark compares search strategies over many seeds, without a rig.
package benchmark

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"edrbench/internal/region/coverage"
	"edrbench/internal/search"
	"edrbench/internal/search/sample"
	"edrbench/internal/search/strategies"
	"edrbench/internal/trial"
)

// resolutionMs is the timing tolerance of the imagined rig.
const resolutionMs = 1

// Run measures each strategy with each seed twice: where nothing fails, and on the failure regions.
// It calls progress, unless that is nil, first with nothing done and then after each seed of each
// strategy, one call at a time. The report does not depend on the number of workers.
func Run(ctx context.Context, options Options, progress func(done, total int)) (Report, error) {
	if err := options.Validate(); err != nil {
		return Report{}, err
	}
	b := bench{Options: options, landscape: newLandscape(options.Search.Space)}
	results := make([]result, len(options.Strategies)*options.Seeds)
	var (
		mutex sync.Mutex
		done  int
	)
	advance := func(by int) {
		mutex.Lock()
		defer mutex.Unlock()
		done += by
		if progress != nil {
			progress(done, len(results))
		}
	}
	advance(0)

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(options.Workers, runtime.GOMAXPROCS(0)))
	// Strategies differ in speed; taking turns keeps the progress even.
	for seed := range options.Seeds {
		for i, name := range options.Strategies {
			group.Go(func() (err error) {
				if results[i*options.Seeds+seed], err = b.measure(ctx, name, options.firstSeed()+uint64(seed)); err == nil {
					advance(1)
				}
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return Report{}, err
	}
	return b.report(results), nil
}

type bench struct {
	Options
	landscape landscape
}

// result is what one strategy did with one seed.
type result struct {
	gaps           []float64
	ksStart, ksEnd float64

	// firstHits holds, for each region, the index of the first test in it, or -1.
	firstHits    []int
	firstFailure int
	failures     int
	ranOut       bool
	quality      MapQuality
}

// note counts a test by the regions that made it fail. A spurious failure finds nothing.
func (r *result) note(index int, struck []int) {
	for _, i := range struck {
		if r.firstHits[i] < 0 {
			r.firstHits[i] = index
		}
	}
	if len(struck) > 0 {
		if r.failures == 0 {
			r.firstFailure = index
		}
		r.failures++
	}
}

func (b bench) measure(ctx context.Context, name string, seed uint64) (result, error) {
	var r result
	_, tested, err := b.play(ctx, name, seed, func(trial.Point) bool { return false })
	if err != nil {
		return r, err
	}
	r.gaps = b.gapsByCycle(tested)
	r.ksStart, r.ksEnd = unevenness(b.Search.Space, tested)

	luck, played := sample.Generator(seed, -1), 0
	r.firstHits, r.firstFailure = slices.Repeat([]int{-1}, len(b.landscape.shapes)), -1
	strategy, tested, err := b.play(ctx, name, seed, func(p trial.Point) bool {
		struck, failed := b.Noise.run(p, b.landscape.shapes, luck)
		r.note(played, struck)
		played++
		return failed
	})
	if err != nil {
		return r, err
	}
	r.ranOut = len(tested) < b.Cycles*b.testsPerCycle()
	r.quality = b.landscape.judgeMap(strategy)
	return r, nil
}

// play runs a strategy until it has used the budget of tests, which may cut its last batch short.
func (b bench) play(ctx context.Context, name string, seed uint64, fails func(trial.Point) bool) (search.Strategy, []trial.Point, error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	strategy, err := strategies.New(b.settings(name), seed, resolutionMs)
	if err != nil {
		return nil, nil, err
	}
	budget := b.Cycles * b.testsPerCycle()
	tested := make([]trial.Point, 0, budget)
	for number := 1; len(tested) < budget && ctx.Err() == nil; number++ {
		cycle := search.Cycle{Number: number, Batch: strategy.Ask(0, nil)}
		if len(cycle.Batch.Tests) == 0 {
			break
		}
		for _, test := range cycle.Batch.Tests[:min(len(cycle.Batch.Tests), budget-len(tested))] {
			outcome := trial.Outcome{Point: test.Point, Verdict: trial.Pass, Source: trial.SourceRig}
			if fails(test.Point) {
				outcome.Verdict = trial.Fail
			}
			cycle.Outcomes, tested = append(cycle.Outcomes, outcome), append(tested, test.Point)
		}
		strategy.Tell(cycle)
	}
	return strategy, tested, ctx.Err()
}

func (b bench) gapsByCycle(tested []trial.Point) []float64 {
	tracker, gaps := coverage.NewTracker(b.Search.Space), make([]float64, b.Cycles)
	for i := range gaps {
		size := min(b.testsPerCycle(), len(tested))
		for _, p := range tested[:size] {
			tracker.Add(p)
		}
		gaps[i], tested = tracker.Largest().Distance, tested[size:]
	}
	return gaps
}
