//go:build peers

package web

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"edrbench/internal/app"
	"edrbench/internal/config"
)

// shell runs a command as a user would paste it, in an empty folder.
func shell(t testing.TB, command string) string {
	t.Helper()
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir = t.TempDir()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

// paste runs the command that an element shows, and expects a text in its output.
func (b *browser) paste(selector, want string) {
	b.Helper()
	b.see(selector, "edrbench ")
	command := b.text(selector)
	if output := shell(b, command); !strings.Contains(output, want) {
		b.Errorf("%s does not say %q:\n%s", command, want, output)
	}
}

// followFindings goes from each finding of the open Results page to its evidence in two clicks, and runs the command
// that is shown there. It returns the text of the stimuli.
func (b *browser) followFindings(name string) (sent string) {
	b.Helper()
	b.until("$('.finding')")
	count := run(b, chromedp.Evaluate[int]("document.querySelectorAll('.finding').length"))
	for id := 1; id <= count; id++ {
		b.click(fmt.Sprintf(".finding:nth-of-type(%d) a.details", id))
		b.see("#finding h1", fmt.Sprint("Finding ", id))
		reason := b.text("#finding h1 + code")
		b.shoot(name+"-finding", 1280, 800)
		b.click("#finding a.example")
		b.see("#trial h1 + .badge", "fail")
		b.see("#trial h1 ~ code", reason)
		b.until("$('#sent canvas') && $('#trial a[download]') && $('#trace-command')")
		sent += b.text("#sent")
		b.paste("#replay-command", "Verdict: fail ("+reason+")")
		if id == count {
			b.paste("#trace-command", "7F1#")
			b.shoot(name+"-trial", 1280, 1100)
		}
		b.click(`nav a[href^="#/map"]`)
	}
	return sent
}

func TestConsoleLeadsFromEveryFindingToItsEvidence(t *testing.T) {
	const window = "window:-5010..0:-1000..0:"
	// shown must hold on the Results page, field is the strategy's own in the form for a new run, and sent is a part of a stimulus.
	scenarios := map[string]struct {
		strategy, fault    string
		trials             int
		shown, field, sent string
	}{
		"trivial":    {"random", window + "ecu_hang", 12, "$('#map').dataset.marks == 12", "", "Longitudinal"},
		"two-events": {"random", window + "no_record", 12, "$('.space').innerText.includes('projection')", "", "Engine.Gear"},
		"supply-dip": {"random", "", 30, "$('.space').innerText.includes('projection') && $('#study').hidden", "", "Supply"},
		"states":     {"path-ga", window + "no_record", 16, "$('img.graph').naturalWidth > 0", "search.path.fitness", "sent by the ECU"},
		"rough-road": {"ast-cem", "", 80, "$('.study-charts canvas') && $('.space').hidden", "search.ast.reward", "Frames of Wheels"},
		"dssad":      {"random", "", 12, "$('#about').innerText.includes('R157') && !$('main').innerText.includes('trivial')", "", "ms: transition_demand"},
	}
	tab := openBrowser(t)
	for _, name := range config.Shipped(config.RoleScenario) {
		t.Run(name, func(t *testing.T) {
			c, listed := scenarios[name]
			if !listed {
				t.Fatal("this scenario needs an entry")
			}
			d := scenarioDaemon(t, name, c.strategy, c.trials, func(settings *app.Config) {
				settings.Campaign.OutlineTrials, settings.Campaign.Reruns, settings.Search.AST.TopK = 0, 0, 2
				if c.fault != "" {
					settings.Sim.Faults = []string{c.fault}
				}
			})
			b := &browser{t, tab.ctx}
			defer run(b, chromedp.Navigate("about:blank"))
			run(b, chromedp.Navigate(d.URL+"/#/map"))
			b.until("$('.finding') && %s", c.shown)
			b.shoot(name+"-map", 1280, 800)
			b.fitsAPhone(name + "-map")
			if sent := b.followFindings(name); !strings.Contains(sent, c.sent) {
				t.Errorf("no stimulus shows %q:\n%s", c.sent, sent)
			}
			b.visit("trials", "Verdict")
			b.until("$('#trials table') && $('#trials table').offsetWidth <= $('#trials').offsetWidth")
			b.shoot(name+"-trials", 1280, 800)
			if c.field != "" {
				b.visit("new", "New run")
				b.until("$('[name=%q]').checkVisibility() && !$('#start').disabled", c.field)
			}
		})
	}
}
