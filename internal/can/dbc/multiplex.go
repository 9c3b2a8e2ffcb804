package dbc

import (
	"cmp"
	"fmt"
	"slices"
)

// maxNesting bounds a chain of multiplexers, and so also catches one that runs in a circle.
const maxNesting = 16

// Span is a range of raw values with both ends included.
type Span struct {
	Low, High uint64
}

// merged sorts spans and joins those that overlap.
func merged(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.Low, b.Low) })
	var joined []Span
	for _, span := range spans {
		if last := len(joined) - 1; last >= 0 && span.Low <= joined[last].High {
			joined[last].High = max(joined[last].High, span.High)
		} else if span.Low <= span.High {
			joined = append(joined, span)
		}
	}
	return joined
}

// intersection takes and returns merged spans.
func intersection(a, b []Span) []Span {
	var common []Span
	for len(a) > 0 && len(b) > 0 {
		if both := (Span{max(a[0].Low, b[0].Low), min(a[0].High, b[0].High)}); both.Low <= both.High {
			common = append(common, both)
		}
		if a[0].High < b[0].High {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return common
}

func contains(spans []Span, value uint64) bool {
	for _, span := range spans {
		if span.Low <= value && value <= span.High {
			return true
		}
	}
	return false
}

// resolveMultiplexing links each multiplexed signal to the multiplexer that SG_MUL_VAL_ names, or else to the only one.
func (p *parser) resolveMultiplexing(m *Message) {
	var roots []*Signal
	byName := map[string]*Signal{}
	for _, s := range m.Signals {
		if s.IsMultiplexer && s.MultiplexValues == nil {
			roots = append(roots, s)
		}
		if s.IsMultiplexer || byName[s.written] == nil {
			byName[s.written] = s
		}
	}
	for _, s := range m.Signals {
		switch r := p.claim(m.ID, s.written); {
		case r.multiplexer != "":
			s.Multiplexer, s.MultiplexValues = byName[r.multiplexer], r.spans
			if s.Multiplexer == nil {
				p.reject(s, "its multiplexer %s is not defined", r.multiplexer)
			}
		case s.MultiplexValues == nil:
		case len(roots) == 1:
			s.Multiplexer = roots[0]
		default:
			p.reject(s, "it is multiplexed, but the message has %d multiplexers and no SG_MUL_VAL_ names one", len(roots))
		}
	}
	for _, s := range m.Signals {
		if reason := s.unreachable(); reason != "" {
			p.reject(s, "%s", reason)
		}
	}
	for _, s := range m.Signals {
		if s.defect != "" {
			s.Multiplexer = nil
		}
	}
}

// unreachable says why no frame can carry the signal, if none can.
func (s *Signal) unreachable() string {
	for depth := 0; s.Multiplexer != nil; s, depth = s.Multiplexer, depth+1 {
		switch by := s.Multiplexer; {
		case depth == maxNesting:
			return fmt.Sprintf("its multiplexers form a circle or nest more than %d deep", maxNesting)
		case by.defect != "":
			return fmt.Sprintf("its multiplexer %s cannot be used", by.Name)
		case len(s.MultiplexValues) == 0 || s.MultiplexValues[0].Low > lowBits(by.Length):
			return fmt.Sprintf("its multiplexer %s cannot hold a value that selects it", by.Name)
		}
	}
	return ""
}

// Selects reports whether a raw value of the signal's own multiplexer selects it.
func (s *Signal) Selects(raw uint64) bool { return contains(s.MultiplexValues, raw) }

// choice is the values of one multiplexer under which all wanted signals are present.
type choice struct {
	multiplexer *Signal
	values      []Span
	// firstFor is the first signal that asked for this multiplexer.
	firstFor *Signal
}

// choose finds the multiplexer values that make all the signals present at once. It leaves the
// multiplexers in driven alone.
func choose(signals, driven []*Signal) ([]choice, error) {
	var choices []choice
	for _, wanted := range signals {
		for s := wanted; s.Multiplexer != nil; s = s.Multiplexer {
			if slices.Contains(driven, s.Multiplexer) {
				continue
			}
			i := slices.IndexFunc(choices, func(c choice) bool { return c.multiplexer == s.Multiplexer })
			if i < 0 {
				i = len(choices)
				choices = append(choices, choice{s.Multiplexer, []Span{{0, lowBits(s.Multiplexer.Length)}}, wanted})
			}
			common := intersection(choices[i].values, s.MultiplexValues)
			if len(common) == 0 {
				return choices, fmt.Errorf("signals %s and %s cannot be sent together: no value of the multiplexer %s selects all signals in use",
					choices[i].firstFor.Name, wanted.Name, s.Multiplexer.Name)
			}
			choices[i].values = common
		}
	}
	return choices, nil
}

func (c choice) value() uint64 {
	if contains(c.values, c.multiplexer.StartValue) {
		return c.multiplexer.StartValue
	}
	return c.values[0].Low
}

func (s *Signal) depth() int {
	depth := 0
	for ; s.Multiplexer != nil; s = s.Multiplexer {
		depth++
	}
	return depth
}
