package isotp

import (
	"errors"
	"fmt"
	"time"
)

// Why a transfer failed, for errors.Is.
var (
	// ErrBroken covers frames that were lost, late, out of order or cut short. Another try may work.
	ErrBroken = errors.New("the ISO-TP transfer broke off")
	// ErrRefused means that the peer's flow control turned the message down.
	ErrRefused = errors.New("the ISO-TP message was refused")
	// ErrLength means that a message is empty or over the limit.
	ErrLength = errors.New("the ISO-TP message length is out of range")
)

// Timer is the standard's name for a timeout.
type Timer string

// The timers of a transfer.
const (
	TimerAs Timer = "N_As"
	TimerBs Timer = "N_Bs"
	TimerCr Timer = "N_Cr"
)

// patience is how many times its limit we listen for a peer's frame. One that comes past the limit
// still fails the transfer, but the error can then tell a slow peer from a lost frame.
const patience = 2

// TimeoutError is a frame that came late or not at all. It matches ErrBroken.
type TimeoutError struct {
	Timer Timer
	Limit time.Duration
	// Gap is the measured time until the frame came if Late, and otherwise until the wait was given up.
	Gap  time.Duration
	Late bool
}

func (e *TimeoutError) Error() string {
	awaited := "consecutive frame"
	switch e.Timer {
	case TimerAs:
		awaited = "echo of our frame"
	case TimerBs:
		awaited = "flow control"
	case TimerCr:
	}
	gap := e.Gap.Round(fineStep)
	if e.Late {
		return fmt.Sprintf("%v: the %s came after %v, and %s allows %v", ErrBroken, awaited, gap, e.Timer, e.Limit)
	}
	return fmt.Sprintf("%v: no %s in %v, and %s allows %v", ErrBroken, awaited, gap, e.Timer, e.Limit)
}

func (e *TimeoutError) Unwrap() error { return ErrBroken }
