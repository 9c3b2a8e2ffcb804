//go:build peers

package web

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"edrbench/internal/app"
)

func TestConsoleComparesTwoRunsAndShowsJudgedOnes(t *testing.T) {
	const campaign = "run --new --bus sim --strategy boundary --seed 1 --trials 60"
	data, log := t.TempDir(), filepath.Join(t.TempDir(), "crash.log")
	for _, line := range []string{
		campaign + " --fault window:-5010..10:-900..10:no_record --fault window:-5010..-3500:-5010..-3000:delta_v",
		campaign + " --fault window:-5010..10:-400..10:no_record",
		"judge --campaign 2",
		"replay --bus sim --control --trace " + log,
		"judge " + log,
	} {
		shell(t, fmt.Sprintf("edrbench %s --data '%s'", line, data))
	}
	d := startDaemon(t, Guard{}, func(c *app.Config) { c.Data = data })
	b := openBrowser(t)
	run(b, chromedp.Navigate(d.URL+"/#/runs?run=2"))
	b.click("#compare")
	b.see("#comparison h2", "1 moved, 1 fixed")
	b.see("#comparison table", "t_end, lower edge: -900 → -400 ms")
	b.until("[...document.querySelectorAll('.compared .map-plot')].filter(map => map.dataset.marks >= 60 && map.querySelector('canvas')).length == 2")
	b.shoot("compare", 1280, 1000)
	b.fitsAPhone("compare")

	// Run 5 has tested nothing, so it has fixed nothing.
	b.enter("#after", "5")
	b.see("#comparison h2", "2 not retested")
	b.click("#comparison a.example")
	b.see("#trial .badge.bad", "fail")
	b.until("!history.back()")
	b.until("$('#after')?.value == 5")

	b.visit("map?run=3", "edrbench played nothing")
	b.click(".finding a.details")
	b.click("#finding a.example")
	b.see("#sent", "Longitudinal")
	b.paste("#replay-command", "Verdict: fail (no_record)")
	b.see("#replay-command", "edrbench judge")
	b.shoot("log-trial", 1280, 1100)

	// A crash without a trivial event has no place on the map, and still counts.
	b.visit("map?run=4", "crash.log")
	b.see("#totals", "Crashes judged\n1\n")
}
