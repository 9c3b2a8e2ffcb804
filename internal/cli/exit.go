package cli

import "errors"

// Exit statuses. An error that carries none is taken for bad usage, configuration or input.
const (
	exitOK       = 0
	exitFindings = 1
	exitUsage    = 2
	// exitRigFault is also the status of a campaign that is incomplete for another reason.
	exitRigFault = 3
	// exitInterrupted is what a shell reports for a program that Ctrl-C ended.
	exitInterrupted = 130
)

// exitError gives an error its exit status.
type exitError struct {
	status int
	err    error
}

func (e *exitError) Error() string { return e.err.Error() }
func (e *exitError) Unwrap() error { return e.err }

func exitStatus(err error) int {
	if err == nil {
		return exitOK
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit.status
	}
	return exitUsage
}
