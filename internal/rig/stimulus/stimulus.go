package stimulus

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/edr"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/trial"
)

// Stimulus makes the plans for one bench. It never changes.
type Stimulus struct {
	Settings
	Wiring *wiring.Wiring
	Pulse  Pulse
	// Hardest is the greatest Severity of a plan with one trivial event.
	Hardest float64

	rules    edr.Rules
	space    trial.Space
	canRunOn bool
}

// New proves, before anything is sent, that every point of the space can be encoded and keeps to
// its levels after the DBC's rounding.
func New(settings Settings, rules edr.Rules, wires *wiring.Wiring, pulse Pulse, space trial.Space) (*Stimulus, error) {
	s := &Stimulus{Settings: settings, Wiring: wires, Pulse: pulse, rules: rules, space: space}
	if settings.Waveform == edr.Alternating && rules.Algorithm.Kind != edr.WakeUp {
		return nil, errors.New("stimulus.waveform: an alternating wave is for an ECU that wakes on an acceleration level; " +
			"set ecu.algorithm to wake_up, with its wake_level and reset_time")
	}
	if r := wires.Request; r != nil && edr.Millis(r.Delay) <= -space.Low() {
		return nil, fmt.Errorf("injection.parameters.delay must be longer than the %d ms that t_start reaches back", -space.Low())
	}
	if err := s.checkCrash(); err != nil {
		return nil, fmt.Errorf("stimulus.crash: %w", err)
	}
	s.canRunOn = s.checkRunOn()
	// From the trigger window on, the level stays the same; from the recording window on, so does its effect.
	_, window, _ := rules.Trigger()
	span := space.High() - space.Low()
	for duration := space.MinDuration; ; duration++ {
		if model := rules.Model; model != nil {
			// A learnt event changes slowly with its duration, until it holds a few periods.
			duration += (duration - space.MinDuration) / 4
			window = max(3*model.Trivial.Period, edr.Millis(rules.Recording.Window))
		}
		if duration > window+2*edr.Millis(settings.HalfPeriod) {
			duration = span
		}
		if err := s.checkTrivial(min(duration, span)); err != nil {
			return nil, err
		}
		if duration >= span {
			return s, nil
		}
	}
}

// rounded is the motion that the DBC's resolution leaves of some accelerations.
func (s *Stimulus) rounded(first int, samples []float64) (edr.Motion, error) {
	if signal := s.Wiring.Acceleration; signal != nil {
		raws, err := encode(signal, samples)
		if err != nil {
			return edr.Motion{}, err
		}
		samples = make([]float64, len(raws))
		for i, raw := range raws {
			samples[i] = signal.G(raw)
		}
	}
	return edr.Integrate(first, samples), nil
}

func (s *Stimulus) checkCrash() error {
	motion, err := s.rounded(0, s.Pulse)
	if err != nil {
		return err
	}
	recording := s.rules.Recording
	if peak := motion.Peak(edr.Millis(recording.Window), math.MaxInt); peak < recording.DeltaV*(1+leastMargin) {
		return fmt.Errorf("the pulse reaches %.1f km/h in %v, and must be %.0f %% above the recording level of %v",
			peak, recording.Window, 100*leastMargin, recording)
	}
	if level, window, _ := s.rules.Trigger(); s.rules.Model == nil && motion.Peak(window, math.MaxInt) < level*(1+leastMargin) {
		return errors.New("the pulse is too gentle to wake the ECU")
	}
	return nil
}

// checkOverlaps tries the trivial event at the start of the space and wherever it meets the crash.
func (s *Stimulus) checkOverlaps(duration int) error {
	earliest := s.space.Low() + duration
	ends := []int{earliest, s.space.High()}
	for end := max(earliest, 0); end < min(s.space.High(), len(s.Pulse)+duration); end++ {
		ends = append(ends, end)
	}
	for _, end := range ends {
		point := trial.Point{Start: end - duration, End: end}
		plan, err := s.Plan(trial.Request{Point: point}.Script(), 0, 0, time.Millisecond)
		if err != nil {
			return fmt.Errorf("stimulus: the point %v cannot be sent: %w", point, err)
		}
		s.Hardest = max(s.Hardest, plan.Severity)
	}
	return nil
}

// ProveLevels is New's proof for a scenario's own margin and crash delta-V, either of which may be 0 for the settings'.
func (s *Stimulus) ProveLevels(margin, crashDeltaV float64) error {
	settings, pulse := s.Settings, s.Pulse
	if settings.Margin = cmp.Or(margin, s.Margin); crashDeltaV != 0 {
		pulse = pulse.Scaled(crashDeltaV)
	}
	if err := settings.Validate(); err != nil {
		return err
	}
	_, err := New(settings, s.rules, s.Wiring, pulse, s.space)
	return err
}

// Prove reports why a script cannot be played.
func (s *Stimulus) Prove(script trial.Script) error {
	_, err := s.Plan(script, 0, 0, time.Millisecond)
	return err
}

// Settable describes a signal that a script may override.
func (s *Stimulus) Settable(ref trial.SignalRef) (trial.SignalInfo, error) {
	return describe(s.Wiring.Settable(ref))
}

// Received describes a signal that the ECU sends.
func (s *Stimulus) Received(name string) (trial.SignalInfo, error) {
	return describe(s.Wiring.Received(name))
}

func describe(tap *wiring.Tap, err error) (trial.SignalInfo, error) {
	if err != nil {
		return trial.SignalInfo{}, err
	}
	return tap.Info(), nil
}

// Model is the ECU's model that the plans are made for, or nil.
func (s *Stimulus) Model() *edr.Model { return s.rules.Model }

// SamplingInterval is the profile's time between two pre-crash samples.
func (s *Stimulus) SamplingInterval() time.Duration { return s.rules.PreCrash.Interval }

// CrashLength is the length of the bench's crash in milliseconds.
func (s *Stimulus) CrashLength() int { return len(s.Pulse) }

// Load is the share of a bus that the cyclic frames take at worst.
func (s *Stimulus) Load(bitrate, dataBitrate int) float64 {
	load := 0.0
	messages := s.Wiring.Cyclic
	if outside := s.Wiring.Outside; outside != nil && outside.Mirror == wiring.MirrorOnCAN {
		messages = append(slices.Clip(messages), outside.Mirrored[trial.X].Message)
	}
	for _, message := range messages {
		load += float64(can.FrameTime(&message.Template, bitrate, dataBitrate)) / float64(message.Cycle)
	}
	return load
}
