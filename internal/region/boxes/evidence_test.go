package boxes

import (
	"math/rand/v2"
	"slices"
	"testing"

	"edrbench/internal/trial"
)

// A search that has outlined a plain region goes on to the rare corners, so most later tests lie in those.
func TestMoreTestsLeaveAnExactRuleAsItIs(t *testing.T) {
	const a, b, c = 2, 3, 4
	domain := trial.Domain{Space: trial.DefaultSpace()}
	for _, name := range []string{"a", "b", "c"} {
		domain.Parameters = append(domain.Parameters, trial.Parameter{Name: name, Max: 1000, Type: trial.Int})
	}
	for name, corner := range map[string]struct {
		lo, hi [3]int
		fails  func(v trial.Vector) bool
	}{
		"a rare failure just outside": {[3]int{501, 200, 0}, [3]int{525, 600, 1000}, func(v trial.Vector) bool { return v[a] == 520 && v[c] > 990 }},
		"a wedge beside it":           {[3]int{501, 200, 900}, [3]int{600, 600, 1000}, func(v trial.Vector) bool { return v[a] > 505 && v[a] < v[c]-390 && v[b] >= 200 && v[b] <= 600 }},
		"an uneven patch at one side": {[3]int{300, 610, 0}, [3]int{500, 700, 100}, func(v trial.Vector) bool { return v[b] > 610 && v[b] < 700 && v[c] < 100 && int(v[a])%7 < 4 }},
	} {
		generator, axes := rand.New(rand.NewPCG(1, 1)), NewAxes(domain)
		var tests []Test
		add := func(count int, lo, hi [3]int) {
			for range count {
				at := domain.Vector(domain.Random(generator))
				for i := range lo {
					at[a+i] = float64(lo[i] + generator.IntN(hi[i]-lo[i]+1))
				}
				inBox := at[a] >= 300 && at[a] <= 500 && at[b] >= 200 && at[b] <= 600
				tests = append(tests, Test{At: at, Failed: inBox || corner.fails(at), Reason: trial.ReasonDeltaV})
			}
		}
		add(400, [3]int{}, [3]int{1000, 1000, 1000})
		for _, side := range [][2][3]int{{{299, 200}, {300, 600, 900}}, {{500, 200}, {501, 600, 900}}, {{300, 199}, {500, 200, 900}}, {{300, 600}, {500, 601, 900}}} {
			add(12, side[0], side[1])
		}
		for _, more := range []int{0, 600, 4000} {
			add(more, corner.lo, corner.hi)
			rules, _ := Describe(axes, tests)
			if !slices.ContainsFunc(rules, func(r *Rule) bool {
				return r.Passes+r.Blurred == 0 && slices.Equal(r.Box, Box{{Axis: &axes[a], Lo: 300, Hi: 500}, {Axis: &axes[b], Lo: 200, Hi: 600}})
			}) {
				t.Errorf("%s: none of the %d rules for %d tests is the exact one", name, len(rules), len(tests))
			}
		}
	}
}
