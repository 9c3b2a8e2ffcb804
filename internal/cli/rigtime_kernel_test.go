//go:build cankernel

package cli

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"edrbench/internal/can/bustest"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// BenchmarkKernelPlayShare plays the whole default campaign.
func BenchmarkKernelPlayShare(b *testing.B) { reportRigTime(b, "--seed 1") }

// BenchmarkKernelTrialTime plays only its start.
func BenchmarkKernelTrialTime(b *testing.B) {
	bench := filepath.Join(b.TempDir(), "bench.yaml")
	noError(b, os.WriteFile(bench, []byte("campaign: {trials: 40, outline_trials: 0}"), 0o666))
	reportRigTime(b, "--seed 1 --config "+bench)
}

// reportRigTime sets a campaign's trials, and the time that it plays stimulus, against the life of its process.
func reportRigTime(b *testing.B, campaign string) {
	b.Helper()
	bustest.RequireVM(b)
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
