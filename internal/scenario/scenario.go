// Package scenario turns a point into the script of its trial.
package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
	"edrbench/internal/trial/episode"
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
	Miss  string            `json:"miss"`
	DSSAD edr.DSSADSettings `json:"dssad"`
	// Episode is a drive of random disturbances, which takes the place of the parameters.
	Episode episode.Model `json:"episode"`
}

// SupplySignal is the signal that sets the supply, in volts.
func (s Settings) SupplySignal() trial.SignalRef { return trial.SignalRef{Name: s.Supply, Unit: "V"} }

// Stimulus is what a scenario is checked against.
type Stimulus interface {
	Settable(signal trial.SignalRef) (trial.SignalInfo, error)
	Received(name string) (trial.SignalInfo, error)
	Prove(script trial.Script) error
	// ProveLevels checks a trivial event's margin and a crash's delta-V over the whole search space.
	ProveLevels(margin, crashDeltaV float64) error
	CrashLength() int
}

// Scenario gives a point its meaning.
type Scenario struct {
	// Watched names the signals that a Recording must hold besides the pre-crash elements.
	Watched []trial.SignalRef

	settings   Settings
	stateNames map[float64]string
	writers    []writer
}

// writer adds its part to a trial's script.
type writer interface {
	Write(request trial.Request, script *trial.Script) error
}

// New checks the settings. log is the layout of the DSSAD's log, if they list occurrences. Its errors
// start with the key below `scenario`.
func New(settings Settings, space trial.Space, log *edr.LogLayout, stimulus Stimulus) (*Scenario, error) {
	s := &Scenario{settings: settings}
	supply, err := s.findSignals(stimulus)
	if err != nil {
		return nil, err
	}
	if settings.Episode.Steps > 0 {
		if log != nil || len(settings.Parameters)+len(settings.Bindings) > 0 {
			return nil, errors.New("episode: it cannot be combined with parameters, bindings or dssad")
		}
		random := &drive{model: settings.Episode, supply: settings.SupplySignal(), restVoltage: supply.Rest}
		if err := random.prove(stimulus); err != nil {
			return nil, fmt.Errorf("episode: %w", err)
		}
		s.writers = []writer{random}
		return s, nil
	}
	var taken []string
	if log != nil {
		test, err := newOccurrences(edr.DSSAD{DSSADSettings: settings.DSSAD, Log: log}, settings.Parameters, stimulus)
		if err != nil {
			return nil, fmt.Errorf("dssad.%w", err)
		}
		s.writers, s.Watched, taken = []writer{test}, append(s.Watched, test.signals()...), test.parameterNames()
	}
	bound, err := newBinder(settings, stimulus, taken...)
	if err != nil {
		return nil, fmt.Errorf("parameters: %w", err)
	}
	// The binder comes first, since it checks the point's values.
	s.writers, s.Watched = append([]writer{bound}, s.writers...), append(s.Watched, bound.signals...)
	if err := s.prove(space, stimulus); err != nil {
		return nil, fmt.Errorf("parameters: %w", err)
	}
	return s, nil
}

func (s *Scenario) findSignals(stimulus Stimulus) (supply trial.SignalInfo, err error) {
	if signal := s.settings.SupplySignal(); signal.Name != "" {
		if supply, err = stimulus.Settable(signal); err != nil {
			return supply, fmt.Errorf("supply: %w", err)
		}
		s.Watched = append(s.Watched, signal)
	}
	if name := s.settings.StateSignal; name != "" {
		state, err := stimulus.Received(name)
		if err != nil {
			return supply, fmt.Errorf("state_signal: %w", err)
		}
		s.Watched, s.stateNames = append(s.Watched, trial.SignalRef{Name: name}), state.Names
	}
	if name := s.settings.MissSignal(); name != "" {
		if _, err := stimulus.Received(name); err != nil {
			return supply, fmt.Errorf("miss: it is %q or a signal: %w", missFromJudge, err)
		}
		s.Watched = append(s.Watched, trial.SignalRef{Name: name})
	}
	return supply, nil
}

// Script is what a request plays.
func (s *Scenario) Script(request trial.Request) (trial.Script, error) {
	script := request.Script()
	for _, w := range s.writers {
		if err := w.Write(request, &script); err != nil {
			return trial.Script{}, err
		}
	}
	return script, nil
}

// prove plans every corner of the parameters' ranges, so that a bad one shows before the first trial.
func (s *Scenario) prove(space trial.Space, stimulus Stimulus) error {
	proven := map[[2]float64]bool{{}: true}
	for corner := range 1 << len(s.settings.Parameters) {
		values := map[string]float64{}
		for i, p := range s.settings.Parameters {
			values[p.Name] = []float64{p.Min, p.Max}[corner>>i&1]
		}
		request := trial.Request{Point: trial.Point{Start: space.Low(), End: space.High(), Params: trial.NewParams(values)}}
		script, err := s.Script(request)
		if err == nil {
			if levels := [2]float64{script.Margin, script.Pulses[0].DeltaV}; !proven[levels] {
				proven[levels], err = true, stimulus.ProveLevels(levels[0], levels[1])
			}
			err = cmp.Or(err, stimulus.Prove(script))
		}
		if err != nil {
			return fmt.Errorf("with %s: %w", cmp.Or(strings.Join(request.Point.Params.Assignments(), ", "), "the fixed values"), err)
		}
	}
	return nil
}
