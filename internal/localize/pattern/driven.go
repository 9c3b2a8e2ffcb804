package pattern

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/memory"
)

// jitter is by how many frames an update's delay may vary, as an input falls early or late in its period.
const jitter = 1

// recording is a single-function run as update maps.
type recording struct {
	*capture.Run
	// active and background divide each frame's updates.
	active, background [][]int
	// counts is the number of active updates of each offset.
	counts map[int]int
	// labels gives the frames that show a sequence.
	labels map[int]Step
}

// response is what follows an input, up to the next input or the end of the run.
type response struct {
	run      *recording
	from, to int
}

// findBackground marks the bytes that change without an input: the variables, and whole arrays, that
// change in more than one frame before a passing run's first input. Start-up code changes them in one.
func findBackground(set *capture.Set, layout *memory.Layout) []bool {
	busy := layout.Unstable(set.WithRole(capture.Single)...)
	busyFamily := make([]bool, len(layout.Variables))
	for i := range set.Runs {
		run, firstUpdate := &set.Runs[i], map[int]int{}
		for frame := 1; run.Role != capture.Failing && frame < memory.FirstInput(run); frame++ {
			for _, offset := range layout.Updated(run, frame) {
				family := layout.At(offset).Family
				firstUpdate[family] = cmp.Or(firstUpdate[family], frame)
				busyFamily[family] = busyFamily[family] || firstUpdate[family] != frame
			}
		}
	}
	background := make([]bool, layout.FrameSize())
	for offset := range background {
		background[offset] = busy[layout.Owner(offset)] || busyFamily[layout.At(offset).Family]
	}
	return background
}

func record(layout *memory.Layout, run *capture.Run, background []bool) *recording {
	frames := layout.Frames(run)
	r := &recording{
		Run: run, active: make([][]int, frames), background: make([][]int, frames),
		counts: map[int]int{}, labels: map[int]Step{},
	}
	for frame := range frames {
		for _, offset := range layout.Updated(run, frame) {
			if background[offset] {
				r.background[frame] = append(r.background[frame], offset)
			} else {
				r.active[frame] = append(r.active[frame], offset)
				r.counts[offset]++
			}
		}
	}
	return r
}

// responses sorts the runs' inputs by function.
func responses(runs []*recording) map[string][]response {
	byFunction := map[string][]response{}
	for _, run := range runs {
		inputs := slices.SortedStableFunc(slices.Values(run.Inputs), func(a, b capture.Input) int { return a.Frame - b.Frame })
		for i, input := range inputs {
			to := len(run.active)
			if i+1 < len(inputs) {
				to = inputs[i+1].Frame
			}
			if function := cmp.Or(input.Function, run.Function); to > input.Frame {
				byFunction[function] = append(byFunction[function], response{run, input.Frame, to})
			}
		}
	}
	return byFunction
}

// inputDriven finds a function's input-driven addresses: those that a run updates no more often than it
// has inputs, and at the same delay after the input. It gives each with that delay at its longest.
func inputDriven(all []response) map[int]int {
	delays := map[int][]int{}
	for _, r := range all {
		seen := map[int]bool{}
		for frame := r.from; frame < r.to; frame++ {
			for _, offset := range r.run.active[frame] {
				if !seen[offset] && r.run.counts[offset] <= len(r.run.Inputs) {
					seen[offset], delays[offset] = true, append(delays[offset], frame-r.from)
				}
			}
		}
	}
	driven, enough := map[int]int{}, needed(len(all))
	for offset, found := range delays {
		slices.Sort(found)
		for i := 0; i+enough <= len(found); i++ {
			if longest := found[i+enough-1]; longest-found[i] <= jitter {
				driven[offset] = longest
			}
		}
	}
	return driven
}

// drivenRange lists the frames from the input to its last input-driven update, those in which there is one.
func (r response) drivenRange(driven map[int]int) []event {
	var events []event
	for frame := r.from; frame < r.to; frame++ {
		if slices.ContainsFunc(r.run.active[frame], func(offset int) bool {
			longest, isDriven := driven[offset]
			return isDriven && frame-r.from <= longest+jitter
		}) {
			events = append(events, event{frame: frame, items: r.run.active[frame]})
		}
	}
	return events
}

// learnPatterns mines each function's pattern and labels the runs' frames. It also names the functions that have none.
func learnPatterns(ctx context.Context, runs []*recording) (patterns []Pattern, without []string, err error) {
	byFunction := responses(runs)
	for _, function := range slices.Sorted(maps.Keys(byFunction)) {
		all := byFunction[function]
		driven := inputDriven(all)
		database := make([][]event, len(all))
		for i, r := range all {
			database[i] = r.drivenRange(driven)
		}
		sequences, err := mine(ctx, database, slices.Sorted(maps.Keys(driven)))
		if err != nil {
			return nil, nil, err
		}
		if len(sequences) == 0 {
			without = append(without, function)
			continue
		}
		for i, events := range database {
			for _, e := range events {
				if sequence, found := shownBy(e.items, sequences); found {
					all[i].run.labels[e.frame] = Step{len(patterns), sequence}
				}
			}
		}
		patterns = append(patterns, Pattern{function, sequences})
	}
	return patterns, without, nil
}

// shownBy finds the sequence that has the most of its addresses among the updates, if that is over half of them.
func shownBy(updates []int, sequences []Sequence) (index int, found bool) {
	most := 0
	for i, sequence := range sequences {
		shared := 0
		for _, offset := range sequence.Offsets {
			if has(updates, offset) {
				shared++
			}
		}
		if surplus := 2*shared - len(sequence.Offsets); surplus > most {
			index, most = i, surplus
		}
	}
	return index, most > 0
}
