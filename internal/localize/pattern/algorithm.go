// Package pattern finds a fault by the order in which memory is updated. It learns each function's normal
// sequences of updates from passing runs, and reports where the failing run leaves them.
package pattern

import "slices"

// Sequence is one step of a function: the bytes that it updates in one frame.
type Sequence struct {
	// Offsets are the featured addresses, as places in a frame, in rising order.
	Offsets []int
	// Delay is the usual number of frames since the sequence before.
	Delay int
}

// Pattern is the sequences that a function normally runs, in order.
type Pattern struct {
	Function  string
	Sequences []Sequence
}

// Step names a sequence by its indexes, from 0.
type Step struct{ Function, Sequence int }

// Sighting is a frame in which a sequence was recognised.
type Sighting struct {
	Frame int
	Step
}

// Break is a way of leaving a pattern.
type Break string

const (
	// Unexpected is a function that starts with another sequence than its first.
	Unexpected Break = "unexpected"
	// Nonsequential is a sequence that is not the next of its function.
	Nonsequential Break = "nonsequential"
	// Disconnected is a sequence that should have come, and never did.
	Disconnected Break = "disconnected"
)

// Fault is the fault occurrence sequence, and the frame in which it came or was due.
type Fault struct {
	Break Break
	Sighting
}

// FindFault is the paper's Algorithm 1. It returns the first break, and lets a function that has finished start again.
func FindFault(patterns []Pattern, seen []Sighting) (Fault, bool) {
	finished := func(s Step) bool { return s.Sequence == len(patterns[s.Function].Sequences)-1 }
	for i, current := range seen {
		switch {
		case i == 0 || current.Function != seen[i-1].Function:
			if current.Sequence != 0 {
				return Fault{Unexpected, current}, true
			}
		case current.Sequence == 0 && finished(seen[i-1].Step):
		case current.Sequence != seen[i-1].Sequence+1:
			return Fault{Nonsequential, current}, true
		}
		if i == len(seen)-1 && !finished(current.Step) {
			current.Sequence++
			current.Frame += max(1, patterns[current.Function].Sequences[current.Sequence].Delay)
			return Fault{Disconnected, current}, true
		}
	}
	return Fault{}, false
}

// Ranks lists the offsets of R1, R2 and R3, each offset once. R1 is the fault's sequence and R2 the one
// before it. R3 is those that were seen, and those that the fault's function had yet to run. Without a
// fault there is only R3.
func Ranks(patterns []Pattern, seen []Sighting) [3][]int {
	const r1, r2, r3 = 0, 1, 2
	var ranks [3][]int
	listed := map[int]bool{}
	add := func(rank int, sequences ...Sequence) {
		for _, sequence := range sequences {
			for _, offset := range sequence.Offsets {
				if !listed[offset] {
					listed[offset], ranks[rank] = true, append(ranks[rank], offset)
				}
			}
		}
	}
	var remaining []Sequence
	if fault, found := FindFault(patterns, seen); found {
		sequences := patterns[fault.Function].Sequences
		add(r1, sequences[fault.Sequence])
		add(r2, sequences[max(0, fault.Sequence-1)])
		remaining = sequences[fault.Sequence+1:]
	}
	for _, s := range seen {
		add(r3, patterns[s.Function].Sequences[s.Sequence])
	}
	add(r3, remaining...)
	return ranks
}

// resolveTwins chooses among sequences with the same addresses, which no classifier can tell apart. It prefers the
// one that continues the sighting before. Otherwise it takes the one that most of the later sightings continue.
func resolveTwins(patterns []Pattern, seen []Sighting) {
	fits := func(step Step, s Sighting) bool {
		sequences := patterns[step.Function].Sequences
		return step.Sequence < len(sequences) &&
			slices.Equal(sequences[step.Sequence].Offsets, patterns[s.Function].Sequences[s.Sequence].Offsets)
	}
	// The first sequence of a pattern scores higher than any match in the middle of one.
	merit := func(step Step, from int) int {
		length := 0
		for from+length < len(seen) && fits(Step{step.Function, step.Sequence + length}, seen[from+length]) {
			length++
		}
		if step.Sequence == 0 && length > 0 {
			length += longestPattern
		}
		return length
	}
	for i := range seen {
		if i > 0 {
			if next := (Step{seen[i-1].Function, seen[i-1].Sequence + 1}); fits(next, seen[i]) {
				seen[i].Step = next
				continue
			}
		}
		best := merit(seen[i].Step, i)
		for function, pattern := range patterns {
			for sequence := range pattern.Sequences {
				if found := merit(Step{function, sequence}, i); found > best {
					best, seen[i].Step = found, Step{function, sequence}
				}
			}
		}
	}
}
