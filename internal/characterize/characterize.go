// Package characterize probes an ECU with gentle pulses, and works out from its records alone what the
// regulation leaves to the maker.
package characterize

import (
	"context"
	"fmt"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// MaxProbes bounds the pulses that are played on one ECU.
const MaxProbes = 80

// Options describe the bench that is probed.
type Options struct {
	// Tester has no Learn of its own while the probes run.
	Tester *worker.Tester
	// Adopt makes the Tester plan and judge by a model, which may still be rough.
	Adopt func(*edr.Model) error
	Given Given
	// Strongest bounds the delta-V of a probe's marker, in km/h.
	Strongest float64
	// OnProbe hears of each probe before it is played. It may be nil.
	OnProbe func(number int, purpose string)
}

// study is one characterisation in progress.
type study struct {
	Options
	rules edr.Rules
	model edr.Model
	// gains holds the ECU's gain, once the first record has shown it.
	gains edr.Range
	// strength is the delta-V of the markers. It is in doubt if the gentlest marker had no record.
	strength        float64
	strengthInDoubt bool
	// markerZeros holds the time zeros that the record of a marker alone allows.
	markerZeros []int
	// edges holds the widths in ms of the markers' falling edges.
	edges []float64
	// storeKnown is set once a full store has been seen to overwrite or to drop.
	storeKnown bool
	purpose    string
	// lastDrive is the variation of the latest crash alone.
	lastDrive uint64
}

// Run returns the model, which the Tester has adopted. Its error is a *trial.Fault, or that of the context.
func Run(ctx context.Context, options Options) (*edr.Model, error) {
	s := &study{Options: options, rules: options.Tester.Judge.Rules, gains: edr.Range{Low: -2, High: 2}}
	s.model = edr.Model{Overwrites: true, Trivial: edr.Trivial{Waveform: edr.Rectangle, Boost: 1}}
	candidates := newCandidates(s.rules)
	for _, stage := range []struct {
		purpose string
		run     func(context.Context) error
	}{
		{"the write time and the gain", func(ctx context.Context) error { return s.firstCrash(ctx, candidates) }},
		{"the wake-up level and time zero", func(ctx context.Context) error { return s.findLevel(ctx, candidates) }},
		{"a crash that is always recorded", s.confirmStrength},
		{"the record store", s.fillStore},
		{"the end of an event, and the filter", func(ctx context.Context) error { return s.findHoldAndFilter(ctx, candidates) }},
		{"the offset removal", s.findOffsetRemoval},
		{"the bench file's values", func(context.Context) error { return s.Given.apply(&s.model.Detector) }},
		{"a trivial event that wakes the ECU", s.proveTrivial},
		{"the crash alone", s.findDefects},
		{"a crash soon after another", s.findReadiness},
	} {
		s.purpose = stage.purpose
		if err := stage.run(ctx); err != nil {
			return nil, err
		}
	}
	s.model.Learnt = time.Now().UTC().Truncate(time.Second)
	return &s.model, nil
}

// adopt hands the model as it stands to the Tester.
func (s *study) adopt() error { return s.Adopt(new(s.model)) }

func refusal(format string, arguments ...any) error {
	return &trial.Fault{Reason: trial.ReasonNoModel, Detail: fmt.Sprintf(format, arguments...)}
}
