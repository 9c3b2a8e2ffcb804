// Package process runs an ECU as a program in virtual time. The program reads frames and polls on its
// standard input, and answers each poll on its standard output.
package process

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/canlog"
	"edrbench/internal/hook"
)

const (
	// maxFrames is the most that a program may send for one poll.
	maxFrames = 2048
	// exitPatience is how long a program has to end by itself once its input is closed.
	exitPatience = 2 * time.Second
	// resolution is that of the times that the program is told.
	resolution = time.Microsecond
)

// Options describe the program.
type Options struct {
	Command []string
	// Requests are the ids of the frames that the program may answer at once.
	Requests []can.ID
	// Timeout is the real time that the program has for each answer.
	Timeout time.Duration
	Stderr  io.Writer
	// OnFault is called once when the program has failed and was stopped.
	OnFault func(*can.Fault)
}

// Node is the program as a can.Node. It does nothing while the program does not run.
type Node struct {
	Options
	program *hook.Program
	input   *bufio.Writer
	output  *bufio.Reader
	// origin is the program's time 0 on the bus's clock, which the other times are on too.
	origin, polled, next time.Duration
	// frames are those of the last poll that are not on the bus yet.
	frames []can.Frame
}

// Start starts the program, unless it runs. Its clock begins at origin.
func (n *Node) Start(origin time.Duration) error {
	if n.program != nil {
		return nil
	}
	program, err := hook.Start(n.Command, n.Stderr)
	if err != nil {
		return &can.Fault{Kind: can.FaultLinkDown, Detail: "the ECU's program cannot be started: " + err.Error()}
	}
	n.program, n.origin, n.polled, n.next = program, origin, origin, origin
	n.input = bufio.NewWriterSize(timedWriter{program.Input, n.Timeout}, 16<<10)
	n.output = bufio.NewReaderSize(program.Output, 64<<10)
	return nil
}

// timedWriter gives up on a program that does not read.
type timedWriter struct {
	file    *os.File
	timeout time.Duration
}

func (w timedWriter) Write(data []byte) (int, error) {
	if err := w.file.SetWriteDeadline(time.Now().Add(w.timeout)); err != nil {
		return 0, err
	}
	return w.file.Write(data)
}

// Close ends the program.
func (n *Node) Close() error {
	if n.program != nil {
		// A program that is gone already needs no more input.
		_ = n.input.Flush()
		_, _ = n.program.Stop(exitPatience)
		n.program = nil
	}
	return nil
}

// Receive passes a frame on. Only a request is followed by a poll, so other frames can wait in a buffer.
func (n *Node) Receive(at time.Duration, frame *can.Frame) {
	if n.program == nil {
		return
	}
	err := n.write(canlog.AppendFrame(n.beginLine(at), frame))
	if err == nil && slices.Contains(n.Requests, frame.ID) {
		err = n.poll(at)
	}
	n.check(at, err)
}

// Power switches the program's supply.
func (n *Node) Power(at time.Duration, on bool) {
	if n.program == nil {
		return
	}
	word := "off"
	if on {
		word = "on"
	}
	n.check(at, n.write(append(n.beginLine(at), word...)))
}

// Due is when the program has a frame to send or wants to be polled.
func (n *Node) Due() time.Duration {
	switch {
	case n.program == nil:
		return can.Never
	case len(n.frames) > 0:
		return n.polled
	}
	return n.next
}

// Step sends the program's next frame, after a poll if there is none.
func (n *Node) Step(now time.Duration, frame *can.Frame) bool {
	if len(n.frames) == 0 {
		n.check(now, n.poll(now))
	}
	if len(n.frames) == 0 {
		return false
	}
	*frame, n.frames = n.frames[0], n.frames[1:]
	return true
}

func (n *Node) beginLine(at time.Duration) []byte {
	return appendTime(n.input.AvailableBuffer(), max(at-n.origin, 0))
}

func (n *Node) write(line []byte) error {
	_, err := n.input.Write(append(line, '\n'))
	return err
}

func (n *Node) poll(now time.Duration) error {
	err := errors.Join(n.write(append(n.beginLine(now), "poll"...)), n.input.Flush(),
		n.program.Output.SetReadDeadline(time.Now().Add(n.Timeout)))
	for done := false; err == nil && !done; {
		var line []byte
		if line, err = n.output.ReadSlice('\n'); err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
		if done, err = n.take(string(line), now); err != nil {
			err = fmt.Errorf("wrote %.80q: %w", strings.TrimSpace(string(line)), err)
		}
	}
	n.polled = now
	return err
}

// take handles one line of the answer to a poll, and reports whether it was the last.
func (n *Node) take(line string, now time.Duration) (done bool, err error) {
	a, err := parseAnswer(line)
	switch at := n.origin + a.at; {
	case err != nil:
		return false, err
	case a.isNext && at <= now.Truncate(resolution):
		return false, errors.New("the next poll must be later than this one")
	case a.isNext:
		// Rounding up makes sure that the program is told a time that is not too early.
		n.next = (at + resolution - 1).Truncate(resolution)
		return true, nil
	case at > now+resolution || at < n.polled-resolution:
		return false, errors.New("a frame must bear the time of the poll")
	case len(n.frames) >= maxFrames:
		return false, fmt.Errorf("more than %d frames for one poll", maxFrames)
	}
	n.frames = append(n.frames, a.frame)
	return false, nil
}

// check stops a program that has failed, and reports why.
func (n *Node) check(now time.Duration, err error) {
	if err == nil {
		return
	}
	what, patience := err.Error(), time.Duration(0)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		what = fmt.Sprintf(`stalled for %v (it must end its answer to each poll with a "next" line, and flush its output)`, n.Timeout)
	} else if errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE) {
		what, patience = "closed its standard input or output", exitPatience
	}
	ending, said := n.program.Stop(patience)
	if patience > 0 && ending != "" {
		what = fmt.Sprintf("ended (%v)", ending)
	}
	detail := fmt.Sprintf("at %.6f s on its clock, the ECU's program %q %s", (now - n.origin).Seconds(), n.Command[0], what)
	if said != "" {
		detail += fmt.Sprintf("; it last said %q", said)
	}
	n.program, n.frames = nil, nil
	n.OnFault(&can.Fault{Kind: can.FaultLinkDown, Detail: detail})
}
