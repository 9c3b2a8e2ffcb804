//go:build peers

package web

import (
	"testing"

	"github.com/chromedp/chromedp"
)

func TestConsoleAndReportShowALocalization(t *testing.T) {
	d := localizedDaemon(t)
	b := openBrowser(t)
	run(b, chromedp.Navigate(d.URL+"/#/map?run=1"))
	b.see("#findings", "reverse_goal, motor")
	b.shoot("localized-map", 1280, 800)
	b.click("a.localized")
	b.see("#where", "becomes 790 at 0 ms, passing 395")
	b.until("!$('#second-opinion table') && $('#finding a.example')")
	b.see("#where td summary", "3 members")
	b.click("#where td summary")
	b.see("#where td table", "motor.load")
	b.fitsAPhone("localized-finding")
	b.shoot("localized-where", 1280, 940)
	b.click("#second-opinion summary")
	b.click("#second-opinion details details summary")
	b.until("$('#second-opinion').querySelectorAll('tbody tr').length > 10")
	b.see("#finding", hostileName)
	b.until("$('img.updates').naturalWidth > 0")
	b.shoot("localized-finding", 1280, 1400)

	run(b, chromedp.Navigate(d.URL+Prefix+"/campaigns/1/report"))
	b.see("main", "Where to look for finding 1")
	b.until("$('.updates svg') && !$('img, script')")
	b.shoot("localized-report", 1000, 2400)
}
