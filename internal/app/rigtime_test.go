package app_test

import (
	"fmt"
	"testing"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/app/apptest"
	"edrbench/internal/campaign"
	"edrbench/internal/store"
	"edrbench/internal/worker"
)

// BenchmarkDefaultCampaign reports the rig time of a played trial, with another seed in each round.
func BenchmarkDefaultCampaign(b *testing.B) {
	var (
		rigTime      time.Duration
		seed, trials int
	)
	for b.Loop() {
		seed++
		benchFile := fmt.Sprintf("search: {seed: %d}", seed)
		setup := apptest.MustCompile(b, benchFile).Campaign("")
		st, err := store.Open(b.TempDir())
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { st.Close() })
		rig := worker.Worker{Bench: apptest.Open(b, benchFile).Opened, Settings: setup.Hash()}
		status, err := campaign.NewController(st, rig, zap.NewNop()).Run(b.Context(), setup)
		if err != nil {
			b.Fatal(err)
		}
		tallies, err := st.Tallies(status.Campaign)
		if err != nil {
			b.Fatal(err)
		}
		rigTime += tallies.RigTime().Total()
		for _, tally := range tallies {
			trials += tally.Trials
		}
	}
	b.ReportMetric(rigTime.Seconds()/float64(trials), "s/trial")
}
