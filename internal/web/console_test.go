//go:build peers

package web

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"edrbench/internal/app"
	"edrbench/internal/campaign"
	"edrbench/internal/conform"
	"edrbench/internal/search"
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
	b.see("#findings", "not replayed")
	b.click(`nav a[href="#/trials"]`)
	b.enter("#verdict", "fail")
	b.until("$('#trials .badge.bad') && !$('#trials .badge.good')")
	b.click("#trials a")
	b.see("#trial", "Play it again")
	b.until("!history.back()")
	b.until("$('#verdict')?.value == 'fail' && $('#trials .badge.bad') && !$('#trials .badge.good')")
	b.until("!history.back()")
	b.see(".replay", "cycle 2 of 40")
	run(b, chromedp.SendKeys(chromedp.CSS("#replay"), kb.End))
	b.click(".finding button")
	b.shoot("zoomed", 1280, 800)
	b.click(".finding a.details")
	b.click("#finding a.example")
	b.see("#replay-command", "--bus sim --data "+d.store.Dir())
	b.see("#trial .badge.bad", "fail")
	b.until("$('#trial .failed') && $('#trial canvas') && $('#trial a[download]')")
	b.shoot("trial", 1280, 1000)
	b.fitsAPhone("trial")

	b.visit("runs", hostileName)
	b.see("#run", "18446744073709551615")
	b.see("#runs .badge.bad", "incomplete")
	b.shoot("runs", 1280, 800)
	b.see("#banners", "SIMULATED ECU")
	b.until("!$('main img, #controls img')")
	b.click("#clear-history")
	b.click(confirm)
	b.see("#notice", "Deleted 1 run.")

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
			b.fitsAPhone(label + "-" + page[0])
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
		{"trials", "control"}, {"rig", "No incident"}, {"ecu", "was not probed"}, {"compare", "needs two runs"},
		{"conformance", "No conformance check has run"}, {"benchmark", "No benchmark has run"},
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
	run(b, chromedp.MouseEvent("mouseMoved", x-25, y-25))
	run(b, chromedp.MouseEvent("mousePressed", x-25, y-25, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	run(b, chromedp.MouseEvent("mouseMoved", x+25, y+25, chromedp.ButtonLeft))
	run(b, chromedp.MouseEvent("mouseReleased", x+25, y+25, chromedp.ButtonLeft, chromedp.ClickCount(1)))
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
	b.enter(`[name="seeds"]`, "two")
	b.click("#start-benchmark")
	b.see(".field .error", "Seeds must be a number")
	b.enter(`[name="seeds"]`, "2")
	b.enter(`[name="cycles"]`, "20")
	b.doubleClick("#start-benchmark")
	b.see("#winner", "Winner: ")
	b.until("!$('main .error')")
	run(b, chromedp.Reload())
	b.until("$('[name=seeds]')?.value == 2 && $('#winner')")
	b.fitsAPhone("full-benchmark")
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
	b.enter(`[name="budget.cycles"]`, "2")
	b.click("#start")
	b.enter("dialog input", "wrong")
	b.click(confirm)
	b.see("dialog", "not accepted")
	b.enter("dialog input", "secret")
	b.click(confirm)
	b.see("#run-name", "Run 2")
	b.click("#step")
	b.see("#state", "awaiting verdicts")
	choose := func(verdicts ...string) {
		for i, verdict := range verdicts {
			b.click(fmt.Sprintf(`[name="%d"][value=%s]`, i, verdict))
		}
	}
	choose("fail", "pass", "pass", "pass")
	b.visit("runs", "All runs")
	b.visit("map", "Enter verdicts")
	b.shoot("manual", 1280, 800)
	b.doubleClick("#enter-verdicts")
	b.see("#notice", "Entered 3 pass and 1 fail. The set of cycle 1 is complete.")
	b.see("#state", "paused")
	b.click("#resume")
	b.see("#notice", "Run 2 goes on")
	b.see("#state", "awaiting verdicts")
	b.click("#pause")
	b.see("#notice", "pauses once this set has its verdicts")
	b.see("#state", "then pauses")
	choose("pass", "pass", "pass", "pass")
	b.fitsAPhone("manual")
	b.doubleClick("#enter-verdicts")
	b.see("#state", "finished")
	b.until("$('#entered').innerText.includes('cycle 2') && $('#entered').querySelectorAll('button').length == 4 && !$('main .error')")
	b.click("#entered button")
	b.click(confirm)
	b.see("#entered .badge.bad", "fail")
	if status := d.controller.Status(); status.Tested != 8 || status.Failures != 2 {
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

func TestConsoleChangesOnlyTheRunThatItShows(t *testing.T) {
	d := startDaemon(t, Guard{}, withSuite)
	b := openBrowser(t, "404")
	run(b, chromedp.Navigate(d.URL))
	b.click("#stop")
	b.see("dialog", "Stop run 1?")
	d.expect("POST /resume", "", http.StatusOK, "")
	d.await(campaign.StateFinished)
	d.expect("POST /campaigns", `{"paused":true,"search":{"strategy":"random"},"budget":{"trials":20}}`, http.StatusOK, "")
	b.see("#run-name", "Run 2")
	b.click(confirm)
	b.see("#notice", "Run 1 has ended")
	b.see("#state", "paused")
	b.doubleClick("#step")
	b.until("$('#counts').innerText.startsWith('cycle 1 ·') && $('#state').innerText == 'paused'")

	b.visit("failures?run=1", "Run 1 has ended")
	b.until("$('#add-failures').disabled")
	b.visit("runs?run=1", "Regression suite")
	b.click("#again")
	b.see(`[name="search.strategy"] [selected]`, "the suite of run 1")
	b.enter(`[name="budget.trials"]`, "1.5")
	b.enter(`[name="budget.duration_ns"]`, "1,000")
	b.see("main", "Tests must be a whole number\n")
	b.see("main", "Running time (h) must be a number")
	b.enter(`[name="budget.trials"]`, "2")
	b.enter(`[name="budget.duration_ns"]`, "0,5")
	b.enter(`[name="paused"]`, "no")
	b.doubleClick("#start")
	b.click(confirm)
	b.see("#study", "fixed")
	b.see("#study .badge.bad", "new")
	b.shoot("suite", 1280, 800)
	b.fitsAPhone("suite")
	if s := d.controller.Status(); s.Campaign != 3 || s.Strategy != search.Listed || s.Budget.Duration != 30*time.Minute {
		t.Errorf("the repeat is %+v", s)
	}

	b.visit("trials?run=1", "control")
	d.expect("DELETE /campaigns", "", http.StatusOK, `"removed":2`)
	b.see("main", "history may have been cleared")
	b.click(`nav a[href="#/runs"]`)
	b.until("$('#runs tbody')?.children.length == 1 && !$('#banners .alarm')")
}

func TestConsoleShowsALearntECUAndChecksItsConformance(t *testing.T) {
	t.Setenv("EDRBENCH_ECU_CHARACTERIZE", "always")
	d := startDaemon(t, Guard{}, func(c *app.Config) { c.Sim.Faults = []string{"lateral-sign", "coarse-speed"} })
	check(t, d.controller.Step(0, 1))
	eventually(t, "a cycle", func() bool { return d.controller.Status().Tested >= 4 })
	b := openBrowser(t)
	run(b, chromedp.Navigate(d.URL))
	b.click(".finding a.details")
	b.see("#finding", "Fails with the crash alone")
	b.paste("#replay-command", "Verdict: fail (pre_crash)")
	b.click("#finding a.example")
	b.see("#trial .card.failed", "speed")
	b.see("#trial-detail", "known defect in speed")
	b.until("$('#sent canvas') && $('#trace-command')")
	b.click(`nav a[href^="#/map"]`)
	b.click(".finding a.details")
	b.click(`#finding a[href^="#/ecu"]`)
	b.see("#ecus .error", "speed")
	b.see("#ecus", "Write time")
	b.shoot("ecu", 1280, 800)
	b.fitsAPhone("ecu")

	b.visit("conformance", "Topics")
	for _, topic := range slices.DeleteFunc(conform.Topics(), func(topic string) bool { return topic == "delta_v" }) {
		b.click("[value=" + topic + "]")
	}
	b.shoot("conformance-new", 1280, 800)
	b.click("#start")
	b.click(confirm)
	b.see("#about", "Conformance")
	d.await(campaign.StateFinished)
	b.see("#clauses .error", "delta_v.y")
	b.until("!$('#map') && !$('#clauses').innerText.includes('trigger.')")
	b.shoot("conformance", 1280, 800)
	b.fitsAPhone("conformance")
	b.click("#clauses .error a")
	b.click("#clause tr.failed a.example")
	b.see("#sent", "Lateral acceleration")
	b.see("#trial .card.failed", "delta_v_y")
	b.paste("#replay-command", "Verdict: fail (delta_v)")
	b.shoot("conformance-trial", 1280, 1100)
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
