package campaign

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"testing"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sys/unix"

	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// bulkyRig gives evidence of the size that a real trial has, and keeps no list of its requests.
type bulkyRig struct {
	*fakeRig
	evidence trial.Evidence
}

func newBulkyRig() bulkyRig {
	chance := rand.New(rand.NewPCG(1, 1))
	value := func() float64 { return float64(chance.IntN(20000)) / 100 }
	evidence := trial.Evidence{Record: make([]byte, 772)}
	for i := range 120 {
		evidence.Stimulus = append(evidence.Stimulus, trial.TimedValue{Time: float64(i), Value: value()})
	}
	for _, samples := range []int{26, 11, 11, 11, 11, 11, 11, 1, 1, 1} {
		check := trial.Check{Name: "element", Unit: "km/h", Reason: trial.ReasonPreCrash, Passed: true}
		for i := range samples {
			check.Samples = append(check.Samples, trial.Sample{
				Time: float64(i * 500), Expected: value(), Low: value(), High: value(), Recorded: new(value()), Passed: true,
			})
		}
		evidence.Checks = append(evidence.Checks, check)
	}
	return bulkyRig{newRig(), evidence}
}

func (r bulkyRig) Run(_ context.Context, request trial.Request) (trial.Result, error) {
	result := passed()
	if !request.Control && inBand(request.Point) {
		result = failed()
		result.Trace = func(w io.Writer) error {
			for i := range 10_000 {
				fmt.Fprintf(w, "(%d.%06d) sim0 0A0#%016X\n", i/1000, i%1000*1000, i*i)
			}
			return nil
		}
	}
	result.Evidence = r.evidence
	return result, nil
}

func usage() (cpu time.Duration, peakMB float64) {
	var used unix.Rusage
	must(0, unix.Getrusage(unix.RUSAGE_SELF, &used))
	return time.Duration(used.Utime.Nano() + used.Stime.Nano()), float64(used.Maxrss) * 1024 / store.MB
}

// BenchmarkSoak measures the loop, the search and the store around a rig that takes no time.
func BenchmarkSoak(b *testing.B) {
	for _, trials := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(trials), func(b *testing.B) {
			for b.Loop() {
				soak(b, trials)
			}
		})
	}
}

func soak(b *testing.B, trials int) {
	bench := newBench(b, trials+1)
	bulky := worker.Worker{Bench: newBulkyRig(), Settings: bench.setup.Hash()}
	cpuOf := func(work func()) float64 {
		before, _ := usage()
		work()
		after, _ := usage()
		return (after - before).Seconds()
	}
	held := func() int { return runtime.NumGoroutine() + len(must(os.ReadDir("/proc/self/fd"))) }

	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	var early, late int
	b.ReportMetric(cpuOf(func() {
		_, _ = NewController(bench.store, bulky, zap.NewNop(), ObserverFunc(func(e Event) {
			if early == 0 && e.Status.Tested >= 1000 {
				early = held()
			}
			if e.Status.Tested >= trials {
				late = held()
				cancel()
			}
		})).Run(ctx, bench.setup)
	})*1e6/float64(trials), "cpu-µs/trial")
	b.ReportMetric(float64(late-early), "leaked")
	b.ReportMetric(cpuOf(func() { must(NewController(bench.store, bulky, zap.NewNop()).Run(b.Context(), bench.setup)) }), "resume-cpu-s")
	_, peak := usage()
	b.ReportMetric(peak, "peak-MB")
	b.ReportMetric(cpuOf(func() { must(bench.store.Archive(1)) }), "archive-cpu-s")
	b.ReportMetric(float64(must(os.Stat(bench.store.Dir()+"/"+store.FileName)).Size())/store.MB, "disk-MB")
}
