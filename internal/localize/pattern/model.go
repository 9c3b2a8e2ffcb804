package pattern

import (
	"context"
	"errors"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/memory"
)

var errNoPatterns = errors.New("no function updates the same addresses after 80 % of its inputs")

// Model is what the single-function runs teach.
type Model struct {
	Patterns []Pattern
	// Without names the functions that showed no pattern.
	Without []string
	// Accuracy is nil if no run could be held out.
	Accuracy *Accuracy

	layout     *memory.Layout
	classifier *classifier
}

// Learn mines the patterns of a set's single-function runs and trains the classifier. The same set gives the same model.
func Learn(ctx context.Context, set *capture.Set, layout *memory.Layout, progress func(done float64)) (*Model, error) {
	background := findBackground(set, layout)
	var runs []*recording
	for _, run := range set.WithRole(capture.Single) {
		runs = append(runs, record(layout, run, background))
	}
	if len(runs) == 0 {
		return nil, errors.New("the capture has no single-function runs")
	}
	patterns, without, err := learnPatterns(ctx, runs)
	if err != nil {
		return nil, err
	}
	training, heldOut := holdOut(runs)
	trained, err := train(ctx, patterns, training, layout.FrameSize(), progress)
	if err != nil {
		return nil, err
	}
	return &Model{Patterns: patterns, Without: without, Accuracy: trained.measure(heldOut), layout: layout, classifier: trained}, nil
}

// Recognise lists the sequences that a run shows from its first input on.
func (m *Model) Recognise(ctx context.Context, run *capture.Run) ([]Sighting, error) {
	var seen []Sighting
	for frame := max(1, memory.FirstInput(run)); frame < m.layout.Frames(run) && ctx.Err() == nil; frame++ {
		if step, found := m.classifier.recognise(m.layout.Updated(run, frame)); found {
			seen = append(seen, Sighting{frame, step})
		}
	}
	resolveTwins(m.Patterns, seen)
	return seen, ctx.Err()
}
