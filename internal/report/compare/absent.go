package compare

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"edrbench/internal/finding"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// leastPasses keeps one or two tests in the middle of a region from standing for all of it.
const leastPasses = 3

// showsAbsent says whether the other campaign, which did not find a defect, would have found it. why speaks of that campaign.
func (p pair) showsAbsent(d *defect) (absent bool, why string) {
	other := p.other(d.run)
	if why := p.cannotSee(d); why != "" {
		return false, why
	}
	if d.Shape == finding.ShapeCrashAlone {
		// Every test has the crash.
		passes := len(other.passes(d.OnlyOn)) + other.PlainCrashes()
		return passes > 0, fmt.Sprintf("%s that check", testsThat(passes, "passes", "pass"))
	}
	passes := d.inside(other.passes(d.OnlyOn))
	why = testsThat(len(passes), "in its region passes", "in its region pass")
	if d.OnlyOn != "" {
		why += " on rig " + d.OnlyOn
	}
	why += failingOtherwise(d, other.verdicts)
	outside := slices.DeleteFunc(slices.Clone(d.Members), func(at trial.Point) bool { return other.Search.Check(at) == nil })
	undecided := d.inside(other.undecided)
	switch gap := d.untested(passes); {
	case len(outside) > 0:
		return false, fmt.Sprintf("%s, and the search space leaves out %d of its failures", why, len(outside))
	case len(undecided) > 0:
		return false, fmt.Sprintf("%s, and %d there got no verdict", why, len(undecided))
	case len(passes) == 0:
		return false, why
	case gap != "":
		return false, why + ", but " + gap
	case len(passes) < min(leastPasses, len(d.failed)) || !d.unlikelyToPass(len(passes)):
		return false, why + ", which is too few to rule out chance"
	}
	return true, why
}

// cannotSee says why no pass of the other campaign speaks against a defect, or is empty.
func (p pair) cannotSee(d *defect) string {
	other := p.other(d.run)
	own, theirs := d.run.check(d.Reason), other.check(d.Reason)
	compared := own.Covers
	if d.check != "" {
		compared = []string{d.check}
	}
	lacking := slices.DeleteFunc(slices.Clone(compared), func(name string) bool { return slices.Contains(theirs.Covers, name) })
	waived := slices.ContainsFunc(other.Findings, func(f finding.Finding) bool { return f.Shape == finding.ShapeCrashAlone && f.Reason == d.Reason })
	switch {
	case len(p.decisive) > 0:
		return "the tests differ"
	case d.Reason == trial.ReasonReported && other.Mode != store.ModeManual:
		return "the rig cannot disprove a failure that a person entered"
	case len(other.passes("")) == 0 && other.PlainCrashes() == 0:
		return "no test passes"
	case waived && d.check == "":
		return "that check fails with the crash alone, and so the tests leave it out"
	case theirs.Needs != "" && len(theirs.Covers) == 0:
		return "the check " + own.ID + " is not known to have been made"
	case len(lacking) > 0 && len(theirs.Covers) > 0:
		return "the tests did not check " + english.WordSeries(lacking, "and")
	case d.Reason == trial.ReasonPreCrash && d.check == "" && slices.Contains(p.others, "restbus"):
		return "the restbus sent other pre-crash data"
	}
	return ""
}

// failingOtherwise counts the tests in a defect's region that fail for another reason, which may hide it.
func failingOtherwise(d *defect, verdicts []store.Outcome) string {
	var (
		count   int
		reasons []string
	)
	for _, outcome := range verdicts {
		if outcome.Failed() && d.holds(outcome.Point) {
			count, reasons = count+1, append(reasons, string(outcome.Reason))
		}
	}
	if count == 0 {
		return ""
	}
	slices.Sort(reasons)
	return fmt.Sprintf(" (another finding has %s there: %s)", english.Plural(count, "failure", ""), english.WordSeries(slices.Compact(reasons), "and"))
}

// untested names a part of a defect's region that the passes leave out, or is empty. On each axis of the rule, they must
// leave no gap of over half of the region. Otherwise a defect that has only shrunk would pass for fixed.
func (d *defect) untested(passes []trial.Point) string {
	repeated := 0
	for _, at := range passes {
		if d.failed[at] {
			repeated++
		}
	}
	if repeated == len(d.failed) {
		return ""
	} else if d.hull == nil {
		return fmt.Sprintf("%d of its failures were not played again", len(d.failed)-repeated)
	}
	for _, e := range d.hull {
		if _, named := d.Bounds[e.Name]; !named && (len(d.Bounds) > 0 || e.Sign != 0) {
			continue
		}
		values := d.along(e.Axis, passes)
		if e.Nominal {
			if i := slices.IndexFunc(e.values, func(category float64) bool { return !slices.Contains(values, category) }); i >= 0 {
				return fmt.Sprintf("none has %s %g", e.Name, e.values[i])
			}
			continue
		}
		values = slices.Concat([]float64{e.low()}, values, []float64{e.high()})
		for i, to := range values[1:] {
			if from := values[i]; to-from > max((e.high()-e.low())/2, e.Step) {
				return fmt.Sprintf("none has %s between %s and %s", e.Name, exact(e.Rounded(from)), exact(e.Rounded(to)))
			}
		}
	}
	return ""
}

func testsThat(count int, singular, plural string) string {
	if count == 0 {
		return "no test " + singular
	}
	return english.Plural(count, "test", "") + " " + english.PluralWord(count, singular, plural)
}

func exact(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
