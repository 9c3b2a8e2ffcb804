package ea

import (
	"math"
	"math/rand/v2"

	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

const (
	sigmaShrink = 0.7
	sigmaGrowth = 1.5
)

func (s *Strategy) adaptSigma(newFailure bool) {
	s.quiet++
	if newFailure {
		s.sigma, s.quiet = s.sigma*sigmaShrink, 0
	} else if s.quiet >= s.settings.Patience {
		s.sigma, s.quiet = s.sigma*sigmaGrowth, 0
	}
	s.sigma = min(max(s.sigma, s.settings.SigmaMin), s.settings.SigmaMax(s.domain.Space))
}

// mutate adds normal noise of deviation sigma to both times. A further parameter moves by the share of
// its range that sigma is of the window. A nominal one is drawn anew, with a chance of one in the
// number of axes.
func (s *Strategy) mutate(at trial.Vector, generator *rand.Rand) trial.Point {
	for axis := range 2 {
		at[axis] += math.RoundToEven(s.sigma * generator.NormFloat64())
	}
	for i, p := range s.domain.Parameters {
		value := &at[2+i]
		if p.Nominal {
			if generator.IntN(s.domain.Dimensions()) == 0 {
				*value = p.Place(generator.Float64())
			}
			continue
		}
		*value = sample.Mirror(*value+float64(s.sigma/s.window()*(p.Max-p.Min)*generator.NormFloat64()), p.Min, p.Max)
		if p.Type == trial.Int {
			// Rounding by chance lets a step of less than one move a small whole number now and then.
			*value = math.Floor(*value + generator.Float64())
		}
	}
	return repair(s.domain, at)
}

// repair mirrors both times into the space, puts them in order, and snaps the result to the domain.
func repair(domain trial.Domain, at trial.Vector) trial.Point {
	low, high := float64(domain.Space.Low()), float64(domain.Space.High())
	a, b := sample.Mirror(at[0], low, high), sample.Mirror(at[1], low, high)
	at[0], at[1] = min(a, b), max(a, b)
	return domain.At(domain.Snap(at))
}
