package diverge

import (
	"cmp"
	"maps"
	"slices"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/memory"
)

// Evidence is why a variable is suspect.
type Evidence string

// The kinds of evidence, in the order in which those of one frame are ranked.
const (
	// NewValue is a written value that the variable has in no compared passing run at any time.
	NewValue Evidence = "new_value"
	// OtherValue is a written value that passing runs have only at other times.
	OtherValue Evidence = "other_value"
	// NotWritten is a value that stays while the neighbour's changes.
	NotWritten Evidence = "not_written"
	// Condition differs within the passing runs' tolerance as the fault occurs, and may be what brings it out.
	Condition Evidence = "condition"
	// SameValue is written just after the runs begin to differ, with the neighbour's value. That value may be wrong for
	// the new state.
	SameValue Evidence = "same_value"
)

// Suspect is a variable to examine.
type Suspect struct {
	*memory.Variable
	Evidence Evidence
	// Frame is the failing run's frame in which it has the value Failing. Passing is the neighbour's about then.
	Frame            int
	Failing, Passing uint64
}

// episode is a stretch of frames in which a variable differs, and not all of them are explained.
type episode struct {
	start int
	// lasting is false for a difference so brief that the sampling may have missed it in the passing runs.
	lasting  bool
	evidence Evidence
}

// divergence is all that ranking needs of a variable.
type divergence struct {
	*memory.Variable
	episodes []episode
	noisy    bool
}

func (c *comparison) summarise(k *track, verdicts []verdict, noisy bool) divergence {
	d := divergence{Variable: k.Variable, noisy: noisy}
	for t := 0; t < len(verdicts); t++ {
		if verdicts[t] != unexplained {
			continue
		}
		// A missed update looks like a late one at first, so go back to the frame in which it was due. In a run that lags, it
		// was due one frame later.
		start := t
		for start > 0 && verdicts[start-1] == moved && !written(k.failing, start) && !written(k.neighbour, start) {
			start--
		}
		if !written(k.failing, start) && start > c.lagsFrom {
			start = min(start+1, t)
		}
		first := t
		for t < len(verdicts) && verdicts[t] != same {
			t++
		}
		lasting := t == len(verdicts) || t-first > 1
		d.episodes = append(d.episodes, episode{start, lasting, k.evidence(start)})
		if lasting {
			break
		}
	}
	return d
}

func (k *track) evidence(t int) Evidence {
	switch {
	case !written(k.failing, t):
		return NotWritten
	case k.passingGap(t, len(k.failing)) > 0:
		return NewValue
	}
	return OtherValue
}

// moment is the start of the first lasting divergence, or of the brief ones that lead straight up to it.
// If none lasts it is the start of the first.
func moment(all []divergence) (t int, found bool) {
	var lasting []int
	starts := map[int]bool{}
	for _, d := range all {
		for _, e := range d.episodes {
			starts[e.start] = true
			if e.lasting {
				lasting = append(lasting, e.start)
			}
		}
	}
	if len(starts) == 0 {
		return 0, false
	}
	if len(lasting) == 0 {
		return slices.Min(slices.Collect(maps.Keys(starts))), true
	}
	t = slices.Min(lasting)
	for starts[t-1] {
		t--
	}
	return t, true
}

// The groups of the ranking, first to last.
const (
	atTheMoment = iota
	conditions
	later
	alike
	// further holds the conditions past mostConditions, and the elements of an array that is listed already.
	further
	brief
)

const mostConditions = 3

type ranked struct {
	Suspect
	group int
	// order is within the group: the frame of a divergence, and the age of a condition.
	order int
}

