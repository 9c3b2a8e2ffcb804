package report

import (
	"cmp"
	"fmt"
	"slices"

	"edrbench/internal/finding"
	"edrbench/internal/localize"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Finding returns one finding of a stored campaign, by the number that explain gives it. Its example is the failure
// that lies deepest inside, even if that has kept no trace.
func Finding(from *store.Store, c store.Campaign, id int) (finding.Finding, error) {
	if c.Conformance != nil {
		return finding.Finding{}, fmt.Errorf("campaign %d is a conformance check, which has clauses and no findings", c.ID)
	}
	archive, archiveErr := from.Verdicts(c.ID)
	rigs, rigsErr := fleetOf(from, c)
	if err := cmp.Or(archiveErr, rigsErr); err != nil {
		return finding.Finding{}, err
	}
	found := findingsOf(c, archive, rigs, nil).Findings
	if id < 1 || id > len(found) {
		return finding.Finding{}, fmt.Errorf("there is no finding %d: campaign %d has %d", id, c.ID, len(found))
	}
	return found[id-1], nil
}

// findingsOf lists the groups of failed tests, the defects that show with the crash alone, and the failures that never came back.
func findingsOf(c store.Campaign, archive []store.Outcome, rigs fleet, traced tracedFailures) finding.Report {
	if c.Conformance != nil {
		return finding.Report{Findings: []finding.Finding{}}
	}
	found := failedTests(c, archive, rigs, traced)
	at := slices.IndexFunc(found.Findings, func(f finding.Finding) bool { return f.Unreproduced })
	if at < 0 {
		at = len(found.Findings)
	}
	for i, defect := range c.Defects() {
		found.Findings = slices.Insert(found.Findings, at+i, finding.Finding{
			Reason: defect.Reason, Shape: finding.ShapeCrashAlone, Outline: [][2]int{},
			Bounds: map[string][2]float64{}, Uncertainty: map[string][2]float64{},
			Rule:   "fails with the crash alone: " + defect.Detail,
			Replay: replayInCampaign(c, "--control", ""),
		})
	}
	for i := range found.Findings {
		found.Findings[i].ID = i + 1
	}
	rigs.mark(c, found.Findings)
	return found
}

// failedTests gives each finding its rule, and the command that replays it with the campaign's settings.
func failedTests(c store.Campaign, archive []store.Outcome, rigs fleet, traced tracedFailures) finding.Report {
	if c.Search.Episode.Steps > 0 {
		return likeliestFailures(c, archive, rigs)
	}
	reruns := map[trial.Point]finding.Reproduction{}
	for _, outcome := range archive {
		if outcome.Reruns > 0 {
			reruns[outcome.Point] = finding.Reproduction{Runs: outcome.Reruns, Failures: outcome.Reproduced}
		}
	}
	found := rigs.verdicts.Find(c.Search.Domain(), store.Plain(archive), reruns)
	for i := range found.Findings {
		f := &found.Findings[i]
		f.Example = traced.example(c.Search.Domain(), *f)
		point := fmt.Sprintf("--t-start %d --t-end %d", f.Example.Start, f.Example.End)
		for _, assignment := range f.Example.Params.Assignments() {
			point += " --set " + assignment
		}
		f.Rule, f.Replay = Rule(*f), replayInCampaign(rigs.at(c, f.Example), point, rigs.failures[f.Example].Rig)
	}
	return found
}

// likeliestFailures makes a finding of each of the top k failing episodes. Episodes do not form regions.
func likeliestFailures(c store.Campaign, archive []store.Outcome, rigs fleet) finding.Report {
	failures, likelihood := []store.Outcome{}, map[int64]float64{}
	for _, outcome := range archive {
		if outcome.Failed() && outcome.Trial != 0 {
			failures, likelihood[outcome.Trial] = append(failures, outcome), logLikelihood(c.Search.Episode, outcome)
		}
	}
	slices.SortStableFunc(failures, func(a, b store.Outcome) int { return cmp.Compare(likelihood[b.Trial], likelihood[a.Trial]) })
	found := finding.Report{Findings: []finding.Finding{}, Coverage: finding.Coverage{Trials: len(archive)}}
	for i, failure := range failures[:min(len(failures), c.Search.AST.TopK)] {
		found.Findings = append(found.Findings, finding.Finding{
			ID: i + 1, Reason: failure.Reason, Shape: finding.ShapePoint, Failures: 1, Example: failure.Point, Members: []trial.Point{failure.Point}, Outline: [][2]int{},
			Rule:         fmt.Sprintf("fails in the drive of trial %d, whose log-likelihood is %.2f", failure.Trial, likelihood[failure.Trial]),
			Reproduction: finding.Reproduction{Runs: failure.Reruns, Failures: failure.Reproduced},
			Replay:       replayTrial(rigs.at(c, failure.Point), store.Trial{ID: failure.Trial, Rig: rigs.failures[failure.Point].Rig}),
		})
	}
	return found
}

// addOffMap adds a finding for each reason of the failures in a log that are no point of the search space,
// such as a crash without a trivial event. No region can hold them, and they must not go unreported.
func (s *Summary) addOffMap(failures []store.Trial) {
	added := 0
	for _, t := range failures {
		if s.Mode != store.ModeLog || !t.Kind.Proposed() || s.Search.Check(t.Point) == nil {
			continue
		}
		f := finding.Finding{
			Reason: t.Reason, Shape: finding.ShapeCrashAlone, Rule: "fails with the crash alone: " + t.Detail, Replay: replayTrial(s.Campaign, t),
			Outline: [][2]int{}, Bounds: map[string][2]float64{}, Uncertainty: map[string][2]float64{},
		}
		if t.Point != (trial.Point{}) {
			f.Shape, f.Example, f.Rule = finding.ShapeScattered, t.Point, "fails at points outside the search space, the first at "+t.Point.String()
		}
		i := slices.IndexFunc(s.Findings[:added], func(other finding.Finding) bool { return other.Reason == f.Reason && other.Shape == f.Shape })
		if i < 0 {
			i, added = added, added+1
			s.Findings, s.ExampleTrials = slices.Insert(s.Findings, i, f), slices.Insert(s.ExampleTrials, i, t.ID)
		}
		s.Findings[i].Failures++
	}
	for i := range s.Findings {
		s.Findings[i].ID = i + 1
	}
}

// Localized gives the stored results of fault localisation by the ID of their finding. Findings merge and
// get other numbers as a campaign goes on, so a result belongs to the one that holds its failing tuple.
// With an error it still returns the results that can be read.
func (s Summary) Localized(from *store.Store) (map[int]*localize.Result, error) {
	results, err := localize.Results(from.Dir(), s.ID)
	byFinding, ranges := map[int]*localize.Result{}, s.Search.Ranges()
	for _, result := range results {
		holders := slices.DeleteFunc(slices.Clone(s.Findings), func(f finding.Finding) bool { return !f.Encloses(ranges, *result.Failing) })
		if i := slices.IndexFunc(holders, func(f finding.Finding) bool { return f.Example == *result.Failing }); i >= 0 {
			holders = holders[i : i+1]
		} else if len(holders) > 1 {
			holders = slices.DeleteFunc(holders, func(f finding.Finding) bool { return f.ID != result.Origin.Finding })
		}
		if len(holders) == 1 {
			byFinding[holders[0].ID] = &result
		}
	}
	return byFinding, err
}
