package finding_test

import (
	"math/rand/v2"
	"slices"

	"edrbench/internal/finding"
	"edrbench/internal/search"
	"edrbench/internal/search/boundary"
	"edrbench/internal/trial"
)

// boxDefect fails with its reason where every bound holds.
type boxDefect struct {
	reason trial.Reason
	bounds map[string][2]int
}

func (d boxDefect) holds(p trial.Point) bool {
	values := map[string]int{"t_start": p.Start, "t_end": p.End, "duration": p.Duration(), "sum": p.Start + p.End}
	for key, bounds := range d.bounds {
		if values[key] < bounds[0] || values[key] > bounds[1] {
			return false
		}
	}
	return true
}

// ecu gives the reason of the first defect that holds, so earlier ones hide later ones.
type ecu []boxDefect

func (e ecu) run(p trial.Point) trial.Outcome {
	if i := slices.IndexFunc(e, func(d boxDefect) bool { return d.holds(p) }); i >= 0 {
		return fail(p, e[i].reason)
	}
	return pass(p)
}

func fail(p trial.Point, reason trial.Reason) trial.Outcome {
	return trial.Outcome{Point: p, Verdict: trial.Fail, Reason: reason, Source: trial.SourceRig}
}

func pass(p trial.Point) trial.Outcome {
	return trial.Outcome{Point: p, Verdict: trial.Pass, Reason: trial.ReasonOK, Source: trial.SourceRig}
}

// mismatch says how a report differs from one finding to a defect, with its bounds within the tolerance.
func (e ecu) mismatch(report finding.Report, tolerance int) string {
	if len(report.Findings) != len(e) {
		return "wrong number of findings"
	}
	for _, d := range e {
		if !slices.ContainsFunc(report.Findings, func(f finding.Finding) bool {
			for key, want := range d.bounds {
				found, named := f.Bounds[key]
				got := [2]int{int(found[0]), int(found[1])}
				if !named || max(got[0]-want[0], want[0]-got[0], got[1]-want[1], want[1]-got[1]) > tolerance {
					return false
				}
			}
			return f.Reason == d.reason && len(f.Bounds) == len(d.bounds)
		}) {
			return "no finding matches the " + string(d.reason) + " defect"
		}
	}
	return ""
}

func campaign(s search.Strategy, trials int, run func(trial.Point) trial.Outcome) []trial.Outcome {
	var outcomes []trial.Outcome
	for number := 1; len(outcomes) < trials; number++ {
		cycle := search.Cycle{Number: number, Batch: s.Ask(0, nil)}
		if len(cycle.Batch.Tests) == 0 {
			break
		}
		for _, test := range cycle.Batch.Tests {
			cycle.Outcomes = append(cycle.Outcomes, run(test.Point))
		}
		s.Tell(cycle)
		outcomes = append(outcomes, cycle.Outcomes...)
	}
	return outcomes
}

func searched(seed uint64, trials int, run func(trial.Point) trial.Outcome) []trial.Outcome {
	return campaign(boundary.New(trial.Domain{Space: trial.DefaultSpace()}, seed, 1), trials, run)
}

func sampled(trials int, run func(trial.Point) trial.Outcome) []trial.Outcome {
	space, rng := trial.DefaultSpace(), rand.New(rand.NewPCG(1, 0))
	var outcomes []trial.Outcome
	for len(outcomes) < trials {
		side := space.High() - space.Low() + 1
		if p := (trial.Point{Start: space.Low() + rng.IntN(side), End: space.Low() + rng.IntN(side)}); space.Contains(p) {
			outcomes = append(outcomes, run(p))
		}
	}
	return outcomes
}

type bounds = map[string][2]int

func threeDefects() ecu {
	return ecu{
		{trial.ReasonNoRecord, bounds{"t_end": {-88, -21}}},
		{trial.ReasonDeltaV, bounds{"t_start": {-4150, -3850}, "t_end": {-380, -220}}},
		{trial.ReasonIncomplete, bounds{"t_start": {-2300, -2000}, "duration": {1, 600}}},
	}
}

type namedECU struct {
	name string
	ecu
}

func ecus() []namedECU {
	alike := threeDefects()
	for i := range alike {
		alike[i].reason = trial.ReasonNoRecord
	}
	return []namedECU{
		{"three_defects", threeDefects()},
		{"one_reason", alike},
		{"open_sides", ecu{
			{trial.ReasonTimeZero, bounds{"duration": {4096, 5020}}},
			{trial.ReasonPreCrash, bounds{"duration": {1, 149}}},
		}},
		{"five_overlapping", append(threeDefects(),
			boxDefect{trial.ReasonTimeZero, bounds{"duration": {4096, 5020}}},
			boxDefect{trial.ReasonPreCrash, bounds{"duration": {1, 149}}},
		)},
		{"box_over_band", ecu{
			{trial.ReasonDeltaV, bounds{"t_start": {-3600, -3100}, "t_end": {-1500, -1200}}},
			{trial.ReasonNoRecord, bounds{"t_end": {-1700, -1000}}},
		}},
		{"band_over_box", ecu{
			{trial.ReasonNoRecord, bounds{"t_start": {-3400, -3300}}},
			{trial.ReasonDeltaV, bounds{"t_start": {-3700, -3000}, "t_end": {-1500, -1200}}},
		}},
		{"touching_bands", ecu{
			{trial.ReasonNoRecord, bounds{"t_end": {-1000, -901}}},
			{trial.ReasonDeltaV, bounds{"t_end": {-900, -800}}},
		}},
		{"crossing_bands", ecu{
			{trial.ReasonNoRecord, bounds{"t_end": {-1000, -901}}},
			{trial.ReasonNoRecord, bounds{"t_start": {-3000, -2940}}},
			{trial.ReasonNoRecord, bounds{"sum": {-4100, -3900}}},
		}},
	}
}
