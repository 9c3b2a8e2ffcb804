package boxes

import (
	"math"
	"slices"

	"edrbench/internal/trial"
)

// MostBeside is how far, in milliseconds, a test may lie from a failure and still count as a repeat of it.
const MostBeside = 8

// Leads returns a rule without conditions for each of the latest loose failures that are worth following up. It also
// returns those that have not come back yet, and may be strays.
func (m *Model) Leads(most int) (leads []*Rule, unconfirmed []trial.Vector) {
	const looked = 64
	for _, i := range slices.Backward(m.Loose[max(0, len(m.Loose)-looked):]) {
		if len(leads)+len(unconfirmed) == most || m.followedUp(i) {
			continue
		}
		if repeats := m.repeats(i); repeats.Reproduced == 0 {
			unconfirmed = append(unconfirmed, m.tests[i].At)
		} else {
			leads = append(leads, &Rule{Reason: m.tests[i].Reason, Members: []int{i}, Passes: repeats.Reruns - repeats.Reproduced})
		}
	}
	return leads, unconfirmed
}

// repeats counts the reruns of a failure, and the tests that differ from it only a little in their times.
func (m *Model) repeats(failure int) trial.Reproduction {
	at, counts := &m.tests[failure].At, m.tests[failure].Reruns
	for i := range m.tests {
		other := &m.tests[i].At
		if i == failure || max(math.Abs(other[0]-at[0]), math.Abs(other[1]-at[1])) > MostBeside || !slices.Equal(other[2:], at[2:]) {
			continue
		}
		counts.Reruns++
		if m.tests[i].Failed {
			counts.Reproduced++
		}
	}
	return counts
}

// flakiness is the expected chance that a test inside a new region passes, going by the known ones.
func (m *Model) flakiness() float64 {
	passes, tests := 1.0, 2.5
	for _, r := range m.Rules {
		passes, tests = passes+float64(r.Passes), tests+float64(r.Passes+len(r.Members))
	}
	return passes / tests
}

// followedUp reports whether a failure is a stray, or enough later tests were close to it. Without that limit, a
// region that no box fits would take trials for ever.
func (m *Model) followedUp(failure int) bool {
	const enough, alike, unlikely, mostRepeats = 16, 0.01, 0.07, 5
	if repeats := m.repeats(failure); repeats.Reproduced == 0 &&
		(repeats.Reruns >= mostRepeats || math.Pow(m.flakiness(), float64(repeats.Reruns)) < unlikely) {
		return true
	}
	dimensions, at, probes := m.axes[:m.plain-1], &m.tests[failure].At, 0
	for i := failure + 1; i < len(m.tests) && probes < enough; i++ {
		same := 0
		for a := range dimensions {
			if math.Abs(m.tests[i].At[a]-at[a]) <= alike*dimensions[a].Span() {
				same++
			}
		}
		if 2*same > len(dimensions) {
			probes++
		}
	}
	return probes == enough || m.tests[failure].followedUp
}
