package config

import (
	"errors"
	"fmt"

	"edrbench/internal/diag/uds"
	"edrbench/internal/hook"
	"edrbench/internal/localize/symbols"
)

// CheckPrograms reports each program that cannot be started, and a symbol file that cannot be read.
// Some of them are first needed hours into a campaign.
func (c *Config) CheckPrograms() error {
	var problems []error
	note := func(key string, err error) {
		if err != nil {
			problems = append(problems, c.Blame(fmt.Errorf("%s: %w", key, err)))
		}
	}
	program := func(key string, command []string) {
		if len(command) > 0 {
			note(key, hook.Check(command))
		}
	}
	steps := func(key string, steps []uds.Step) {
		for i, step := range steps {
			program(fmt.Sprintf("%s: step %d", key, i+1), step.Command)
		}
	}
	program("ecu.power_cycle.command", c.ECU.PowerCycle.Command)
	program("diagnostics.security.key_command", c.Diagnostics.Security.KeyCommand)
	steps("steps.before_trial", c.Steps.BeforeTrial)
	steps("steps.after_trial", c.Steps.AfterTrial)
	steps("steps.erase", c.Steps.Erase)
	program("xcp.key_command", c.XCP.KeyCommand)
	if c.XCP.Symbols != "" {
		_, err := symbols.Load(c.XCP.Symbols, c.Encoding)
		note("xcp.symbols", err)
	}
	return errors.Join(problems...)
}
