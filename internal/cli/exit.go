package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"edrbench/internal/app"
	"edrbench/internal/store"
)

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
	if _, ok := errors.AsType[*app.RigError](err); ok {
		return exitRigFault
	}
	return exitUsage
}

func rigFault(format string, arguments ...any) error {
	return &app.RigError{Err: fmt.Errorf(format, arguments...)}
}

// resultError puts failures before a shortfall, since no further test can undo them.
func resultError(failed bool, completeness store.Completeness) error {
	var incomplete error
	if !completeness.Complete {
		incomplete = rigFault("incomplete: %s", cmp.Or(completeness.Shortfall, "the campaign is unfinished"))
	}
	if failed {
		return &exitError{exitFindings, errors.Join(errors.New("failures were found"), incomplete)}
	}
	return incomplete
}

// orInterrupted replaces an error that a signal caused.
func orInterrupted(cmd *cobra.Command, err error) error {
	if err != nil && cmd.Context().Err() != nil {
		return &exitError{exitInterrupted, errors.New("interrupted")}
	}
	return err
}
