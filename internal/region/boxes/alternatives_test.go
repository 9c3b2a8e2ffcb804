package boxes

import (
	"testing"

	"edrbench/internal/trial"
)

// grid tests every 100 ms where tested holds. It returns the tests and the places of the failures among them.
func grid(tested, fails func(start, end float64) bool) (tests []Test, members []int) {
	for start := -5000.0; start < 0; start += 100 {
		for end := start + 100; end <= 0; end += 100 {
			if !tested(start, end) {
				continue
			}
			if fails(start, end) {
				members = append(members, len(tests))
			}
			tests = append(tests, Test{At: trial.Vector{start, end}, Failed: fails(start, end)})
		}
	}
	return tests, members
}

func TestABandIsConfirmedOnlyAsFarAsItWasTested(t *testing.T) {
	axes := NewAxes(trial.Domain{Space: trial.DefaultSpace()})
	for _, earliest := range []float64{-5000, -2500} {
		tests, members := grid(
			func(start, _ float64) bool { return start >= earliest },
			func(_, end float64) bool { return end >= -600 && end <= -400 },
		)
		band := Box{Hull(&axes[1], tests, members)}
		others := NewAlternatives(axes, tests, members, band, 0)
		rule, firm := others.Confirm(band)
		if whole := rule.Holds(&trial.Vector{-4000, -500}); !firm || whole != (earliest == -5000) {
			t.Errorf("tested from %g: the rule %+v is firm: %v", earliest, rule, firm)
		}
		if reach := others.Reach(&axes[0]); reach.Lo != axes[0].Min {
			t.Errorf("tested from %g: t_start reaches only %g", earliest, reach.Lo)
		}
		if reach := others.Reach(&axes[1]); reach.Lo != -699.5 || reach.Hi != -300.5 {
			t.Errorf("tested from %g: t_end reaches from %g to %g, and not to the nearest passes", earliest, reach.Lo, reach.Hi)
		}
	}
}

func TestBoundsOnTwoAxesLimitTheOthers(t *testing.T) {
	axes := NewAxes(trial.Domain{Space: trial.DefaultSpace()})
	box := Box{{Axis: &axes[0], Lo: -2300, Hi: -2000}, unbounded(&axes[1]), {Axis: &axes[2], Lo: 100, Hi: 600}, unbounded(&axes[3])}
	want := [][2]float64{{-2300, -2000}, {-2200, -1400}, {100, 600}, {-4500, -3400}}
	for i, c := range extent(box) {
		if got := [2]float64{c.Lo, c.Hi}; got != want[i] {
			t.Errorf("%s is %v, want %v", c.Name, got, want[i])
		}
	}
}
