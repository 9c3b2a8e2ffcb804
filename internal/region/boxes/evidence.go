package boxes

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"edrbench/internal/trial"
)

// Evidence is a bounded choice of the tests so far, so that a fit takes no longer as they grow.
type Evidence struct {
	axes             Axes
	capacity, budget int
	tests            []Test
	added            uint64
	// Each fit starts from rules, which are renewed when added reaches checkpoint and whenever tests are dropped.
	rules      []*Rule
	checkpoint uint64
}

// NewEvidence keeps up to capacity tests, and spends about budget steps of a few nanoseconds on a fit.
func NewEvidence(axes Axes, capacity, budget int) *Evidence {
	const firstCheckpoint = 128
	return &Evidence{axes: axes, capacity: capacity, budget: budget, checkpoint: firstCheckpoint}
}

// Add takes a test of a new point.
func (e *Evidence) Add(test Test) {
	if len(e.tests) >= e.capacity {
		e.thin()
	} else if e.added == e.checkpoint {
		e.rules, e.checkpoint = e.Fit().Rules, e.checkpoint*3/2
	}
	e.tests, e.added = append(e.tests, test), e.added+1
}

// Forget drops the test of a point.
func (e *Evidence) Forget(at trial.Vector) {
	e.tests = slices.DeleteFunc(e.tests, func(test Test) bool { return test.At == at })
}

// Fit returns the rules for the tests that are kept. The model is valid until they change.
func (e *Evidence) Fit() *Model { return fit(e.axes, e.tests, e.rules, e.budget) }

// Describe fits any number of tests. The rules come from a choice of them, and their edges from all.
func Describe(axes Axes, tests []Test) (found []*Rule, loose []int) {
	const capacity, thinningBudget, budget = 4000, 20_000_000, 300_000_000
	e := NewEvidence(axes, capacity, thinningBudget)
	for _, test := range tests {
		e.Add(test)
	}
	m := fit(axes, e.tests, e.rules, budget)
	if len(e.tests) < len(tests) {
		m.measure(tests)
	}
	return m.Rules, m.Loose
}

// thin drops half of the tests. It keeps those nearest to the rules' edges, the latest tests and loose failures, and
// a sample of the rest.
func (e *Evidence) thin() {
	m, keep := e.Fit(), make([]bool, len(e.tests))
	e.rules = m.Rules
	room := e.capacity / 2
	take := func(tests []int) {
		for _, i := range tests {
			if !keep[i] && room > 0 {
				keep[i], room = true, room-1
			}
		}
	}
	loose := m.Loose[max(0, len(m.Loose)-e.capacity/10):]
	for _, i := range loose {
		e.tests[i].followedUp = m.followedUp(i)
	}
	take(loose)
	for i := len(keep) - e.capacity/20; i < len(keep); i++ {
		take([]int{i})
	}
	var witnesses [][]int
	for _, r := range m.Rules {
		witnesses = append(witnesses, m.witnesses(r)...)
	}
	const each = 8
	for rank := range each {
		for _, list := range witnesses {
			take(list[min(rank, len(list)):min(rank+1, len(list))])
		}
	}
	take(rand.New(rand.NewPCG(e.added, 0)).Perm(len(keep)))
	kept := make([]Test, 0, e.capacity)
	for i, test := range e.tests {
		if keep[i] {
			kept = append(kept, test)
		}
	}
	e.tests = kept
}

// witnesses lists, for each side or category of a rule, the members and the passes that are nearest to it.
// The outermost members on the other axes show that those do not matter.
func (m *Model) witnesses(r *Rule) [][]int {
	var lists [][]int
	for k := range r.Box {
		c := &r.Box[k]
		places := 2
		if c.Nominal {
			places = int(c.Span()) + 1
		}
		near := make([][]int, 2*places)
		note := func(i, outside int) {
			place := c.side(&m.tests[i].At)
			if c.Nominal {
				place = int(c.Of(&m.tests[i].At) - c.Min)
			}
			near[2*place+outside] = append(near[2*place+outside], i)
		}
		for _, i := range r.Members {
			note(i, 0)
		}
		for i := range m.tests {
			if !m.tests[i].Failed && r.Box.onlyMiss(&m.tests[i].At) == k {
				note(i, 1)
			}
		}
		for _, list := range near {
			slices.SortStableFunc(list, func(a, b int) int {
				return cmp.Compare(math.Abs(c.Depth(&m.tests[a].At)), math.Abs(c.Depth(&m.tests[b].At)))
			})
		}
		lists = append(lists, near...)
	}
	for _, axis := range m.axes.Plain() {
		order := func(a, b int) int { return cmp.Compare(axis.Of(&m.tests[a].At), axis.Of(&m.tests[b].At)) }
		lists = append(lists, []int{slices.MinFunc(r.Members, order)}, []int{slices.MaxFunc(r.Members, order)})
	}
	return lists
}

// Tests returns the tests that members and loose failures refer to.
func (m *Model) Tests() []Test { return m.tests }
