package benchmark

import (
	"slices"

	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// Report is the outcome of a benchmark. Each by-cycle series has one value for each cycle, from cycle 1.
type Report struct {
	Space         trial.Space       `json:"space"`
	EA            search.EASettings `json:"ea"`
	FirstSeed     uint64            `json:"first_seed"`
	Seeds         int               `json:"seeds"`
	Cycles        int               `json:"cycles"`
	TestsPerCycle int               `json:"tests_per_cycle"`
	Noise         Noise             `json:"noise,omitzero"`
	// Regions lists the failure regions that reach into the space.
	Regions    []Region         `json:"regions"`
	Strategies []StrategyReport `json:"strategies"`
}

// StrategyReport sums up the runs of one strategy.
type StrategyReport struct {
	Name     string   `json:"name"`
	Coverage Coverage `json:"coverage"`
	// Regions is in the order of the report's regions.
	Regions      []Discovery `json:"regions"`
	AllRegions   Discovery   `json:"all_regions"`
	FirstFailure Discovery   `json:"first_failure"`
	// Failures and Map are means over the runs.
	Failures     float64      `json:"failures_found"`
	Map          MapQuality   `json:"map"`
	Terminations Terminations `json:"terminations"`
}

// Coverage holds means over the runs in which nothing fails. Lower is better.
type Coverage struct {
	LargestGapByCycle []float64 `json:"largest_gap_ms_by_cycle"`
	KSStart           float64   `json:"ks_t_start"`
	KSEnd             float64   `json:"ks_t_end"`
}

// Discovery says how many runs found something, and when.
type Discovery struct {
	Name  string `json:"name"`
	Found Share  `json:"found"`
	// MedianCycle is taken over the runs that found it, and is nil if none did.
	MedianCycle  *float64  `json:"median_first_hit_cycle"`
	FoundByCycle []float64 `json:"found_by_cycle"`
}

// Terminations counts the runs on the failure regions by why they ended.
type Terminations struct {
	CyclesDone       int `json:"cycles_done"`
	NoMoreCandidates int `json:"no_more_candidates"`
}

func (b bench) report(results []result) Report {
	report := Report{
		Space: b.Search.Space, EA: b.Search.EA, FirstSeed: b.firstSeed(),
		Seeds: b.Seeds, Cycles: b.Cycles, Noise: b.Noise, TestsPerCycle: b.testsPerCycle(), Regions: []Region{},
	}
	for _, s := range b.landscape.shapes {
		report.Regions = append(report.Regions, s.Region)
	}
	for i, name := range b.Strategies {
		report.Strategies = append(report.Strategies, b.summarise(name, results[i*b.Seeds:(i+1)*b.Seeds]))
	}
	return report
}

func (b bench) summarise(name string, runs []result) StrategyReport {
	ranOut := count(runs, func(r result) bool { return r.ranOut })
	report := StrategyReport{
		Name: name,
		Coverage: Coverage{
			KSStart: mean(runs, func(r result) float64 { return r.ksStart }),
			KSEnd:   mean(runs, func(r result) float64 { return r.ksEnd }),
		},
		Regions:      []Discovery{},
		AllRegions:   b.discovery("all regions", runs, result.lastFirstHit),
		FirstFailure: b.discovery("any region", runs, func(r result) int { return r.firstFailure }),
		Failures:     mean(runs, func(r result) float64 { return float64(r.failures) }),
		Map: MapQuality{
			Precision: mean(runs, func(r result) float64 { return r.quality.Precision }),
			Recall:    mean(runs, func(r result) float64 { return r.quality.Recall }),
			F1:        mean(runs, func(r result) float64 { return r.quality.F1 }),
		},
		Terminations: Terminations{CyclesDone: len(runs) - ranOut, NoMoreCandidates: ranOut},
	}
	for i := range b.Cycles {
		report.Coverage.LargestGapByCycle = append(report.Coverage.LargestGapByCycle,
			mean(runs, func(r result) float64 { return r.gaps[i] }))
	}
	for i, s := range b.landscape.shapes {
		report.Regions = append(report.Regions, b.discovery(s.Name, runs, func(r result) int { return r.firstHits[i] }))
	}
	return report
}

// lastFirstHit is the index of the test with which a run had found every region, or -1.
func (r result) lastFirstHit() int {
	if len(r.firstHits) == 0 || slices.Contains(r.firstHits, -1) {
		return -1
	}
	return slices.Max(r.firstHits)
}

// discovery sums up the index of the test with which each run found something, or -1.
func (b bench) discovery(name string, runs []result, firstHit func(result) int) Discovery {
	var cycles []int
	for _, r := range runs {
		if index := firstHit(r); index >= 0 {
			cycles = append(cycles, b.cycleOf(index))
		}
	}
	byCycle := make([]float64, b.Cycles)
	for i := range byCycle {
		byCycle[i] = ratio(count(cycles, func(cycle int) bool { return cycle <= i+1 }), len(runs))
	}
	return Discovery{Name: name, Found: newShare(len(cycles), len(runs)), MedianCycle: median(cycles), FoundByCycle: byCycle}
}
