package stimulus

import (
	"cmp"
	"math"
	"slices"

	"edrbench/internal/can/dbc"
	"edrbench/internal/trial"
	"edrbench/internal/wiring"
)

// Script is all that happens in one trial. The zero value is the crash alone. Times are in
// milliseconds from the crash.
type Script struct {
	// Events are trivial events. Where two overlap, the stronger counts.
	Events []Span
	// Margin and CrashDeltaV replace the settings' unless they are 0.
	Margin, CrashDeltaV float64
	// Bumps add to the acceleration.
	Bumps     []Bump
	Overrides []Override
	Silences  []Silence
}

// Span runs from Start to just before End.
type Span struct{ Start, End int }

// WholeTrial is the span of an override that has no beginning or end.
func WholeTrial() Span { return Span{math.MinInt32, math.MaxInt32} }

func (s Span) holds(t float64) bool { return t >= float64(s.Start) && t < float64(s.End) }

// Bump is a constant acceleration in g, positive forward, that need not wake the recorder.
type Bump struct {
	Span
	G float64
}

// Override gives a signal of the restbus another value. Of two that overlap, the later in the list counts.
type Override struct {
	Span
	Message *wiring.Message
	Signal  *dbc.Signal
	Raw     uint64
}

// Silence drops the frames of a restbus message, whose counter runs on meanwhile.
type Silence struct {
	Span
	Message *wiring.Message
}

// ScriptOf is the plain trial: one trivial event and the crash.
func ScriptOf(request trial.Request) Script {
	if request.Control {
		return Script{}
	}
	return Script{Events: []Span{{request.Point.Start, request.Point.End}}}
}

// Override sets a signal of the restbus for a span.
func (s *Script) Override(tap *wiring.Tap, span Span, value float64) error {
	raw, err := tap.Raw(value)
	s.Overrides = append(s.Overrides, Override{Span: span, Message: tap.Sent, Signal: tap.Signal, Raw: raw})
	return err
}

// precursors are the spans with an acceleration besides the crash.
func (s Script) precursors() []Span {
	spans := slices.Clone(s.Events)
	for _, bump := range s.Bumps {
		spans = append(spans, bump.Span)
	}
	return spans
}

// extent is the smallest span that holds all the others, and is empty if there are none.
func extent(spans []Span) Span {
	if len(spans) == 0 {
		return Span{}
	}
	whole := spans[0]
	for _, span := range spans {
		whole = Span{min(whole.Start, span.Start), max(whole.End, span.End)}
	}
	return whole
}

// reach is the extent of everything that is timed, the crash's start included.
func (s Script) reach() Span {
	spans := append(s.precursors(), Span{})
	for _, override := range s.Overrides {
		if override.Span != WholeTrial() {
			spans = append(spans, override.Span)
		}
	}
	for _, silence := range s.Silences {
		spans = append(spans, silence.Span)
	}
	return extent(spans)
}

func (s Script) silenced(message *wiring.Message, t float64) bool {
	return slices.ContainsFunc(s.Silences, func(silence Silence) bool { return silence.Message == message && silence.holds(t) })
}

// precursor is the acceleration of the events and bumps, over their extent.
func (s *Stimulus) precursor(script Script) (first int, samples []float64) {
	whole := extent(script.precursors())
	samples = make([]float64, whole.End-whole.Start)
	for _, event := range script.Events {
		for i, g := range s.trivial(event.End-event.Start, cmp.Or(script.Margin, s.Margin)) {
			if sample := &samples[event.Start-whole.Start+i]; math.Abs(g) > math.Abs(*sample) {
				*sample = g
			}
		}
	}
	for _, bump := range script.Bumps {
		for t := bump.Start; t < bump.End; t++ {
			samples[t-whole.Start] += bump.G
		}
	}
	return whole.Start, samples
}
