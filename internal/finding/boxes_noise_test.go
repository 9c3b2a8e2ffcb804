package finding

import (
	"fmt"
	"testing"
)

// BenchmarkNoisyBoxes runs one seed on each landscape an iteration, and reports the mean F1 of boundary's map.
func BenchmarkNoisyBoxes(b *testing.B) {
	for _, noise := range []struct{ missed, strays float64 }{{0, 0}, {0.5, 0}, {0, 0.02}} {
		b.Run(fmt.Sprintf("flaky=%g/strays=%g", noise.missed, noise.strays), func(b *testing.B) {
			var runs, f1 float64
			for seed := uint64(1); b.Loop(); seed++ {
				for _, l := range landscapes() {
					l.missed, l.strays = noise.missed, noise.strays
					s := newStrategy("boundary", l.domain, seed)
					l.run(s, 240)
					runs, f1 = runs+1, f1+l.f1(s)
				}
			}
			b.ReportMetric(f1/runs, "F1")
		})
	}
}
