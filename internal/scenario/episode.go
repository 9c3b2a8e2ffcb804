package scenario

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"edrbench/internal/search/episode"
	"edrbench/internal/stimulus"
	"edrbench/internal/suggest"
	"edrbench/internal/trial"
	"edrbench/internal/wiring"
)

// calmBeforeCrash, in ms, keeps a bump from running into the crash, where no margin could be promised.
const calmBeforeCrash = 200

// drive writes an episode's disturbances into the script.
type drive struct {
	model  episode.Model
	supply *wiring.Tap
	// dropped holds the message of each disturbance that is a loss.
	dropped []*wiring.Message
}

func newDrive(model episode.Model, base *stimulus.Stimulus, supply *wiring.Tap) (*drive, error) {
	if model.End > -calmBeforeCrash {
		return nil, fmt.Errorf("end must be %d ms or earlier", -calmBeforeCrash)
	}
	d := &drive{model: model, supply: supply, dropped: make([]*wiring.Message, len(model.Disturbances))}
	restbus := base.Wiring.Cyclic
	if base.Wiring.Acceleration != nil {
		restbus = restbus[1:]
	}
	var names []string
	for _, message := range restbus {
		names = append(names, message.Name)
	}
	for i, disturbance := range model.Disturbances {
		switch k := slices.Index(names, disturbance.Message); {
		case disturbance.Kind == episode.Dip && supply == nil:
			return nil, errors.New("a dip needs scenario.supply, the signal that sets the voltage")
		case disturbance.Kind == episode.Loss && k < 0:
			return nil, fmt.Errorf("disturbances[%d]: %w", i, suggest.Unknown("restbus message", disturbance.Message, names))
		case disturbance.Kind == episode.Loss:
			d.dropped[i] = restbus[k]
		}
	}
	return d, d.prove(base)
}

// prove plans the drives in which every disturbance is at its limit.
func (d *drive) prove(base *stimulus.Stimulus) error {
	for _, size := range []float64{math.MaxFloat64, -math.MaxFloat64} {
		var script stimulus.Script
		err := d.play(slices.Repeat([]float64{size}, d.model.Size()), &script)
		if err == nil {
			_, err = base.Plan(script, 0, 0, time.Millisecond)
		}
		if err != nil {
			return fmt.Errorf("with every disturbance at its limit: %w", err)
		}
	}
	return nil
}

// Write implements writer. An episode has no trivial event.
func (d *drive) Write(request trial.Request, script *stimulus.Script) error {
	if script.Events = nil; request.Control {
		return nil
	}
	values, err := d.model.Values(request.Point)
	if err != nil {
		return err
	}
	return d.play(values, script)
}

func (d *drive) play(values []float64, script *stimulus.Script) error {
	for i, value := range values {
		which := i % len(d.model.Disturbances)
		disturbance, start := d.model.Disturbances[which], d.model.Start()+i/len(d.model.Disturbances)*d.model.Step
		span, size := stimulus.Span{Start: start, End: start + disturbance.Duration}, min(max(value, -disturbance.Limit), disturbance.Limit)
		switch {
		case disturbance.Kind == episode.Bump:
			script.Bumps = append(script.Bumps, stimulus.Bump{Span: span, G: size})
		case size <= 0:
		case disturbance.Kind == episode.Loss:
			span.End = start + int(math.Round(size))
			script.Silences = append(script.Silences, stimulus.Silence{Span: span, Message: d.dropped[which]})
		default:
			if err := script.Override(d.supply, span, d.supply.Signal.Decode(&d.supply.Sent.Template)-size); err != nil {
				return err
			}
		}
	}
	return nil
}
