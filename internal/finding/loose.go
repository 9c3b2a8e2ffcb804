package finding

import (
	"slices"

	"edrbench/internal/trial"
)

// looseGroup is failures that are in no region, and have one reason.
type looseGroup struct {
	reason       trial.Reason
	unreproduced bool
	members      []int
}

// groupLoose sorts failures by their reason, and by whether they never came back.
func (v *verdicts) groupLoose(failures []int) (groups []looseGroup) {
	for _, failure := range failures {
		own := looseGroup{reason: v.tests[failure].Reason, unreproduced: v.neverCameBack(failure)}
		i := slices.IndexFunc(groups, func(g looseGroup) bool { return g.reason == own.reason && g.unreproduced == own.unreproduced })
		if i < 0 {
			i, groups = len(groups), append(groups, own)
		}
		groups[i].members = append(groups[i].members, failure)
	}
	return groups
}

// neverCameBack reports whether a failure was tried again, and passed each time. Without reruns, the tests right beside
// it stand in for them.
func (v *verdicts) neverCameBack(failure int) bool {
	const besideMs = 2
	if rerun := v.reruns[failure]; rerun.Runs > 0 {
		return rerun.Failures == 0
	}
	tried := false
	for step := -besideMs; step <= besideMs; step++ {
		for _, by := range [...]trial.Point{{Start: step}, {End: step}} {
			beside := v.domain.At(v.tests[failure].At)
			beside.Start, beside.End = beside.Start+by.Start, beside.End+by.End
			state := v.archive.State(beside)
			if step != 0 && state == trial.Failed {
				return false
			}
			tried = tried || state == trial.Passed
		}
	}
	return tried
}
