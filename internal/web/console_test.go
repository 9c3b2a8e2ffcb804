//go:build peers

package web

import (
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"edrbench/internal/campaign"
)

const confirm = "dialog button.primary"

func TestConsoleSteersARun(t *testing.T) {
	d := startDaemon(t, Guard{})
	b := openBrowser(t)
	run(b, chromedp.Navigate(d.URL))
	b.click("#new-run")
	b.enter(`[name="search.ea.lambda_new"]`, "1")
	b.enter(`[name="search.ea.beta"]`, "0.001")
	b.see(".field .error", "lambda_new (1) must be at least")
	b.see(".field .warning", "beta")
	b.until("$('#start').disabled")
	b.shoot("new", 1280, 800)
	b.enter(`[name="search.ea.lambda_new"]`, "20")
	b.enter(`[name="search.ea.beta"]`, "0.05")
	b.enter(`[name="name"]`, hostileName)
	b.enter(`[name="search.seed"]`, "18446744073709551615")
	b.click("#start")
	b.click(confirm)
	b.see("#run-name", "Run 2: "+hostileName)
	b.see("#state", "paused")

	b.click("#step")
	b.until("$('#map')?.dataset.marks == 4")
	b.see("#state", "paused")
	b.enter("#cycles", "39")
	b.click("#run-cycles")
	b.until("$('#map').dataset.marks == 160")

	b.click(`nav a[href="#/failures"]`)
	b.enter("#failure-lines", "-4025, -300")
	b.click("#add-failures")
	b.see("#failure-list", "added by hand")
	b.shoot("failures", 1280, 800)

	b.click(`nav a[href="#/map"]`)
	b.until("$('#map')?.dataset.marks == 161")
	run(b, chromedp.SendKeys(chromedp.CSS("#replay"), kb.Home+kb.ArrowRight+kb.ArrowRight))
	b.see(".replay", "cycle 2 of 40")
	b.until("$('#map').dataset.marks == 8")
	run(b, chromedp.SendKeys(chromedp.CSS("#replay"), kb.End))
	b.click(".finding button")
	b.shoot("zoomed", 1280, 800)
	b.click(".finding a.example")
	b.see("#trial .badge.bad", "fail")
	b.until("$('#trial .failed') && $('#trial canvas') && $('#trial a[download]')")
	b.shoot("trial", 1280, 1000)

	b.visit("runs", hostileName)
	b.see("#runs", "18446744073709551615")
	b.see("#runs .badge.bad", "incomplete")
	b.shoot("runs", 1280, 800)
	b.see("#banners", "SIMULATED ECU")
	b.until("!$('main img, #controls img')")
	b.click("#clear-history")
	b.click(confirm)
	b.see("main", "Deleted 1 run.")

	run(b, chromedp.Navigate(d.URL+Prefix+"/campaigns/2/report"))
	b.see("h1", hostileName)
	b.until("!$('img, script')")
}