func (c *comparison) rank(all []divergence) Report {
	at, found := moment(all)
	if !found {
		return Report{}
	}
	var list []ranked
	for _, d := range all {
		if r, suspect := c.place(d, at); suspect {
			list = append(list, r)
		}
	}
	list = append(list, c.writtenAlike(list, at)...)
	strength := []Evidence{NewValue, OtherValue, NotWritten, Condition, SameValue}
	byMerit := func(a, b ranked) int {
		return cmp.Or(a.group-b.group, a.order-b.order,
			slices.Index(strength, a.Evidence)-slices.Index(strength, b.Evidence), a.Offset-b.Offset)
	}
	slices.SortFunc(list, byMerit)
	listed, conditionCount := map[int]bool{}, 0
	for i, r := range list {
		if r.group == conditions && !listed[r.Family] {
			conditionCount++
		}
		if listed[r.Family] || r.group == conditions && conditionCount > mostConditions {
			list[i].group = max(r.group, further)
		}
		listed[r.Family] = true
	}
	slices.SortStableFunc(list, func(a, b ranked) int { return a.group - b.group })
	report := Report{Found: true, Frame: c.frameOf(c.failing, at)}
	for _, r := range list {
		report.Suspects = append(report.Suspects, r.Suspect)
	}
	return report
}

func (c *comparison) place(d divergence, at int) (ranked, bool) {
	i := slices.IndexFunc(d.episodes, func(e episode) bool { return e.start >= at })
	if i >= 0 && d.episodes[i].start <= at+1 {
		return ranked{c.suspect(d, d.episodes[i].evidence, d.episodes[i].start), atTheMoment, d.episodes[i].start}, true
	}
	// The firmware is deterministic, so the cause of the first difference already differed in the frame before.
	if condition := c.suspect(d, Condition, max(0, at-1)); !d.noisy && condition.Failing != condition.Passing {
		// Most branches test for zero, so a value that is zero in one of the runs ranks higher.
		order := at - lastWrite(c.values(d.Variable, c.failing), at)
		if condition.Failing != 0 && condition.Passing != 0 {
			order += c.length
		}
		return ranked{condition, conditions, order}, true
	}
	switch {
	case i >= 0:
		return ranked{c.suspect(d, d.episodes[i].evidence, d.episodes[i].start), later, d.episodes[i].start}, true
	case len(d.episodes) > 0:
		return ranked{c.suspect(d, d.episodes[0].evidence, d.episodes[0].start), brief, d.episodes[0].start}, true
	}
	return ranked{}, false
}

// writtenAlike lists the variables that the failing run writes in the first frames from the moment on, and seldom
// otherwise. A statement that sets a constant where it should follow the state differs in nothing from the neighbour's.
func (c *comparison) writtenAlike(listed []ranked, at int) []ranked {
	const frames, mostWrites = 4, 4
	seen := map[*memory.Variable]bool{}
	for _, r := range listed {
		seen[r.Variable] = true
	}
	writes, firstWrites := map[int]int{}, []ranked(nil)
	for t := 1; t < c.length; t++ {
		families := map[int]bool{}
		for _, offset := range c.layout.Updated(c.failing, c.frameOf(c.failing, t)) {
			v := c.layout.At(offset)
			families[v.Family] = true
			if t >= at && t < at+frames && !seen[v] && !c.unstable[c.layout.Owner(offset)] {
				seen[v] = true
				firstWrites = append(firstWrites, ranked{c.suspect(divergence{Variable: v}, SameValue, t), alike, t})
			}
		}
		for family := range families {
			writes[family]++
		}
	}
	return slices.DeleteFunc(firstWrites, func(r ranked) bool { return writes[r.Family] > mostWrites || r.Failing != r.Passing })
}

func (c *comparison) suspect(d divergence, evidence Evidence, t int) Suspect {
	value := func(run *capture.Run, t int) uint64 { return d.Bits(c.layout.Frame(run, c.frameOf(run, max(t, 0)))) }
	s := Suspect{d.Variable, evidence, c.frameOf(c.failing, t), value(c.failing, t), value(c.neighbour, t)}
	// The neighbour's write that matches a wrong one may be a little later.
	if wrote := evidence == NewValue || evidence == OtherValue; wrote && s.Passing == value(c.failing, t-1) {
		for next := t + 1; next < min(t+1+c.shift.frames, c.length) && s.Passing == value(c.neighbour, t); next++ {
			if later := value(c.neighbour, next); later != s.Failing {
				s.Passing = later
			}
		}
	}
	return s
}
