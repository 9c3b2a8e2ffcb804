package predict

import (
	"slices"

	"edrbench/internal/region/boxes"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

// These bound the work of a fit, however long the campaign.
const (
	evidenceKept = 1000
	fitBudget    = 5_000_000
	// Leads is the number of failures outside every rule that are followed up.
	Leads = 4
)

// Boxes predicts by the boxes that fit the verdicts.
type Boxes struct {
	Axes boxes.Axes

	domain   trial.Domain
	archive  *trial.Archive
	seed     uint64
	evidence *boxes.Evidence
	// read counts the archive's changes that the evidence has taken in.
	read   int
	reruns map[trial.Point]trial.Reproduction
}

// NewBoxes returns the predictor for a valid domain.
func NewBoxes(domain trial.Domain, archive *trial.Archive, seed uint64) *Boxes {
	axes := boxes.NewAxes(domain)
	return &Boxes{
		Axes: axes, domain: domain, archive: archive, seed: seed,
		evidence: boxes.NewEvidence(axes, evidenceKept, fitBudget), reruns: map[trial.Point]trial.Reproduction{},
	}
}

// NoteReruns records how often a failure came back. It must be called before an update takes the failure in.
func (b *Boxes) NoteReruns(failure trial.Point, counts trial.Reproduction) {
	b.reruns[failure] = counts
}

// Update takes in the archive's new verdicts.
func (b *Boxes) Update() {
	for _, change := range b.archive.Changes()[b.read:] {
		at := b.domain.Vector(change.Point)
		if change.Before == trial.Passed {
			b.evidence.Forget(at)
		}
		if change.After >= trial.Passed {
			b.evidence.Add(boxes.Test{At: at, Failed: change.After == trial.Failed, Reason: change.Reason, Reruns: b.reruns[change.Point]})
		}
		b.read++
	}
}

// Fit returns the rules for the verdicts so far.
func (b *Boxes) Fit() *boxes.Model {
	b.Update()
	return b.evidence.Fit()
}

// Predict gives a tested point its verdict, and a point outside the domain 0. Any other gets the share
// of a region's likely boxes that hold it.
func (b *Boxes) Predict(points []trial.Point) []float64 {
	generator, model := sample.Generator(b.seed, 0), b.Fit()
	leads, _ := model.Leads(Leads)
	regions := slices.Concat(model.Rules, leads)
	committees := make([]boxes.Committee, len(regions))
	for i, r := range regions {
		committees[i] = model.Committee(r, generator)
	}
	chances := make([]float64, len(points))
	for i, p := range points {
		switch state := b.archive.State(p); {
		case state == trial.Failed:
			chances[i] = 1
		case state != trial.Passed && b.domain.Contains(p):
			at := b.domain.Vector(p)
			for _, committee := range committees {
				chances[i] = max(chances[i], committee.Share(&at))
			}
		}
	}
	return chances
}
