//go:build cankernel

package cli

import (
	"testing"
	"time"

	"edrbench/internal/can/bustest"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// BenchmarkKernelPlayShare sets the time that a campaign plays stimulus against the life of its process.
func BenchmarkKernelPlayShare(b *testing.B) {
	bustest.RequireVM(b)
	const campaign = "--seed 1"
	launchSim(b, "--interface vcan0")
	for b.Loop() {
		data, began := b.TempDir(), time.Now()
		launchLine(b, "run --bus socketcan --interface vcan0 --data "+data+" "+campaign).expectEnd(b, exitOK)
		life := time.Since(began)

		h := readHistory(b, data)
		h.expectInProcessArchive(b, campaign)
		var phases trial.Phases
		failed := 0
		for _, run := range h.trials {
			// Stimulus that led to no verdict is wasted time.
			if run.Verdict.Decisive() {
				phases.Play += run.Phases.Play
			}
			phases.Prepare, phases.Readback = phases.Prepare+run.Phases.Prepare, phases.Readback+run.Phases.Readback
			if run.Verdict == trial.Fail && run.Kind != store.KindControl {
				failed++
			}
		}
		for unit, part := range map[string]time.Duration{
			"%playing": phases.Play, "%preparing": phases.Prepare, "%reading": phases.Readback, "%other": life - phases.Total(),
		} {
			b.ReportMetric(100*part.Seconds()/life.Seconds(), unit)
		}
		b.ReportMetric(life.Seconds()/float64(len(h.trials)), "s/trial")
		b.ReportMetric(float64(len(h.trials)), "trials")
		b.ReportMetric(float64(failed), "failing")
	}
}
