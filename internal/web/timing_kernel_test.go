//go:build cankernel

package web

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"edrbench/internal/app"
	"edrbench/internal/campaign"
	"edrbench/internal/store"
)

// BenchmarkKernelSendTimeWithConsoles plays one cycle on a vcan for each number of open consoles.
// They ask every second for all that the map can ask for. Those that reload also fetch a map of 10,000 tests afresh.
func BenchmarkKernelSendTimeWithConsoles(b *testing.B) {
	for _, load := range []struct {
		consoles int
		reload   bool
	}{{0, false}, {3, false}, {3, true}} {
		b.Run(fmt.Sprintf("consoles=%d/reload=%t", load.consoles, load.reload), func(b *testing.B) {
			// Each case starts its own player, since the testing package takes back the processors that one asks for.
			d := startDaemon(b, Guard{}, withLongCampaign(b, 10_000), func(c *app.Config) {
				c.Bus.Kind, c.Search.EA.PopSize, c.Campaign.Reruns = app.BusAuto, 6, 0
			})
			if status := d.controller.Status(); status.Bench.Interface == "" {
				b.Fatalf("the bench is not on a vcan: %+v", status.Bench)
			}
			var tabs sync.WaitGroup
			closed := make(chan struct{})
			for range load.consoles {
				tabs.Go(func() { d.pollUntil(closed, load.reload) })
			}
			for b.Loop() {
				check(b, d.controller.Step(campaign.Current, 1))
				d.await(campaign.StatePaused)
			}
			close(closed)
			tabs.Wait()
			trials, err := d.store.Trials(store.Filter{Campaign: d.controller.Status().Campaign})
			check(b, err)
			reportTiming(b, trials)
		})
	}
}

func (d *testDaemon) pollUntil(closed <-chan struct{}, reload bool) {
	paths := []string{
		"/status", "/campaigns/current", "/campaigns/current/map", "/campaigns/current/sigma",
		"/campaigns/current/findings", "/campaigns/current/prediction",
	}
	if reload {
		paths = append(paths, "/campaigns/1/map")
	}
	for {
		for _, path := range paths {
			d.expect("GET "+path, "", 200, "")
		}
		select {
		case <-closed:
			return
		case <-time.After(time.Second):
		}
	}
}

func reportTiming(b *testing.B, trials []store.Trial) {
	var p99, worst time.Duration
	undecided := 0
	for _, t := range trials {
		p99, worst = max(p99, t.SendError.P99), max(worst, t.SendError.Max)
		if !t.Verdict.Decisive() {
			undecided++
		}
	}
	b.ReportMetric(float64(len(trials)), "trials")
	b.ReportMetric(float64(undecided), "undecided")
	b.ReportMetric(float64(p99)/1e3, "p99-µs")
	b.ReportMetric(float64(worst)/1e3, "max-µs")
}
