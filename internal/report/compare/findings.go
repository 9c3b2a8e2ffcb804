package compare

import (
	"slices"

	"edrbench/internal/finding"
	"edrbench/internal/trial"
)

// findingChanges has a change for each group of findings that share failing points, and one for each other finding.
func (p pair) findingChanges() (changes []Change) {
	before, after := defectsOf(p.before), defectsOf(p.after)
	links := map[*defect][]*defect{}
	for _, sides := range [][2][]*defect{{before, after}, {after, before}} {
		for _, d := range sides[0] {
			for _, partner := range p.partners(d, sides[0], sides[1]) {
				links[d], links[partner] = append(links[d], partner), append(links[partner], d)
			}
		}
	}
	all, grouped := slices.Concat(before, after), map[*defect]bool{}
	for _, d := range all {
		if grouped[d] {
			continue
		}
		group := []*defect{d}
		for i := 0; i < len(group); i++ {
			grouped[group[i]] = true
			for _, next := range links[group[i]] {
				if !slices.Contains(group, next) {
					group = append(group, next)
				}
			}
		}
		if len(group) == 1 {
			absent, why := p.showsAbsent(d)
			change := p.oneSided(d.run, string(d.Reason), d.sightings, absent, why)
			if !d.run.isStressTest() {
				change.failures = d.Members
			}
			changes = append(changes, change)
			continue
		}
		among := func(side []*defect) []*defect {
			return slices.DeleteFunc(slices.Clone(side), func(d *defect) bool { return !slices.Contains(group, d) })
		}
		changes = append(changes, p.lasting(among(before), among(after)))
	}
	return changes
}

// partners lists the other campaign's defects that are the same as d. own has the defects of d's campaign.
func (p pair) partners(d *defect, own, others []*defect) (partners []*defect) {
	others = slices.DeleteFunc(slices.Clone(others), func(other *defect) bool { return !alike(d, other) })
	switch {
	case d.Shape == finding.ShapeCrashAlone:
		return others
	case !sameAxes(p.before.Campaign, p.after.Campaign):
		return nil
	case d.run.isStressTest():
		// Two searches hardly ever play the same drive.
		return others
	}
	// Where regions cross, a failure could be either's. It speaks only for the one that has most in common with d.
	shared := map[*defect]int{}
	for _, other := range others {
		shared[other] = len(slices.DeleteFunc(slices.Clone(d.Members), func(at trial.Point) bool { return !other.mayReach(at) }))
	}
	others = slices.DeleteFunc(others, func(other *defect) bool { return shared[other] == 0 })
	slices.SortStableFunc(others, func(a, b *defect) int { return shared[b] - shared[a] })
	for _, member := range d.Members {
		i := slices.IndexFunc(others, func(other *defect) bool { return other.mayReach(member) })
		if i < 0 || slices.Contains(partners, others[i]) {
			continue
		}
		crossed := slices.ContainsFunc(own, func(sibling *defect) bool { return sibling != d && alike(d, sibling) && sibling.holds(member) })
		if !crossed || 2*shared[others[i]] > len(d.Members) {
			partners = append(partners, others[i])
		}
	}
	return partners
}

// alike reports whether two defects fail in the same way. A person who enters a failure gives no reason.
func alike(a, b *defect) bool {
	if a.Shape == finding.ShapeCrashAlone || b.Shape == finding.ShapeCrashAlone {
		return a.Shape == b.Shape && a.check == b.check && a.Reason == b.Reason
	}
	return a.Reason == b.Reason || a.Reason == trial.ReasonReported || b.Reason == trial.ReasonReported
}

// lasting is a defect that both campaigns have.
func (p pair) lasting(before, after []*defect) Change {
	change := Change{Status: StillFailing, Subject: string(after[0].Reason), Detail: "it fails in both campaigns"}
	for _, d := range before {
		change.Before = append(change.Before, d.sightings...)
	}
	for _, d := range after {
		change.After = append(change.After, d.sightings...)
	}
	if len(p.decisive) > 0 || before[0].hull == nil && after[0].hull == nil && len(before)+len(after) == 2 {
		return change
	}
	if change.Edges = p.movedEdges(before, after); len(change.Edges) > 0 {
		change.Status = Moved
	} else {
		change.Detail += ", and no edge is shown to have moved"
	}
	return change
}
