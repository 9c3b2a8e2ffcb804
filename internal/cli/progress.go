package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"edrbench/internal/campaign"
	"edrbench/internal/store"
)

// progressLine is standard error with a progress bar under the log, if it is a terminal.
type progressLine struct {
	mutex    sync.Mutex
	out      io.Writer
	terminal bool
	bar      *progressbar.ProgressBar
}

func newProgressLine(cmd *cobra.Command) *progressLine {
	file, isFile := cmd.ErrOrStderr().(*os.File)
	return &progressLine{out: cmd.ErrOrStderr(), terminal: isFile && term.IsTerminal(int(file.Fd()))}
}

// Write takes the bar out of the way. The next result draws it again.
func (p *progressLine) Write(line []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	return p.out.Write(line)
}

// draw shows how far some work has come. A total below 0 is unknown. A bar that cannot be drawn is no reason to stop.
func (p *progressLine) draw(label string, done, total int) {
	if !p.terminal {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar == nil {
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(p.out), progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionSetWidth(25), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	if total >= 0 {
		// The total may still grow, and a bar that has been full is not drawn again.
		p.bar.ChangeMax(max(total, done+1))
	}
	p.bar.Describe(label)
	_ = p.bar.Set(done)
}

// drawShare is draw for a share from 0 to 1.
func (p *progressLine) drawShare(label string, done float64) { p.draw(label, int(1000*done), 1000) }

// Observe draws a campaign's progress after each trial.
func (p *progressLine) Observe(event campaign.Event) {
	if !p.terminal || event.Trial == nil {
		return
	}
	status := event.Status
	label := fmt.Sprintf("%d trials, %d failures", status.Tested, status.Failures)
	switch {
	case status.Outlining:
		label += fmt.Sprintf("; outlining, %d of at most %d", status.Outlined, status.OutlineLimit)
		p.drawShare(label, float64(status.Outlined)/float64(status.OutlineLimit))
	case status.Budget == store.Budget{}:
		p.draw(label, 0, -1)
	default:
		p.drawShare(label, status.Fraction())
	}
}

func (p *progressLine) finish() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
