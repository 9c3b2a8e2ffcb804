package stress

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"edrbench/internal/search"
	"edrbench/internal/trial/episode"
)

// A few dozen samples estimate the distribution badly, so it moves only part of the way and never collapses.
const meanRate, spreadRate, leastSpread = 0.7, 0.3, 0.2

// CEM is the cross-entropy method. It fits a normal distribution to each value's deviation, so it
// works alike for any of the model's distributions.
type CEM struct {
	model         episode.Model
	settings      search.StressSettings
	means, spread []float64
}

// NewCEM returns a search that starts from the model's own distributions.
func NewCEM(model episode.Model, settings search.StressSettings) *CEM {
	return &CEM{model: model, settings: settings, means: make([]float64, model.Size()), spread: slices.Repeat([]float64{1}, model.Size())}
}

// BatchSize implements Solver.
func (c *CEM) BatchSize() int { return c.settings.Samples }

// Draw implements Solver.
func (c *CEM) Draw(generator *rand.Rand) []float64 {
	values := make([]float64, len(c.means))
	for i := range values {
		values[i] = c.model.Value(i, c.means[i]+c.spread[i]*generator.NormFloat64())
	}
	return values
}

// Learn moves the distribution toward the episodes with the highest returns.
func (c *CEM) Learn(batch []Played) {
	size := max(int(math.Round(c.settings.Elite*float64(len(batch)))), 2)
	if len(batch) < size {
		return
	}
	elite := slices.SortedStableFunc(slices.Values(batch), func(a, b Played) int { return cmp.Compare(b.Return, a.Return) })[:size]
	deviations := make([]float64, size)
	for i := range c.means {
		for k, played := range elite {
			deviations[k] = c.model.Deviation(i, played.Values[i])
		}
		mean, spread := stat.MeanStdDev(deviations, nil)
		c.means[i] += meanRate * (mean - c.means[i])
		c.spread[i] = max(c.spread[i]+spreadRate*(spread-c.spread[i]), leastSpread)
	}
}
