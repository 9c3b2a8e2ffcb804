//go:build peers

package web

import (
	"testing"

	"github.com/chromedp/chromedp"
)

func TestConsoleAndReportShowEachKindOfStudy(t *testing.T) {
	for _, c := range []struct{ scenario, strategy, trials, shown, field string }{
		{"rough-road", "ast-cem", "300", "$('.study-charts canvas') && $('.space').hidden", "search.ast.reward"},
		{"states", "path-ga", "64", "$('img.graph').naturalWidth > 0", "search.path.fitness"},
		{"supply-dip", "boundary", "200", "$('.map-hint').innerText.includes('projection') && $('#study').hidden", "search.d_min"},
	} {
		t.Run(c.scenario, func(t *testing.T) {
			d := scenarioDaemon(t, c.scenario, c.strategy, c.trials)
			b := openBrowser(t)
			run(b, chromedp.Navigate(d.URL+"/#/map"))
			b.until("%s && !$('#findings').innerText.includes('Grouping')", "$('#findings') && "+c.shown)
			b.shoot(c.scenario+"-map", 1280, 800)
			if c.scenario == "rough-road" {
				b.until(`[...document.querySelectorAll('.finding')].every(f => /of trial (\d+),.*Open trial \1$/s.test(f.innerText)) && $('.finding')`)
			}
			b.visit("trials", "Verdict")
			b.until("$('#trials table') && $('#trials table').offsetWidth <= $('#trials').offsetWidth")
			b.shoot(c.scenario+"-trials", 1280, 800)
			b.visit("trial/5", "Trial 5")
			b.shoot(c.scenario+"-trial", 1280, 800)
			b.visit("new", "New run")
			b.until("$('[name=%q]').checkVisibility() && !$('#start').disabled", c.field)
			b.shoot(c.scenario+"-new", 1280, 800)
			run(b, chromedp.Navigate(d.URL+Prefix+"/campaigns/1/report"))
			b.see("main", "Findings")
			b.shoot(c.scenario+"-report", 1000, 1800)
		})
	}
}
