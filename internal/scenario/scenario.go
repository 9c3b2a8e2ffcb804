// Package scenario binds a point's parameters to the stimulus, and adds the user's own checks.
package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"edrbench/internal/dssad"
	"edrbench/internal/rig"
	"edrbench/internal/search/episode"
	"edrbench/internal/stimulus"
	"edrbench/internal/trial"
	"edrbench/internal/wiring"
)

// Settings are the bench file's scenario. The zero value is one trivial event before the crash.
type Settings struct {
	// Name picks a shipped scenario, whose settings become the defaults.
	Name string `json:"name"`
	// Parameters may also come from Features, a JSON file.
	Parameters trial.Parameters `json:"parameters"`
	Features   string           `json:"features"`
	Bindings   []Binding        `json:"bindings"`
	// Conditions are expressions that every record must meet.
	Conditions []string `json:"conditions"`
	// Supply is the restbus signal that sets the supply voltage, as Message.Signal.
	Supply string `json:"supply"`
	// StateSignal is the ECU's own report of its state.
	StateSignal string `json:"state_signal"`
	// Miss is where the miss distance comes from: "judge", or a signal of the ECU.
	Miss  string         `json:"miss"`
	DSSAD dssad.Settings `json:"dssad"`
	// Episode is a drive of random disturbances, which takes the place of the parameters.
	Episode episode.Model `json:"episode"`
}

// Scenario implements rig.Scenario.
type Scenario struct {
	// Supply, State and Miss are nil unless the settings name them.
	Supply, State, Miss *wiring.Tap
	// DSSAD is nil unless the settings list occurrences.
	DSSAD      *dssad.Test
	Inspectors []rig.Inspector

	settings Settings
	writers  []writer
}

// writer adds its part to a trial's script.
type writer interface {
	Write(request trial.Request, script *stimulus.Script) error
}

// New checks the settings against the bench; log is the layout of the DSSAD's log, if they list
// occurrences. Its errors start with the key below `scenario`.
func New(settings Settings, space trial.Space, sources wiring.Sources, log *dssad.Layout, base *stimulus.Stimulus) (*Scenario, error) {
	s := &Scenario{settings: settings}
	if err := s.findSignals(sources, base.Wiring); err != nil {
		return nil, err
	}
	if len(settings.Conditions) > 0 {
		checker, err := newConditions(settings.Conditions, sources.Layout, settings.Parameters)
		if err != nil {
			return nil, err
		}
		s.Inspectors = append(s.Inspectors, checker)
	}
	if settings.Episode.Steps > 0 {
		if log != nil || len(settings.Parameters)+len(settings.Bindings) > 0 {
			return nil, errors.New("episode: it cannot be combined with parameters, bindings or dssad")
		}
		random, err := newDrive(settings.Episode, base, s.Supply)
		if err != nil {
			return nil, fmt.Errorf("episode: %w", err)
		}
		s.writers = []writer{random}
		return s, nil
	}
	var taken []string
	if log != nil {
		test, err := dssad.New(settings.DSSAD, log, dssad.Bench{
			Sources: sources, Wiring: base.Wiring, Parameters: settings.Parameters, CrashLength: len(base.Pulse),
		})
		if err != nil {
			return nil, fmt.Errorf("dssad.%w", err)
		}
		s.DSSAD, s.writers, s.Inspectors, taken = test, []writer{test}, append(s.Inspectors, test), test.Parameters()
	}
	bound, err := newBinder(settings, sources, base.Wiring, s.Supply, taken...)
	if err != nil {
		return nil, fmt.Errorf("parameters: %w", err)
	}
	// The binder comes first, since it checks the point's values.
	s.writers = append([]writer{bound}, s.writers...)
	if err := s.prove(space, base); err != nil {
		return nil, fmt.Errorf("parameters: %w", err)
	}
	return s, nil
}

func (s *Scenario) findSignals(sources wiring.Sources, wires *wiring.Wiring) (err error) {
	if name := s.settings.Supply; name != "" {
		if s.Supply, err = sources.SettableIn(wires, name, "V"); err != nil {
			return fmt.Errorf("supply: %w", err)
		}
	}
	if name := s.settings.StateSignal; name != "" {
		if s.State, err = sources.Received(wires, name); err != nil {
			return fmt.Errorf("state_signal: %w", err)
		}
	}
	if name := s.settings.Miss; name != "" && name != missFromJudge {
		if s.Miss, err = sources.Received(wires, name); err != nil {
			return fmt.Errorf("miss: it is %q or a signal: %w", missFromJudge, err)
		}
	}
	return nil
}

// Script is what a request plays.
func (s *Scenario) Script(request trial.Request) (stimulus.Script, error) {
	script := stimulus.ScriptOf(request)
	for _, w := range s.writers {
		if err := w.Write(request, &script); err != nil {
			return stimulus.Script{}, err
		}
	}
	return script, nil
}

// prove plans every corner of the parameters' ranges, so that a bad one shows before the first trial.
func (s *Scenario) prove(space trial.Space, base *stimulus.Stimulus) error {
	proven := map[[2]float64]bool{{}: true}
	for corner := range 1 << len(s.settings.Parameters) {
		values := map[string]float64{}
		for i, p := range s.settings.Parameters {
			values[p.Name] = []float64{p.Min, p.Max}[corner>>i&1]
		}
		request := trial.Request{Point: trial.Point{Start: space.Low(), End: space.High(), More: trial.NewValues(values)}}
		script, err := s.Script(request)
		if levels := [2]float64{script.Margin, script.CrashDeltaV}; err == nil && !proven[levels] {
			proven[levels], err = true, base.Prove(script.Margin, script.CrashDeltaV)
		}
		if err == nil {
			_, err = base.Plan(script, 0, 0, time.Millisecond)
		}
		if err != nil {
			return fmt.Errorf("with %s: %w", cmp.Or(strings.Join(request.Point.More.Assignments(), ", "), "the fixed values"), err)
		}
	}
	return nil
}
