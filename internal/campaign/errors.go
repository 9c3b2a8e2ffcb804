package campaign

import (
	"errors"
	"fmt"
	"strings"
)

// Errors of the commands that steer a controller: the command does not fit the state.
var (
	ErrIdle       = errors.New("no campaign is running")
	ErrActive     = errors.New("a campaign is unfinished; stop it first")
	ErrNotCurrent = errors.New("is not the current one")
	ErrNotServing = errors.New("only `edrbench serve` starts campaigns on request")
	ErrNotManual  = errors.New("this campaign takes its verdicts from the rig")
)

// ErrNoRig ends Run on a fleet. The campaign stays unfinished.
var ErrNoRig = errors.New("no rig has worked")

// InputError refuses a command for what it was given.
type InputError struct{ Err error }

func (e *InputError) Error() string { return e.Err.Error() }
func (e *InputError) Unwrap() error { return e.Err }

// Difference is one thing that is not as it was when a campaign started.
type Difference struct {
	Key string `json:"key"`
	Old string `json:"old"`
	New string `json:"new"`
}

func (d Difference) String() string {
	show := func(value string) string {
		const longest = 120
		if runes := []rune(value); len(runes) > longest {
			return string(runes[:longest]) + "..."
		} else if value == "" {
			return "not set"
		}
		return value
	}
	return fmt.Sprintf("%s: was %s, now %s", d.Key, show(d.Old), show(d.New))
}

// MismatchError refuses to go on with a campaign on another bench or with another search.
type MismatchError struct {
	Campaign    int64
	Dir         string
	Differences []Difference
}

func (e *MismatchError) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "campaign %d in %s is unfinished, and cannot be resumed because these differ:\n", e.Campaign, e.Dir)
	for _, difference := range e.Differences {
		fmt.Fprintf(&text, "  %v\n", difference)
	}
	text.WriteString("Put them back to resume it, add --new to stop it and start another, or choose another folder with --data.")
	return text.String()
}
