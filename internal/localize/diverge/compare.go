// Package diverge finds a fault by the values in memory. It sets each failing run against the spread of the passing runs,
// and weighs every claim that one variable went wrong in one frame.
package diverge

import (
	"context"
	"errors"
	"fmt"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/memory"
)

// Report is the outcome of a comparison.
type Report struct {
	// Candidates is in the order in which to examine them. It is empty if nothing sets the failing run apart.
	Candidates []Candidate
	// Frame is the frame of the first failing run in which the fault most likely struck.
	Frame int
	// Notes says what in the capture weakens the result.
	Notes []string
}

// Compare sets the failing runs of a valid set against its passing runs.
func Compare(ctx context.Context, set *capture.Set, layout *memory.Layout) (Report, error) {
	if len(set.WithRole(capture.Neighbour)) == 0 {
		return Report{}, errors.New("the capture has no neighbour run")
	}
	inquiries, err := inquireAll(ctx, set, layout)
	if err != nil {
		return Report{}, err
	}
	return conclude(inquiries, fitted()), nil
}

func inquireAll(ctx context.Context, set *capture.Set, layout *memory.Layout) (inquiries []*inquiry, err error) {
	// No further failing run is compared once this many values of each run have been, which take a second or two.
	const enoughWork = 5_000_000
	failing, homes, work := set.WithRole(capture.Failing), homesOf(layout), 0
	for _, run := range failing[:min(len(failing), mostFailing)] {
		q, err := newComparison(set, layout, homes, run).inquire(ctx)
		if err != nil {
			return nil, err
		}
		inquiries, work = append(inquiries, q), work+q.variables*q.length
		if work >= enoughWork {
			break
		}
	}
	return inquiries, nil
}

// conclude reports in the frames of the first failing run.
func conclude(inquiries []*inquiry, by *weights) Report {
	first := inquiries[0]
	if len(first.hypotheses) == 0 {
		return Report{Notes: first.notes(false)}
	}
	which, when := beliefs(inquiries, &by.variable), beliefs(inquiries, &by.time)
	return Report{Candidates: group(first.suspects(which)), Frame: first.likeliestFrame(when, first.byVariable(which)), Notes: first.notes(true)}
}

func (q *inquiry) notes(found bool) []string {
	var notes []string
	add := func(applies bool, format string, values ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, values...))
		}
	}
	nearest := q.near[0]
	add(!found, "In every captured variable, the failing run stays among the passing runs. They may have the same defect and only just pass, "+
		"or the wrong value may last less than a period, be smaller than the noise, or lie outside the captured memory or time.")
	add(found && !q.departs, "No variable clearly leaves the spread of the nearest passing runs, which may have the same defect and only just pass. "+
		"The order and the time rest on weaker clues.")
	add(!q.departs && len(q.alone) == 0, "Runs of the last input alone would show what earlier inputs leave behind.")
	add(!nearest.sameInputs, "The failing run and the neighbour list different inputs, so what only one of them got counts as a difference.")
	add(nearest.distance > nearEnough*q.period, "The neighbour's inputs are %g ms from the failing run's. A nearer one gives a sharper result.", nearest.distance)
	add(!q.covered, "No further passing runs move the same inputs by a period (%g ms) or more, so harmless effects of timing may be listed.", q.period)
	add(nearest.offset != 0, "The failing run and the neighbour start at different times before time zero, so their clocks and ring buffers differ.")
	return notes
}
