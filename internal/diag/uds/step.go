package uds

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"edrbench/internal/diag/isotp"
	"edrbench/internal/input"
)

// Step is one action of a sequence in the bench file. Bytes are written in hex, as in "2E 41 00 01".
type Step struct {
	// Session enters a session.
	Session int `json:"session,omitempty"`
	// Unlock unlocks a security level with the configured key command.
	Unlock    int      `json:"unlock,omitempty"`
	Reset     bool     `json:"reset,omitempty"`
	Routine   *Routine `json:"routine,omitempty"`
	Write     *Write   `json:"write,omitempty"`
	ClearDTCs bool     `json:"clear_dtcs,omitempty"`
	// Request is sent as it is. Its reply must be positive, or else start with Expect if that is set.
	Request string        `json:"request,omitempty"`
	Expect  string        `json:"expect,omitempty"`
	Wait    time.Duration `json:"wait,omitempty"`
	// Command is a program and its arguments. It is killed after Timeout, or 30 s if that is 0.
	Command []string      `json:"command,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Routine starts a routine and, if Until is set, polls its results.
type Routine struct {
	ID        int    `json:"id"`
	Arguments string `json:"arguments,omitempty"`
	// Until is what the results start with when the routine is done, and Failed when it has failed.
	Until  string   `json:"until,omitempty"`
	Failed []string `json:"failed,omitempty"`
	// Timeout limits the polling; 0 is 30 s.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// Write writes data to an identifier.
type Write struct {
	DID  int    `json:"did"`
	Data string `json:"data"`
}

// Validate reports a step that does not have exactly one well-formed action.
func (s Step) Validate() error {
	var all, given []string
	for _, action := range s.actions() {
		all = append(all, action.key)
		if action.given {
			given = append(given, action.key)
		}
	}
	if len(given) == 0 {
		return fmt.Errorf("a step needs one of %s", strings.Join(all, ", "))
	}
	if len(given) > 1 {
		return fmt.Errorf("a step has one action, not %s; start each with a dash", strings.Join(given, " and "))
	}
	return errors.Join(
		input.InRange("session", s.Session, 0, maxSubFunction),
		validateLevel("unlock", s.Unlock),
		s.Routine.validate(),
		s.Write.validate(),
		validateHex("request", s.Request),
		validateHex("expect", s.Expect),
		input.Require(s.Expect == "" || s.Request != "", "expect goes with request"),
		input.InRange("wait", s.Wait, 0, maxTime),
		validateCommand("command", s.Command),
		input.InRange("timeout", s.Timeout, 0, maxTime),
		input.Require(s.Timeout == 0 || len(s.Command) > 0, "timeout goes with command, or inside routine"),
	)
}

type action struct {
	key   string
	given bool
}

func (s Step) actions() []action {
	return []action{
		{"session", s.Session != 0}, {"unlock", s.Unlock != 0}, {"reset", s.Reset},
		{"routine", s.Routine != nil}, {"write", s.Write != nil}, {"clear_dtcs", s.ClearDTCs},
		{"request", s.Request != ""}, {"wait", s.Wait != 0}, {"command", len(s.Command) > 0},
	}
}

// ValidateSteps checks each step, and that these settings have what it needs.
func (s Settings) ValidateSteps(steps []Step) error {
	var problems []error
	for i, step := range steps {
		err := errors.Join(step.Validate(),
			input.Require(step.Unlock == 0 || len(s.Security.KeyCommand) > 0, "unlock needs security.key_command"))
		if err != nil {
			problems = append(problems, fmt.Errorf("step %d: %w", i+1, err))
		}
	}
	return errors.Join(problems...)
}

func (r *Routine) validate() error {
	if r == nil {
		return nil
	}
	problems := []error{
		validateIdentifier("routine.id", r.ID),
		validateHex("routine.arguments", r.Arguments),
		validateHex("routine.until", r.Until),
		input.InRange("routine.timeout", r.Timeout, 0, maxTime),
		input.Require(r.Until != "" || r.Timeout == 0 && len(r.Failed) == 0, "routine.timeout and routine.failed need routine.until"),
	}
	for _, status := range r.Failed {
		problems = append(problems, validateHex("routine.failed", status), input.Require(status != "", "routine.failed has an empty entry"))
	}
	return errors.Join(problems...)
}

func (w *Write) validate() error {
	if w == nil {
		return nil
	}
	return errors.Join(
		validateIdentifier("write.did", w.DID),
		validateHex("write.data", w.Data),
		input.Require(w.Data != "", "write.data is missing"),
	)
}

func validateIdentifier(key string, id int) error {
	return input.Require(id > 0 && id <= maxIdentifier, key+" must be given, from 0x0001 to 0xFFFF")
}

// validateHex accepts text that is absent or holds at least one byte.
func validateHex(key, text string) error {
	// The longest header that a step puts before its bytes.
	const limit = isotp.MaxLength - 4
	data, err := ParseHex(text)
	if err != nil || text != "" && len(data) == 0 {
		return fmt.Errorf("%s must be pairs of hex digits in quotes, such as \"2E 41 00\", not %.40q", key, text)
	}
	return input.Require(len(data) <= limit, fmt.Sprintf("%s holds more than %d bytes", key, limit))
}

// ParseHex reads groups of whole bytes, each with or without 0x, between spaces, commas or colons.
func ParseHex(text string) ([]byte, error) {
	var data []byte
	for group := range strings.FieldsSeq(strings.NewReplacer(",", " ", ":", " ").Replace(strings.ToLower(text))) {
		var err error
		if data, err = hex.AppendDecode(data, []byte(strings.TrimPrefix(group, "0x"))); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// checkedHex is the bytes of text that has passed validateHex.
func checkedHex(text string) []byte {
	data, _ := ParseHex(text)
	return data
}
