package diverge

import (
	"cmp"
	"math"
	"slices"
	"time"

	"edrbench/internal/localize/capture"
)

const (
	// longestSlack is the most frames by which an update may move and still be the same update.
	longestSlack = 16
	// Of the further passing runs, the nearest mostWitnesses are used. Past the first fewestWitnesses, one
	// must be within nearEnough times the failing run's distance, or as many periods.
	fewestWitnesses, mostWitnesses = 2, 12
	nearEnough                     = 4
)

// shift is how much later each input came in a run than in the neighbour.
type shift struct {
	// inputs is in milliseconds: by the tuples if both runs have one, and else by the frames.
	inputs []float64
	exact  bool
	// distance is the largest of inputs, and frames the most that it can move an update.
	distance float64
	frames   int
	// sameInputs is false if one run has an input that the other lacks.
	sameInputs bool
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func shiftOf(run, neighbour *capture.Run, period float64) shift {
	s := shift{frames: 1, sameInputs: len(run.Inputs) == len(neighbour.Inputs)}
	byName := map[string][]int{}
	for _, input := range run.Inputs {
		byName[input.Name] = append(byName[input.Name], input.Frame-run.Zero)
	}
	for _, input := range neighbour.Inputs {
		moved := 0
		if frames := byName[input.Name]; len(frames) > 0 {
			moved, byName[input.Name] = frames[0]-(input.Frame-neighbour.Zero), frames[1:]
		} else {
			s.sameInputs = false
		}
		s.inputs, s.frames = append(s.inputs, float64(moved)*period), max(s.frames, moved, -moved)
	}
	if run.Tuple != nil && neighbour.Tuple != nil && run.Tuple.Params == neighbour.Tuple.Params {
		s.inputs = []float64{float64(run.Tuple.Start - neighbour.Tuple.Start), float64(run.Tuple.End - neighbour.Tuple.End)}
		s.exact = true
	}
	for _, moved := range s.inputs {
		s.distance = max(s.distance, math.Abs(moved))
	}
	s.frames = max(min(s.frames, longestSlack), int(min(math.Ceil(s.distance/period), longestSlack)))
	return s
}

// witness is a further passing run, which shows what may differ from the neighbour without harm.
type witness struct {
	*capture.Run
	shift
}

func chooseWitnesses(set *capture.Set, neighbour *capture.Run, failing shift) []witness {
	period := milliseconds(set.Period)
	var all []witness
	for _, run := range set.WithRole(capture.Passing) {
		if s := shiftOf(run, neighbour, period); s.sameInputs || s.exact {
			all = append(all, witness{run, s})
		}
	}
	slices.SortStableFunc(all, func(a, b witness) int { return cmp.Compare(a.distance, b.distance) })
	count := min(len(all), mostWitnesses)
	for count > fewestWitnesses && all[count-1].distance > nearEnough*max(failing.distance, period) {
		count--
	}
	return all[:count]
}

// covers reports whether the witnesses move, by a period or more, each input that the failing run moves.
// Whatever depends on such an input's time then differs among the passing runs too.
func covers(witnesses []witness, failing shift, period float64) bool {
	for i, moved := range failing.inputs {
		var earliest, latest float64
		for _, w := range witnesses {
			if w.exact == failing.exact {
				earliest, latest = min(earliest, w.inputs[i]), max(latest, w.inputs[i])
			}
		}
		if moved != 0 && latest-earliest < period {
			return false
		}
	}
	// By frames alone, a move within one period does not show.
	return len(witnesses) > 0 && (failing.exact || failing.distance > 0)
}
