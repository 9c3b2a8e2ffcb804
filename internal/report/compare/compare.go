// Package compare says what has changed between two campaigns, such as those of two firmware versions.
// A finding that is gone counts as fixed only if the later campaign has tested its region.
package compare

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Status says what has become of a defect.
type Status string

// A defect is NewlyFound if the earlier campaign does not show that it was absent, and NotRetested if the
// later one does not show that it is gone.
const (
	New          Status = "new"
	NewlyFound   Status = "newly_found"
	Moved        Status = "moved"
	StillFailing Status = "still_failing"
	NotRetested  Status = "not_retested"
	Fixed        Status = "fixed"
)

// statuses is the order in which changes are listed.
func statuses() []Status { return []Status{New, NewlyFound, Moved, StillFailing, NotRetested, Fixed} }

func (s Status) words() string { return strings.ReplaceAll(string(s), "_", " ") }

// ErrSameCampaign refuses a comparison of a campaign with itself.
var ErrSameCampaign = errors.New("both name the same campaign")

// Comparison is all that differs between two campaigns.
type Comparison struct {
	Before Side `json:"before"`
	After  Side `json:"after"`
	// Result counts the changes in words.
	Result string `json:"result"`
	// Notes are sentences on what limits the comparison.
	Notes   []string `json:"notes"`
	Changes []Change `json:"changes"`
}

// Side names one of the campaigns.
type Side struct {
	Campaign   int64        `json:"campaign"`
	Name       string       `json:"name"`
	Data       string       `json:"data"`
	Bench      trial.Target `json:"bench"`
	BenchText  string       `json:"bench_text"`
	Title      string       `json:"title"`
	Regulation string       `json:"regulation"`
	Tested     int          `json:"tested"`
	Failures   int          `json:"failures"`
	store.Completeness
}

// Change is one defect, with its findings in each campaign.
type Change struct {
	Status Status `json:"status"`
	Label  string `json:"label"`
	// Subject is the findings' reason, or a clause of a conformance check.
	Subject string     `json:"subject"`
	Before  []Sighting `json:"before"`
	After   []Sighting `json:"after"`
	Detail  string     `json:"detail"`
	Edges   []Edge     `json:"edges"`

	// failures are those of a finding that only one campaign has. The drives of a stress test are left out, as no suite can hold them.
	failures []trial.Point
}

// Sighting is a finding, or a clause that fails. Finding is 0 for a clause, and Trial is 0 without an example.
type Sighting struct {
	Finding int    `json:"finding"`
	Rule    string `json:"rule"`
	Trial   int64  `json:"trial"`
}

// Runs compares an earlier campaign with a later one. The only error is ErrSameCampaign.
func Runs(before, after *Run) (Comparison, error) {
	if before.Database == after.Database && before.ID == after.ID {
		return Comparison{}, ErrSameCampaign
	}
	p := pair{before, after, differencesOf(before.Campaign, after.Campaign)}
	changes := slices.Concat(p.clauseChanges(), p.findingChanges())
	c := Comparison{Before: before.side(), After: after.side(), Changes: []Change{}}
	var counts []string
	for _, status := range statuses() {
		earlier := len(c.Changes)
		for _, change := range changes {
			if change.Status == status {
				change.Label = strings.ToUpper(string(status[:1])) + status.words()[1:]
				change.Before, change.After = append([]Sighting{}, change.Before...), append([]Sighting{}, change.After...)
				change.Edges = append([]Edge{}, change.Edges...)
				c.Changes = append(c.Changes, change)
			}
		}
		if count := len(c.Changes) - earlier; count > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count, status.words()))
		}
	}
	c.Result, c.Notes = cmp.Or(strings.Join(counts, ", "), "neither campaign found a failure"), p.notes()
	return c, nil
}

// pair is the two campaigns.
type pair struct {
	before, after *Run
	differences
}

// oneSided is a defect that only one of the campaigns has. absent says whether the other shows that it has not.
func (p pair) oneSided(in *Run, subject string, sightings []Sighting, absent bool, why string) Change {
	change := Change{Subject: subject}
	if in == p.before {
		change.Status, change.Before, change.Detail = NotRetested, sightings, "in the second campaign, "+why
		if absent {
			change.Status = Fixed
		}
		return change
	}
	change.Status, change.After, change.Detail = NewlyFound, sightings, "in the first campaign, "+why
	if absent {
		change.Status = New
	}
	return change
}

func (p pair) other(than *Run) *Run {
	if than == p.before {
		return p.after
	}
	return p.before
}

func (p pair) notes() []string {
	notes := []string{}
	for i, run := range []*Run{p.before, p.after} {
		if !run.Complete {
			notes = append(notes, fmt.Sprintf("The %s campaign is incomplete: %s.", []string{"first", "second"}[i], run.Shortfall))
		}
	}
	if len(p.decisive) > 0 {
		notes = append(notes, "The campaigns played or judged other tests, so nothing counts as fixed, new or moved. They differ in "+listed(p.decisive)+".")
	} else if len(p.others) > 0 {
		notes = append(notes, "The benches also differ in "+listed(p.others)+".")
	}
	if ecus := p.before.ecus(); !slices.Contains(ecus, "") && slices.Equal(ecus, p.after.ecus()) {
		notes = append(notes, "The ECU gave the same identification in both campaigns.")
	}
	return notes
}

// ecus lists the identifications of the campaign's ECUs, which are several in a fleet.
func (r *Run) ecus() []string {
	ecus := []string{r.Bench.ECU}
	for _, rig := range r.Rigs {
		ecus = append(ecus, rig.Bench.ECU)
	}
	slices.Sort(ecus)
	return slices.Compact(ecus)
}

func (r *Run) side() Side {
	bench := r.BenchText()
	if len(r.Rigs) > 0 {
		var rigs []string
		for _, rig := range r.RigFacts() {
			rigs = append(rigs, rig.Name+": "+rig.Value)
		}
		bench = strings.Join(rigs, "; ")
	}
	return Side{
		Campaign: r.ID, Name: r.Name, Data: filepath.Dir(r.Database), Bench: r.Bench, BenchText: bench,
		Title: r.Description.Title, Regulation: r.Description.Regulation, Completeness: r.Completeness,
		Tested: r.Tested + r.Outlined + r.PlainCrashes(), Failures: r.Failures + r.OutlineFailures,
	}
}
