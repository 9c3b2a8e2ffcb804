package finding

import (
	"math"
	"math/bits"

	"edrbench/internal/region/boxes"
)

// Bound states what is known of one axis: the rule's condition on it, where tests failed, and how far
// the region may reach.
func (f *Finding) Bound(rule, failed, reach boxes.Condition) {
	if f.Bounds == nil {
		f.Bounds = map[string][2]float64{}
	}
	if f.Failed == nil {
		f.Failed, f.Uncertainty = map[string][2]float64{}, map[string][2]float64{}
	}
	name := rule.Name
	if rule.Nominal {
		if f.Categories == nil {
			f.Categories = map[string][]int{}
		}
		failing := failed.Categories()
		f.Categories[name], f.Bounds[name] = failing, whole(failing[0], failing[len(failing)-1])
		f.Failed[name], f.Uncertainty[name] = f.Bounds[name], whole(0, bits.OnesCount64(rule.Barred&^reach.Barred))
		return
	}
	wholeSteps := func(distance float64) float64 {
		const rounding = 1e-6
		return rule.Rounded(math.Floor(max(distance, 0)/rule.Step+rounding) * rule.Step)
	}
	lo, hi := rule.Range()
	least, most := reach.Range()
	f.Bounds[name], f.Failed[name] = [2]float64{lo, hi}, [2]float64{failed.Lo, failed.Hi}
	f.Uncertainty[name] = [2]float64{wholeSteps(lo - least), wholeSteps(most - hi)}
}

// whole is a pair of whole numbers, as a finding holds it.
func whole(lo, hi int) [2]float64 { return [2]float64{float64(lo), float64(hi)} }
