package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/hook"
	"edrbench/internal/input/table"
	"edrbench/internal/input/userfile"
	"edrbench/internal/rig/stimulus"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/trial"
)

// call is one run of the outside rig's program.
type call struct {
	*performance
	outside *wiring.Outside
	// asked is the plan that the rig was given. placed is the same at the rig's real moment, once that is known.
	asked, placed *stimulus.Plan
	// seen counts the events that were searched for the marker.
	seen int
	// epoch is the time of day at which the bus's clock was 0.
	epoch time.Time
	// By deadline the program must have ended and the moment be marked.
	deadline time.Duration
	filed    stimulus.Played
}

// playOutside has another rig play an armed plan's acceleration, and records the plan at the moment that the rig marks.
func (p *performance) playOutside(ctx context.Context, plan *stimulus.Plan) error {
	c := &call{performance: p, outside: p.Stimulus.Wiring.Outside, asked: plan}
	err := c.run(ctx)
	// Even a rig that failed may have played a crash, which the next trial must wait out.
	if err = cmp.Or(err, p.record(cmp.Or(c.placed, plan))); err != nil {
		return err
	}
	p.overran = p.tap.Now() > c.placed.End+p.Stimulus.MaxLateness
	if err := p.waitOut(ctx, c.placed); err != nil {
		return err
	}
	if err := c.findMarker(); err != nil {
		return err
	}
	played, err := c.placed.Played(p.tap.events, c.filed)
	p.recorder.Take(c.placed, played)
	return cmp.Or(err, p.recorder.Finish(c.placed, p.tap.events))
}

func (c *call) run(ctx context.Context) error {
	folder, err := os.MkdirTemp("", "edrbench-rig-")
	if err != nil {
		return stimulus.RigFault(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	waveform, mirror := filepath.Join(folder, "waveform.csv"), filepath.Join(folder, "played.csv")
	if err := os.WriteFile(waveform, c.asked.Waveform(), 0o600); err != nil {
		return stimulus.RigFault(err)
	}
	start, _ := c.asked.Rows()
	for c.tap.Now() < start {
		if err := c.attend(ctx, start); err != nil {
			return err
		}
	}
	output, err := c.runProgram(ctx, waveform, mirror)
	if err == nil {
		err = c.awaitMoment(ctx, output)
	}
	if err != nil || c.outside.Mirror != wiring.MirrorInFile {
		return err
	}
	text, err := userfile.Read(mirror, table.MaxFileSize)
	if err == nil {
		c.filed, err = stimulus.ParseMirror(text, c.outside.Lateral)
	}
	if err != nil {
		return stimulus.RigFault(fmt.Errorf("the file of what it played: %w", err))
	}
	return nil
}

// runProgram attends to the bus until the program has ended. Virtual time stands still for it.
func (c *call) runProgram(ctx context.Context, files ...string) ([]byte, error) {
	var (
		output  []byte
		failure error
	)
	start, end := c.asked.Rows()
	limit, now := end-start+c.outside.Timeout, c.tap.Now()
	c.epoch, c.deadline = time.Now().Add(-now), now+limit
	running, kill := context.WithCancel(context.WithoutCancel(ctx))
	defer kill()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		output, failure = hook.Run(running, c.outside.Command, limit, files...)
	}()
	if c.Bench.VirtualTime() {
		<-ended
	}
	for {
		select {
		case <-ended:
			if failure != nil {
				return nil, stimulus.RigFault(failure)
			}
			return output, nil
		default:
		}
		if err := c.attend(ctx, can.Never); err != nil {
			if _, foreign := errors.AsType[*ForeignSenderError](err); foreign {
				c.tap.Play(nil)
			}
			// A rig that is killed in a pulse may hold its acceleration and lock a record, so it gets the time to finish.
			defer time.AfterFunc(end-start+time.Second, kill).Stop()
			<-ended
			return nil, err
		}
	}
}

// attend keeps the session open and looks for the marker, for a short while that ends by until.
func (c *call) attend(ctx context.Context, until time.Duration) error {
	const slice = 10 * time.Millisecond
	now := c.tap.Now()
	if c.placed == nil || !c.placed.NearPulse(now, 2*can.CancelLatency) {
		if err := c.client.KeepAlive(ctx); err != nil {
			return err
		}
	}
	if err := c.tap.wait(ctx, min(now+slice, until)); err != nil {
		return err
	}
	return c.findMarker()
}

// findMarker places the plan by a marker among the new events.
func (c *call) findMarker() (err error) {
	marker, sent := c.outside.Marker()
	for ; sent && err == nil && c.seen < len(c.tap.events); c.seen++ {
		if e := &c.tap.events[c.seen]; e.Frame.ID != marker || e.Echo || e.At < c.asked.Begin {
			continue
		} else if c.placed != nil {
			return stimulus.RigFault(fmt.Errorf("it sent the marker %v more than once for one waveform", marker))
		} else if c.placed, err = c.asked.Place(e.At, 0); err == nil {
			c.player.Arm(c.placed)
			err = c.placed.CheckNotice(c.tap.Now())
		}
	}
	return err
}

// awaitMoment places the plan after the program has ended, which may be before its rig has played.
func (c *call) awaitMoment(ctx context.Context, output []byte) error {
	marker, sent := c.outside.Marker()
	if !sent {
		moment, uncertainty, err := parseMoment(output, c.outside.Marks)
		if err == nil && moment.After(c.epoch.Add(c.deadline)) {
			err = errors.New("the moment that it printed lies beyond its timeout")
		}
		if err == nil && moment.Before(c.epoch) {
			err = errors.New("the moment that it printed is long past; it must be in seconds since 1970, by this machine's clock")
		}
		if err != nil {
			return stimulus.RigFault(err)
		}
		c.placed, err = c.asked.Place(moment.Sub(c.epoch), uncertainty)
		return err
	}
	for c.placed == nil {
		late := c.tap.Now() >= c.deadline
		if err := c.attend(ctx, c.deadline); err != nil {
			return err
		}
		if late && c.placed == nil {
			return stimulus.RigFault(fmt.Errorf("the program ended, and no marker %v came within the timeout", marker))
		}
	}
	return nil
}

var momentLine = regexp.MustCompile(`(?m)^(crash|start)[ \t]+(\d{1,10}(?:\.\d+)?)(?:[ \t]+(\d{1,6}(?:\.\d+)?))?[ \t\r]*$`)

// parseMoment finds the one line such as "crash 1767225600.123456 2": seconds since 1970, and an uncertainty in ms.
// Its error quotes nothing, because the program may print its arguments.
func parseMoment(output []byte, marks wiring.Moment) (moment time.Time, uncertainty time.Duration, _ error) {
	lines := momentLine.FindAllSubmatch(output, 2)
	if len(lines) != 1 || wiring.Moment(lines[0][1]) != marks {
		return moment, 0, fmt.Errorf("without a marker_id, the program must print one line such as `%s 1767225600.123456`", marks)
	}
	// The pattern admits only numbers. One that is left out is 0.
	seconds, _ := strconv.ParseFloat(string(lines[0][2]), 64)
	millis, _ := strconv.ParseFloat(string(lines[0][3]), 64)
	return time.UnixMicro(int64(seconds * 1e6)), time.Duration(millis * float64(time.Millisecond)), nil
}

// errCutLate is the fault of a Procedure that wanted to cut the power just after a script.
var errCutLate = &trial.Fault{
	Reason: trial.ReasonLateFrames,
	Detail: "the program of injection.rig ran on after the waveform, so the power could not be cut in time",
}
