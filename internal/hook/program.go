package hook

import (
	"cmp"
	"errors"
	"io"
	"os"
	"time"
)

// Program is a command that keeps running. Like any other, it cannot outlive this process.
type Program struct {
	// Input and Output are its standard input and output. Both take deadlines.
	Input, Output *os.File

	command []string
	keeper  *keeper
	said    tail
	copied  chan struct{}
}

// Start starts a program without a shell, and copies its standard error to stderr.
func Start(command []string, stderr io.Writer) (*Program, error) {
	if err := findProgram(command); err != nil {
		return nil, err
	}
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	keeper, err := startKeeper(command, stdin)
	if err != nil {
		input.Close()
		return nil, err
	}
	p := &Program{Input: input, Output: keeper.stdout, command: command, keeper: keeper, copied: make(chan struct{})}
	go func() {
		_, _ = io.Copy(io.MultiWriter(&p.said, stderr), keeper.stderr)
		close(p.copied)
	}()
	return p, nil
}

// Stop closes the program's input, gives it some time to end by itself, and then kills all that is left.
// If it ended by itself, ending says how. Said is the end of its standard error.
func (p *Program) Stop(patience time.Duration) (ending, said string) {
	p.Input.Close()
	_ = p.keeper.report.SetReadDeadline(time.Now().Add(patience))
	if report, err := io.ReadAll(p.keeper.report); err == nil {
		ending = cmp.Or(failure(report), errors.New("exit status 0")).Error()
	}
	p.keeper.watch()()
	_ = p.keeper.stderr.SetReadDeadline(time.Now().Add(pipeGrace))
	<-p.copied
	p.keeper.closePipes()
	return ending, p.said.shown(p.command[1:])
}
