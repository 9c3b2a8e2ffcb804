package campaign

import (
	"slices"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// crossChecks knows which failures another rig still has to rerun. It follows from the stored trials alone.
type crossChecks struct {
	terms trial.Assignment
	open  []crossCheck
	// shared lists the failures that another rig had too. unshared has one for each rig and reason that others passed.
	shared, unshared []store.Trial
	// latest is the last failure. Its own rig's reruns come right after it.
	latest store.Trial
}

// crossCheck is the reruns of one failure on other rigs. It ends with a failure, or with as many passes as there are reruns.
type crossCheck struct {
	failure       store.Trial
	tries, passes int
	lastRig       string
}

// note takes in a stored trial. A failure is checked if its own rig took it for new, or if the rig is suspect.
func (c *crossChecks) note(t store.Trial) {
	switch {
	case t.Kind.Proposed() && t.Verdict == trial.Fail:
		if c.latest = t; t.Reason == trial.ReasonHang || c.suspect(t) {
			c.add(t)
		}
	case t.Kind != store.KindRerun:
	case t.RerunOf == c.latest.ID && t.Rig == c.latest.Rig:
		c.add(c.latest)
	default:
		c.noteRerun(t)
	}
}

// suspect reports whether other rigs have passed where this one failed in the same way.
func (c *crossChecks) suspect(t store.Trial) bool {
	return slices.ContainsFunc(c.unshared, func(other store.Trial) bool { return other.Rig == t.Rig && other.Reason == t.Reason })
}

func (c *crossChecks) add(failure store.Trial) {
	alike := func(other store.Trial) bool {
		return other.Reason == failure.Reason && c.terms.Ranges.Near(other.Point, failure.Point)
	}
	underWay := slices.ContainsFunc(c.open, func(check crossCheck) bool { return alike(check.failure) })
	if c.terms.Reruns > 0 && !underWay && !slices.ContainsFunc(c.shared, alike) {
		c.open = append(c.open, crossCheck{failure: failure})
	}
}

func (c *crossChecks) noteRerun(rerun store.Trial) {
	i := slices.IndexFunc(c.open, func(check crossCheck) bool { return check.failure.ID == rerun.RerunOf })
	if i < 0 || c.open[i].failure.Rig == rerun.Rig {
		return
	}
	check := &c.open[i]
	check.tries, check.lastRig = check.tries+1, rerun.Rig
	if rerun.Verdict == trial.Pass {
		check.passes++
	}
	switch {
	case rerun.Repeats(check.failure):
		c.shared = append(c.shared, check.failure)
	case check.passes < c.terms.Reruns && check.tries < c.terms.Reruns+c.terms.Retries:
		return
	case check.passes > 0 && !c.suspect(check.failure):
		c.unshared = append(c.unshared, check.failure)
	}
	c.open = slices.Delete(c.open, i, i+1)
}
