package finding

import (
	"cmp"
	"math"
	"slices"

	"edrbench/internal/trial"
)

// byChance is the highest probability with which the other rigs may have passed by luck, if a finding is to be one rig's.
const byChance = 0.1

// RigVerdicts counts the trials of one rig, reruns included.
type RigVerdicts struct {
	Rig      string `json:"rig"`
	Failures int    `json:"failures"`
	Passes   int    `json:"passes"`
}

// Rigs has what each rig of a fleet found at a point. The first is the rig that gave the point its verdict.
type Rigs map[trial.Point][]RigVerdicts

// Add counts a trial. Trials must be added in the order in which they were stored.
func (r Rigs) Add(point trial.Point, rig string, failed bool) {
	one := RigVerdicts{Rig: rig, Passes: 1}
	if failed {
		one = RigVerdicts{Rig: rig, Failures: 1}
	}
	r[point] = added(r[point], one)
}

func added(sums []RigVerdicts, more RigVerdicts) []RigVerdicts {
	i := slices.IndexFunc(sums, func(sum RigVerdicts) bool { return sum.Rig == more.Rig })
	if i < 0 {
		return append(sums, more)
	}
	sums[i].Failures += more.Failures
	sums[i].Passes += more.Passes
	return sums
}

// At sums the verdicts at points that failed, by the rigs' names. It also names the rig that alone has these failures, if
// the others passed there too often for a failure that comes back as reliably as these do.
func (r Rigs) At(failures ...trial.Point) (sums []RigVerdicts, onlyOn string) {
	for _, point := range failures {
		for _, verdicts := range r[point] {
			sums = added(sums, verdicts)
		}
	}
	slices.SortFunc(sums, func(a, b RigVerdicts) int { return cmp.Compare(a.Rig, b.Rig) })
	var failing []RigVerdicts
	passesElsewhere := 0
	for _, sum := range sums {
		if sum.Failures > 0 {
			failing = append(failing, sum)
		} else {
			passesElsewhere += sum.Passes
		}
	}
	if len(failing) != 1 {
		return sums, ""
	}
	// Laplace's rule on the rig's own reruns. The first failure at each point says nothing: it is why the point is here.
	own := failing[0]
	passRate := float64(own.Passes+1) / float64(max(0, own.Failures-len(failures))+own.Passes+2)
	if math.Pow(passRate, float64(passesElsewhere)) > byChance {
		return sums, ""
	}
	return sums, own.Rig
}

// Find is like the function of that name, and says on which rigs each finding shows. A finding of one rig alone comes
// first. It is fitted to that rig's verdicts, since the others' passes would make it look scattered.
func (r Rigs) Find(domain trial.Domain, outcomes []trial.Outcome, reruns map[trial.Point]Reproduction) Report {
	report := Find(domain, outcomes, reruns)
	if len(r) == 0 {
		return report
	}
	failures := slices.DeleteFunc(slices.Clone(outcomes), func(o trial.Outcome) bool { return !o.Failed() })
	var ofOneRig []Finding
	taken := map[trial.Point]bool{}
	for _, rig := range r.suspects(domain, failures) {
		own := slices.DeleteFunc(slices.Clone(outcomes), func(o trial.Outcome) bool { return r.first(o.Point) != rig })
		for _, f := range Find(domain, own, reruns).Findings {
			if f.Rigs, f.OnlyOn = r.compare(domain, failures, f.Reason, f.Members); f.OnlyOn != "" {
				ofOneRig = append(ofOneRig, f)
				for _, point := range f.Members {
					taken[point] = true
				}
			}
		}
	}
	if len(taken) > 0 {
		report.Findings = Find(domain, slices.DeleteFunc(slices.Clone(outcomes), func(o trial.Outcome) bool { return taken[o.Point] }), reruns).Findings
	}
	for i := range report.Findings {
		f := &report.Findings[i]
		f.Rigs, f.OnlyOn = r.compare(domain, failures, f.Reason, f.Members)
	}
	report.Findings = slices.Insert(report.Findings, 0, ofOneRig...)
	for i := range report.Findings {
		report.Findings[i].ID = i + 1
	}
	return report
}

func (r Rigs) first(point trial.Point) string {
	if len(r[point]) == 0 {
		return ""
	}
	return r[point][0].Rig
}

// suspects lists the rigs that have a failure to themselves.
func (r Rigs) suspects(domain trial.Domain, failures []trial.Outcome) (rigs []string) {
	for _, failure := range failures {
		if _, rig := r.compare(domain, failures, failure.Reason, []trial.Point{failure.Point}); rig != "" && !slices.Contains(rigs, rig) {
			rigs = append(rigs, rig)
		}
	}
	return rigs
}

// compare is At, but names no rig if others fail in the same way near most of the points. The ECU is then flaky on all.
func (r Rigs) compare(domain trial.Domain, failures []trial.Outcome, reason trial.Reason, points []trial.Point) ([]RigVerdicts, string) {
	sums, rig := r.At(points...)
	if rig == "" {
		return sums, ""
	}
	shared := 0
	for _, point := range points {
		if slices.ContainsFunc(failures, func(o trial.Outcome) bool {
			return o.Reason == reason && domain.Near(o.Point, point) &&
				slices.ContainsFunc(r[o.Point], func(v RigVerdicts) bool { return v.Rig != rig && v.Failures > 0 })
		}) {
			shared++
		}
	}
	if 2*shared >= len(points) {
		return sums, ""
	}
	return sums, rig
}
