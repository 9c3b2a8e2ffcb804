package ea

import (
	"math"
	"math/rand/v2"

	"edrbench/internal/trial"
)

const (
	sigmaShrink = 0.7
	sigmaGrowth = 1.5
)

// stepSize is the adaptive sigma of the mutation.
type stepSize struct {
	sigma, low, high float64
	patience         int
	// quiet counts the cycles since sigma last changed course.
	quiet int
}

func (s *stepSize) adapt(newFailure bool) {
	s.quiet++
	if newFailure {
		s.sigma, s.quiet = s.sigma*sigmaShrink, 0
	} else if s.quiet >= s.patience {
		s.sigma, s.quiet = s.sigma*sigmaGrowth, 0
	}
	s.sigma = min(max(s.sigma, s.low), s.high)
}

// mutate adds normal noise to both times. The result may need repair.
func mutate(parent trial.Point, sigma float64, generator *rand.Rand) trial.Point {
	noise := func() int { return int(math.RoundToEven(sigma * generator.NormFloat64())) }
	return trial.Point{Start: parent.Start + noise(), End: parent.End + noise()}
}

// repair mirrors both times into the space, puts them in order, and stretches the event to d_min:
// at its end, or at its start where the end has no room.
func repair(space trial.Space, p trial.Point) trial.Point {
	a, b := mirror(p.Start, space.Low(), space.High()), mirror(p.End, space.Low(), space.High())
	start := min(a, b, space.High()-space.MinDuration)
	return trial.Point{Start: start, End: max(a, b, start+space.MinDuration)}
}

// mirror reflects ms at the bounds until it lies between them.
func mirror(ms, low, high int) int {
	period := 2 * (high - low)
	phase := ((ms-low)%period + period) % period
	return low + min(phase, period-phase)
}