func TestConsoleShowsEveryPage(t *testing.T) {
	d := startDaemon(t, Guard{})
	b := openBrowser(t)
	tour := func(label string, pages [][2]string) {
		run(b, chromedp.Navigate(d.URL))
		for _, page := range pages {
			b.visit(page[0], page[1])
			b.see("#banners", "SIMULATED ECU")
			b.shoot(label+"-"+page[0], 1280, 800)
		}
	}
	showReport := func(label, text string) {
		run(b, chromedp.Navigate(d.URL+Prefix+"/campaigns/1/report"))
		b.see("body", "SIMULATED ECU")
		b.see(".result", text)
		b.shoot(label+"-report", 1000, 1800)
		b.print(label + "-report")
	}
	tour("empty", [][2]string{
		{"map", "No test has a verdict"}, {"runs", "Search parameters"}, {"failures", "No failure is known"},
		{"trials", "control"}, {"rig", "No incident"}, {"benchmark", "No benchmark has run"},
	})
	showReport("empty", "no test has a verdict")

	check(t, d.controller.Step(campaign.Current, 59))
	d.await(campaign.StatePaused)
	tour("full", [][2]string{{"rig", "rerun"}, {"trials", "fail"}, {"map", "Open trial"}})
	b.shoot("wide-map", 1920, 1080)
	// A box dragged around the first test brings its mark to the middle of the map.
	first, err := d.store.Trial(2)
	check(t, err)
	over := run(b, chromedp.Evaluate[struct{ X, Y, Width, Height float64 }]("document.querySelector('#map .u-over').getBoundingClientRect().toJSON()"))
	share := func(ms int) float64 { return 0.5 + float64(ms+2500)/(5020*1.05) }
	x, y := over.X+over.Width*share(first.Point.Start), over.Y+over.Height*(1-share(first.Point.End))
	run(b, chromedp.MouseEvent("mouseMoved", x-50, y-50))
	run(b, chromedp.MouseEvent("mousePressed", x-50, y-50, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	run(b, chromedp.MouseEvent("mouseMoved", x+50, y+50, chromedp.ButtonLeft))
	run(b, chromedp.MouseEvent("mouseReleased", x+50, y+50, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	for _, off := range []float64{-100, 0} {
		run(b, chromedp.MouseEvent("mouseMoved", over.X+over.Width/2+off, over.Y+over.Height/2))
	}
	b.see(".tooltip", "open trial 2")
	run(b, chromedp.MouseClickXY(over.X+over.Width/2, over.Y+over.Height/2))
	b.see("#trial", "Mark as failed")
	b.shoot("wide-trial", 1920, 1080)
	b.click("#mark-failed")
	b.click(confirm)
	b.see("#trial", "marked as failed by hand in cycle 59")
	b.visit("benchmark", "Seeds")
	b.enter(`[name="seeds"]`, "2")
	b.enter(`[name="cycles"]`, "20")
	b.click("#start-benchmark")
	b.see("#benchmark-results", "All regions")
	b.shoot("full-benchmark", 1280, 1100)
	b.click("#resume")
	b.see("#state", "finished")
	showReport("full", "finding")
}

func TestConsoleTakesATokenAndVerdictsByHand(t *testing.T) {
	d := startDaemon(t, Guard{Exposed: true, Token: "secret"})
	b := openBrowser(t, "401", "400", "net::ERR_")
	check(t, d.controller.Stop(campaign.Current))
	run(b, chromedp.Navigate(d.URL+"/#/new"))
	b.enter(`[name="mode"]`, "manual")
	b.click("#start")
	b.enter("dialog input", "wrong")
	b.click(confirm)
	b.see("dialog", "not accepted")
	b.enter("dialog input", "secret")
	b.click(confirm)
	b.see("#run-name", "Run 2")
	b.click("#step")
	b.see("#state", "awaiting verdicts")
	for _, choice := range []string{`[name="0"][value=fail]`, `[name="1"][value=pass]`, `[name="2"][value=pass]`, `[name="3"][value=pass]`} {
		b.click(choice)
	}
	b.shoot("manual", 1280, 800)
	b.click("#enter-verdicts")
	b.see("#state", "paused")
	if status := d.controller.Status(); status.Tested != 4 || status.Failures != 1 {
		t.Errorf("got %+v", status.Progress)
	}
	b.visit("failures", "tested (hil)")
	b.enter("#failure-lines", "-40, -30\n-30, -40")
	b.click("#add-failures")
	b.see("main .error", "line 2")
	d.Close()
	b.see("#banners", "Connection lost")
	b.shoot("offline", 1280, 800)
}

// BenchmarkOpenMap reports the time from the start of a page load until 100,000 marks are drawn,
// and the CPU time that daemon and browser spend on it together.
func BenchmarkOpenMap(b *testing.B) {
	d := startDaemon(b, Guard{}, withLongCampaign(b, 100_000))
	tab := openBrowser(b)
	var times, costs []float64
	for b.Loop() {
		run(tab, chromedp.Navigate("about:blank"))
		browserBefore, daemonBefore := tab.cpuSeconds(), cpuTime(b)
		run(tab, chromedp.Navigate(d.URL+"/#/map?run=1"))
		times = append(times, run(tab, chromedp.Evaluate[float64](`new Promise(function wait(done) {
			if (document.querySelector('#map')?.dataset.marks == 100000) requestAnimationFrame(() => done(performance.now()));
			else setTimeout(wait, 20, done);
		})`, chromedp.EvalAwaitPromise)))
		cost := (cpuTime(b) - daemonBefore).Seconds()
		for process, seconds := range tab.cpuSeconds() {
			cost += seconds - browserBefore[process]
		}
		costs = append(costs, 1000*cost)
		tab.see("#findings", "Open trial")
	}
	slices.Sort(costs)
	b.ReportMetric(costs[len(costs)/2], "median-cpu-ms")
	b.ReportMetric(times[0], "first-ms")
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2], "median-ms")
	b.ReportMetric(0, "ns/op")
	tab.shoot("long-map", 1280, 800)
}
