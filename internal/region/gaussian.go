package region

import (
	"math"
	"math/rand/v2"
)

const maxParams = 4

// params place and turn a family's levels. The bounds on those levels are drawn separately.
type params [maxParams]float64

type matrix [maxParams]params

// gaussian proposes the first size params. It is written out because a fit evaluates thousands of
// tiny ones, where gonum's distmv would allocate for each.
type gaussian struct {
	size       int
	mean       params
	covariance matrix
	root       matrix
	peak       float64
}

func newGaussian(size int, mean params, covariance matrix) gaussian {
	g := gaussian{size: size, mean: mean, covariance: covariance, peak: 1}
	for i := range size {
		for j := range i + 1 {
			rest := covariance[i][j]
			for k := range j {
				rest -= g.root[i][k] * g.root[j][k]
			}
			if i == j {
				g.root[i][i] = math.Sqrt(max(rest, 1e-12*covariance[i][i], 1e-18))
			} else {
				g.root[i][j] = rest / g.root[j][j]
			}
		}
		g.peak /= g.root[i][i] * math.Sqrt2 * math.SqrtPi
	}
	return g
}

// independent has one deviation for each of its params.
func independent(mean params, deviations ...float64) gaussian {
	var covariance matrix
	for i, deviation := range deviations {
		covariance[i][i] = deviation * deviation
	}
	return newGaussian(len(deviations), mean, covariance)
}

func (g *gaussian) draw(rng *rand.Rand) params {
	p := g.mean
	for j := range g.size {
		z := rng.NormFloat64()
		for i := j; i < g.size; i++ {
			p[i] += g.root[i][j] * z
		}
	}
	return p
}

func (g *gaussian) density(p *params) float64 {
	var z params
	squared := 0.0
	for i := range g.size {
		rest := p[i] - g.mean[i]
		for j := range i {
			rest -= g.root[i][j] * z[j]
		}
		z[i] = rest / g.root[i][i]
		squared += z[i] * z[i]
	}
	if squared > 60 {
		return 0
	}
	return g.peak * math.Exp(-squared/2)
}

// towards is a somewhat wider fit to the samples. Some of g's spread stays, so that a few samples
// cannot collapse it.
func (g *gaussian) towards(samples []*sample) gaussian {
	const widen, memory = 1.5, 0.1
	var mean params
	n := float64(len(samples))
	for _, s := range samples {
		for i := range g.size {
			mean[i] += s.params[i] / n
		}
	}
	var covariance matrix
	for i := range g.size {
		for j := range i + 1 {
			sum := 0.0
			for _, s := range samples {
				sum += (s.params[i] - mean[i]) * (s.params[j] - mean[j])
			}
			covariance[i][j] = widen*sum/n + memory*g.covariance[i][j]
		}
	}
	return newGaussian(g.size, mean, covariance)
}

func normalDensity(x, deviation float64) float64 {
	return math.Exp(-x*x/(2*deviation*deviation)) / (deviation * math.Sqrt2 * math.SqrtPi)
}
