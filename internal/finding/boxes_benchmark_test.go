package finding

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// BenchmarkLandscape runs one seed an iteration. It reports the mean F1 of the map, and the share of
// the seeds for which Find names exactly each defect's axes. With -v it logs the other reports.
func BenchmarkLandscape(b *testing.B) {
	for _, l := range landscapes() {
		for _, name := range strategyNames {
			for _, trials := range []int{240, 1000} {
				b.Run(fmt.Sprintf("%s/%s/%d", l.name, name, trials), func(b *testing.B) {
					var seeds, f1, named float64
					for b.Loop() {
						seeds++
						s := newStrategy(name, l.domain, uint64(seeds))
						outcomes := l.run(s, trials)
						f1 += l.f1(s)
						if report := Find(l.domain, outcomes, nil); l.named(report) {
							named++
						} else if testing.Verbose() {
							for _, f := range report.Findings {
								b.Logf("seed %g: %d/%d %v", seeds, f.Failures, f.PassesInside, f.Bounds)
							}
						}
					}
					b.ReportMetric(f1/seeds, "F1")
					b.ReportMetric(named/seeds, "named")
				})
			}
		}
	}
}

// history is a campaign of uniform tests in eight dimensions, with two regions.
func history(trials int) (landscape, []search.Cycle) {
	l, generator := landscapes()[3], rand.New(rand.NewPCG(3, 4))
	cycles := make([]search.Cycle, trials/search.BatchSize)
	for i := range cycles {
		cycles[i].Number = i + 1
		for range search.BatchSize {
			p := l.domain.Random(generator)
			cycles[i].Batch.Tests = append(cycles[i].Batch.Tests, search.Proposal{Point: p})
			cycles[i].Outcomes = append(cycles[i].Outcomes, l.judge(p))
		}
	}
	return l, cycles
}

func resumed(name string, l landscape, seed uint64, cycles []search.Cycle) search.Strategy {
	s := newStrategy(name, l.domain, seed)
	for _, cycle := range cycles {
		s.Tell(cycle)
	}
	return s
}

// BenchmarkCycle proposes and tells, so that it meets every kind of cycle.
func BenchmarkCycle(b *testing.B) {
	for _, trials := range []int{1000, 100_000} {
		l, cycles := history(trials - 100)
		for _, name := range strategyNames {
			b.Run(fmt.Sprintf("%s/%d", name, trials), func(b *testing.B) {
				s, number := resumed(name, l, 1, cycles), len(cycles)
				for b.Loop() {
					number++
					cycle := search.Cycle{Number: number, Batch: s.Ask(0, nil)}
					for _, test := range cycle.Batch.Tests {
						cycle.Outcomes = append(cycle.Outcomes, l.judge(test.Point))
					}
					s.Tell(cycle)
				}
			})
		}
	}
}

func BenchmarkResume100000(b *testing.B) {
	l, cycles := history(100_000)
	for _, name := range strategyNames {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				resumed(name, l, 1, cycles)
			}
		})
	}
}

func BenchmarkFindBoxes(b *testing.B) {
	for _, trials := range []int{1000, 100_000} {
		l, cycles := history(trials)
		var outcomes []trial.Outcome
		for _, cycle := range cycles {
			outcomes = append(outcomes, cycle.Outcomes...)
		}
		b.Run(fmt.Sprint(trials), func(b *testing.B) {
			for b.Loop() {
				if report := Find(l.domain, outcomes, nil); !l.named(report) {
					b.Fatalf("wrong findings: %+v", report.Findings)
				}
			}
		})
	}
}
