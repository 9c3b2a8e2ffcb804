package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"edrbench/internal/edr"
	"edrbench/internal/finding"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// fleet is what the named rigs of a campaign found. It is empty for a campaign on one rig.
type fleet struct {
	rigs     store.Rigs
	verdicts finding.Rigs
	// failures has the trial that gave each failing point its verdict.
	failures map[trial.Point]store.Trial
}

func fleetOf(from *store.Store, c store.Campaign) (fleet, error) {
	rigs, rigsErr := from.Rigs(c.ID)
	played, playedErr := from.RigTrials(c.ID)
	f := fleet{rigs: rigs, verdicts: finding.Rigs{}, failures: map[trial.Point]store.Trial{}}
	for _, t := range played {
		failure, known := f.failures[t.Point]
		if failed := t.Repeats(failure); failed || t.Verdict == trial.Pass {
			f.verdicts.Add(t.Point, t.Rig, failed)
		}
		if t.Verdict == trial.Fail && !known {
			f.failures[t.Point] = t
		}
		if t.Reason == trial.ReasonHang {
			// The attempts before this one hung too.
			f.verdicts.Add(t.Point, t.Rig, true)
			f.verdicts.Add(t.Point, t.Rig, true)
		}
	}
	return f, errors.Join(rigsErr, playedErr)
}

// at returns the campaign with the bench on which a point failed.
func (f fleet) at(c store.Campaign, failure trial.Point) store.Campaign {
	return f.rigs.At(c, f.failures[failure])
}

// mark completes the findings with their rigs, and puts a single rig into the rule, where no reader can miss it.
func (f fleet) mark(c store.Campaign, findings []finding.Finding) {
	defects := c.Defects()
	for i := range findings {
		found := &findings[i]
		switch {
		case found.Shape == finding.ShapeCrashAlone:
			f.markDefect(c, found, defects[0])
			defects = defects[1:]
		case c.Search.Episode.Steps > 0:
			found.Rigs, found.OnlyOn = f.verdicts.At(found.Example)
		}
		if found.OnlyOn != "" {
			found.Rule = fmt.Sprintf("only on rig %s: %s", found.OnlyOn, found.Rule)
		}
	}
}

// markDefect compares the rigs' models. A rig whose model lacks the defect has passed that check in its control trials.
func (f fleet) markDefect(c store.Campaign, found *finding.Finding, defect edr.Defect) {
	verdicts := finding.Rigs{}
	var failing []store.Rig
	for _, rig := range f.rigs {
		failed := rig.Model != nil && slices.ContainsFunc(rig.Model.Defects, func(d edr.Defect) bool { return d.Check == defect.Check })
		if verdicts.Add(trial.Point{}, rig.Name, failed); failed {
			failing = append(failing, rig)
		}
	}
	if len(failing) == 0 {
		return
	}
	found.Rigs, _ = verdicts.At(trial.Point{})
	first := failing[0]
	if len(found.Rigs) > 1 && failing[len(failing)-1].Name == first.Name {
		found.OnlyOn = first.Name
	}
	c.Bench = first.Bench
	found.Replay = replayInCampaign(c, "--control", first.Name)
}

// markClauses says on which rigs the tests of each failing clause fail.
func (f fleet) markClauses(matrix *Matrix, archive []store.Outcome) {
	for i := range matrix.Clauses {
		row := &matrix.Clauses[i]
		var points []trial.Point
		for _, outcome := range archive {
			if row.Result == trial.Fail && outcome.Failed() && slices.Contains(row.Trials, outcome.Trial) {
				points = append(points, outcome.Point)
			}
		}
		if rigs, onlyOn := f.verdicts.At(points...); len(rigs) > 0 {
			row.Detail += "; its test " + rigsText(rigs, onlyOn)
		}
	}
}

// rigFacts is empty for a finding outside a fleet.
func rigFacts(f finding.Finding) []Fact {
	if len(f.Rigs) == 0 {
		return nil
	}
	return []Fact{{"rigs", rigsText(f.Rigs, f.OnlyOn)}}
}

func rigsText(rigs []finding.RigVerdicts, onlyOn string) string {
	var failing, passing []string
	for _, rig := range rigs {
		if rig.Failures > 0 {
			failing = append(failing, fmt.Sprintf("%s (%d of %d)", rig.Rig, rig.Failures, rig.Failures+rig.Passes))
		} else {
			passing = append(passing, fmt.Sprintf("%s (%d of %d)", rig.Rig, rig.Passes, rig.Passes))
		}
	}
	text := "fails on " + strings.Join(failing, ", ")
	if len(passing) > 0 {
		text += "; passes on " + strings.Join(passing, ", ")
	} else if len(failing) == 1 {
		text += "; not tried on another rig"
	}
	if onlyOn != "" {
		text += "; so the fault is that rig's or its ECU's, and swapping the ECUs tells which"
	}
	return text
}

// RigFacts names the bench of each rig of a fleet.
func (o Overview) RigFacts() (facts []Fact) {
	for _, rig := range o.Rigs {
		facts = append(facts, Fact{"Rig " + rig.Name, BenchText(rig.Bench)})
	}
	return slices.Compact(facts)
}
