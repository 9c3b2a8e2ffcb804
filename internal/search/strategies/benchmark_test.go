package strategies

import (
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sys/unix"

	"edrbench/internal/search"
	"edrbench/internal/search/sample"
)

// BenchmarkProposal resumes each strategy at 100,000 trials, and measures the first proposal and the cycles after it,
// in processor time. The strategy chose the first 500 trials, and the rest are random. Run it with -benchtime 1x.
func BenchmarkProposal(b *testing.B) {
	const trials, chosen, measured = 100_000, 500, 800
	for name, settings := range everyStrategy {
		b.Run(name, func(b *testing.B) {
			r, chance := start(b, settings, 1), sample.Generator(1, -1)
			for len(r.seen) < chosen {
				r.tell(r.judge(r.ask(0)))
			}
			for len(r.seen) < trials {
				var batch search.Batch
				for len(batch.Tests) < search.BatchSize {
					if p := anyPoint(settings, chance); !r.seen[p] {
						batch.Tests, r.seen[p] = append(batch.Tests, search.Proposal{Point: p}), true
					}
				}
				cycle := r.judge(batch)
				cycle.Number = len(r.cycles)
				r.cycles = append(r.cycles, cycle)
			}
			for b.Loop() {
				b.ReportMetric(milliseconds(b, func() { r.strategy = r.resumed() })/1000, "resume-s")
				var batch search.Batch
				b.ReportMetric(milliseconds(b, func() { batch = r.ask(0) }), "first-ms")
				var cycles []float64
				for last := len(r.seen) + measured; len(r.seen) < last && len(batch.Tests) > 0; {
					cycles = append(cycles, milliseconds(b, func() {
						r.tell(r.judge(batch))
						batch = r.ask(0)
					}))
				}
				slices.Sort(cycles)
				b.ReportMetric(cycles[len(cycles)/2], "median-ms")
				b.ReportMetric(cycles[len(cycles)-1], "max-ms")
			}
		})
	}
}

// milliseconds is the processor time that some work takes. It does not count the time in which other threads run.
func milliseconds(b *testing.B, work func()) float64 {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	now := func() float64 {
		var spent unix.Timespec
		if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &spent); err != nil {
			b.Fatal(err)
		}
		return float64(spent.Nano()) / 1e6
	}
	began := now()
	work()
	return now() - began
}
