package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"edrbench/internal/campaign"
	"edrbench/internal/store"
)

// progressLine is standard error with a campaign's progress bar under the log, if it is a terminal.
type progressLine struct {
	mutex    sync.Mutex
	out      io.Writer
	terminal bool
	bar      *progressbar.ProgressBar
}

func newProgressLine(out io.Writer) *progressLine {
	return &progressLine{out: out, terminal: isTerminal(out)}
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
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

func (p *progressLine) Observe(event campaign.Event) {
	const steps = 1000
	status := event.Status
	if !p.terminal || event.Trial == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	done := int(status.Fraction() * steps)
	if p.bar == nil {
		total := steps
		if status.Budget == (store.Budget{}) {
			total = -1
		}
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(p.out), progressbar.OptionClearOnFinish(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetWidth(25),
			progressbar.OptionSetSpinnerChangeInterval(0))
	}
	// A bar that cannot be drawn is no reason to stop a campaign.
	p.bar.Describe(fmt.Sprintf("%d trials, %d failures", status.Tested, status.Failures))
	_ = p.bar.Set(done)
}

func (p *progressLine) finish() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
