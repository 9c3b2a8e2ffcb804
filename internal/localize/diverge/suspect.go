package diverge

import "edrbench/internal/localize/memory"

// Evidence is why a variable is suspect.
type Evidence string

// The kinds of evidence.
const (
	// NewValue is a written value that the variable has in no near passing run at any time.
	NewValue Evidence = "new_value"
	// OtherValue is a written value that passing runs have only at other times.
	OtherValue Evidence = "other_value"
	// NotWritten is a value that stays while the neighbour's changes.
	NotWritten Evidence = "not_written"
	// Condition differs a little as the fault occurs, and may be what brings it out.
	Condition Evidence = "condition"
	// SameValue is the neighbour's value too, just after the runs begin to differ. It may be wrong for the new state.
	SameValue Evidence = "same_value"
	// LeftOver is what an earlier input left behind, and the last input does not reset.
	LeftOver Evidence = "left_over"
	// BuildsUp is a steady rise that ends higher than in any passing run.
	BuildsUp Evidence = "builds_up"
	// UnlikeAlone is a value that the last input alone does not give.
	UnlikeAlone Evidence = "unlike_alone"
)

// Suspect is a variable to examine.
type Suspect struct {
	*memory.Variable
	Evidence Evidence
	// Frame is the failing run's frame in which it has the value Failing. Passing is the neighbour's about then, or for
	// UnlikeAlone that of the last input alone.
	Frame            int
	Failing, Passing uint64
	// chance is its share of the belief, from 0 to 1.
	chance float64
	holder holder
	// brokenCopy is set if it fails to copy another variable, which points to one statement.
	brokenCopy bool
}

// suspect words a hypothesis by the plainest thing that an engineer can check in the dumps.
func (c *comparison) suspect(h *hypothesis) Suspect {
	at := func(evidence Evidence, t int, other reference) Suspect {
		t = min(max(t, 0), c.length-1)
		return Suspect{Variable: h.Variable, holder: h.holder, Evidence: evidence, Frame: t, Failing: h.Bits(c.layout.Frame(c.failing, t)), Passing: h.Bits(c.frame(other, t))}
	}
	nearest := c.near[0]
	if h.clues[builtUp] > 0 {
		return at(BuildsUp, h.buildUp.end, nearest)
	}
	if h.clues[brokenCopy] > 0 {
		return at(SameValue, h.t, nearest)
	}
	for _, d := range h.departures {
		if s := at(d.evidence, d.start, nearest); d.end > h.t && s.Failing != s.Passing {
			return c.withMatchingWrite(s)
		}
	}
	switch {
	case h.clues[unlikeAlone] > 0:
		return at(UnlikeAlone, h.unlikeAlone[0].start, c.alone[0])
	case h.clues[notRestarted]+h.clues[carriesOn]+h.clues[runsOut] > 0 && h.clues[losesRaceAtZero] == 0:
		return at(LeftOver, h.t, nearest)
	}
	for t := h.t - 1; t <= h.t+soon; t++ {
		if s := at(Condition, t, nearest); s.Failing != s.Passing {
			return s
		}
	}
	for t := h.t; t <= h.t+soon; t++ {
		if h.has(written, t, t) {
			return at(SameValue, t, nearest)
		}
	}
	if len(h.departures) > 0 {
		return at(h.departures[0].evidence, h.departures[0].start, nearest)
	}
	return at(LeftOver, h.t, nearest)
}

// withMatchingWrite gives the value that the neighbour writes in place of a wrong one, which may be a little later.
func (c *comparison) withMatchingWrite(s Suspect) Suspect {
	if s.Evidence == NotWritten || s.Frame == 0 || s.Passing != s.Bits(c.layout.Frame(c.failing, s.Frame-1)) {
		return s
	}
	for t := s.Frame + 1; t <= s.Frame+c.near[0].late; t++ {
		if later := s.Bits(c.frame(c.near[0], t)); later != s.Passing && later != s.Failing {
			s.Passing = later
			break
		}
	}
	return s
}
