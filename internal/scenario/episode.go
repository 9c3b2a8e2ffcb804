package scenario

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"edrbench/internal/trial"
	"edrbench/internal/trial/episode"
)

// calmBeforeCrash, in ms, keeps a bump from running into the crash, where no margin could be promised.
const calmBeforeCrash = 200

// drive writes an episode's disturbances into the script.
type drive struct {
	model       episode.Model
	supply      trial.SignalRef
	restVoltage float64
}

// prove plans the drives in which every disturbance is at its limit.
func (d *drive) prove(stimulus Stimulus) error {
	if d.model.End > -calmBeforeCrash {
		return fmt.Errorf("end must be %d ms or earlier", -calmBeforeCrash)
	}
	if d.supply.Name == "" && slices.ContainsFunc(d.model.Disturbances, func(d episode.Disturbance) bool { return d.Kind == episode.Dip }) {
		return errors.New("a dip needs scenario.supply, the signal that sets the voltage")
	}
	for _, size := range []float64{math.MaxFloat64, -math.MaxFloat64} {
		script := trial.Request{Control: true}.Script()
		d.play(slices.Repeat([]float64{size}, d.model.Size()), &script)
		if err := stimulus.Prove(script); err != nil {
			return fmt.Errorf("with every disturbance at its limit: %w", err)
		}
	}
	return nil
}

// Write implements writer. An episode has no trivial event.
func (d *drive) Write(request trial.Request, script *trial.Script) error {
	script.Events = nil
	if request.Control {
		return nil
	}
	values, err := d.model.Values(request.Point)
	d.play(values, script)
	return err
}

func (d *drive) play(values []float64, script *trial.Script) {
	for i, value := range values {
		perStep := len(d.model.Disturbances)
		disturbance, start := d.model.Disturbances[i%perStep], d.model.Start()+i/perStep*d.model.Step
		span, size := trial.Span{Start: start, End: start + disturbance.Duration}, min(max(value, -disturbance.Limit), disturbance.Limit)
		switch {
		case disturbance.Kind == episode.Bump:
			script.Bumps = append(script.Bumps, trial.Bump{Span: span, G: size})
		case size <= 0:
		case disturbance.Kind == episode.Loss:
			span.End = start + int(math.Round(size))
			script.Silences = append(script.Silences, trial.Silence{Span: span, Message: disturbance.Message})
		default:
			script.Overrides = append(script.Overrides, trial.Override{Span: span, Signal: d.supply, Value: d.restVoltage - size})
		}
	}
}
