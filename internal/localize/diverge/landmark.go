package diverge

import (
	"fmt"
	"slices"
)

// landmark is a step that every run takes in answer to the last input, such as a trigger or the end of a write. Aligned
// on it, runs can be compared to the frame, whatever the phase of their tasks.
type landmark struct {
	t int
	// lags is how many frames later each near run takes the step.
	lags []int
}

// mostLandmarks bounds the time that each variable takes.
const mostLandmarks = 200

// landmarks holds each alignment once.
type landmarks struct {
	all  []landmark
	seen map[string]bool
}

// collect takes the variable's steps that begin or end a quiet time. The steps of a running timer mark nothing.
func (l *landmarks) collect(k *track, from int) {
	const quiet = 2
	for t := max(from, 1); t < len(k.failing) && len(l.all) < mostLandmarks; t++ {
		if !k.failing.written(t) || k.failing.writtenWithin(t-quiet, t-1) && k.failing.writtenWithin(t+1, t+quiet) {
			continue
		}
		if lags, common := k.lagsOfStep(t); common && !l.seen[fmt.Sprint(t, lags)] {
			l.all, l.seen[fmt.Sprint(t, lags)] = append(l.all, landmark{t, lags}), true
		}
	}
}

// lagsOfStep finds the failing run's step in each passing run. A step that follows an earlier input moves with that input,
// and so lies more than a frame apart in some of the runs.
func (k *track) lagsOfStep(t int) (lags []int, common bool) {
	for _, values := range k.passing {
		i := slices.IndexFunc([]int{t, t - 1, t + 1}, func(other int) bool {
			return values.written(other) && values[other] == k.failing[t] && values[other-1] == k.failing[t-1]
		})
		if i < 0 {
			return nil, false
		}
		lags = append(lags, []int{0, -1, 1}[i])
	}
	return lags, slices.Max(lags)-slices.Min(lags) <= 1
}

// race tells whether a write of the variable and the landmark came in another order in the failing run than in all
// passing runs: just before or after the landmark the passing runs agree, and the failing run does not.
func (k *track) race(l landmark) (byValue, byZero bool) {
	if !k.failing.writtenWithin(l.t-2, l.t+1) && !k.passing[0].writtenWithin(l.t+l.lags[0]-2, l.t+l.lags[0]+1) {
		return false, false
	}
	for t := l.t - 1; t <= l.t; t++ {
		at := func(run int) uint64 { return k.passing[run][min(max(t+l.lags[run], 0), len(k.failing)-1)] }
		agreeOnValue, agreeOnZero := k.failing[t] != at(0), true
		for run := range k.passing {
			agreeOnValue, agreeOnZero = agreeOnValue && at(run) == at(0), agreeOnZero && (at(run) == 0) != (k.failing[t] == 0)
		}
		byValue, byZero = byValue || agreeOnValue, byZero || agreeOnZero
	}
	return byValue, byZero
}
