// Package episode describes a drive as a sequence of random disturbances, and how likely one is.
package episode

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"edrbench/internal/input/suggest"
	"edrbench/internal/trial"
)

const (
	maxSteps, maxDisturbances = 100, 8
	// farthest bounds a value in standard deviations, where a float's quantile still holds.
	farthest = 6
	// digits is the precision of a value, which a stored episode and a replay command keep exactly.
	digits = 1000
)

// Kind says what a disturbance does to the stimulus.
type Kind string

// A bump is an acceleration in g, a dip a fall of the supply in V, and a loss the ms for which a message is not sent.
const (
	Bump Kind = "bump"
	Dip  Kind = "dip"
	Loss Kind = "loss"
)

// Model is the bench file's scenario.episode. Times are in milliseconds. Without steps there is none.
type Model struct {
	Steps int `json:"steps"`
	// Step is the length of a step. The last one ends at End, before the crash.
	Step         int           `json:"step"`
	End          int           `json:"end"`
	Disturbances []Disturbance `json:"disturbances"`
}

// Distribution names a family of distributions.
type Distribution string

// Disturbance is drawn once in each step.
type Disturbance struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// Distribution is normal (Mean, SD), exponential (Mean) or uniform (Min, Max).
	Distribution Distribution `json:"distribution"`
	Mean         float64      `json:"mean"`
	SD           float64      `json:"sd"`
	Min          float64      `json:"min"`
	Max          float64      `json:"max"`
	// Limit caps the size of what is played, and Duration is the length of a bump or a dip.
	Limit    float64 `json:"limit"`
	Duration int     `json:"duration"`
	// Message is the one that a loss drops.
	Message string `json:"message"`
}

type distribution interface {
	LogProb(x float64) float64
	CDF(x float64) float64
	Quantile(p float64) float64
}

func (d Disturbance) distribution() (distribution, error) {
	switch {
	case d.Distribution == "normal" && d.SD > 0:
		return distuv.Normal{Mu: d.Mean, Sigma: d.SD}, nil
	case d.Distribution == "exponential" && d.Mean > 0:
		return distuv.Exponential{Rate: 1 / d.Mean}, nil
	case d.Distribution == "uniform" && d.Max-d.Min >= 10.0/digits:
		return distuv.Uniform{Min: d.Min - 1.0/digits, Max: d.Max + 1.0/digits}, nil
	}
	return nil, errors.New("distribution is normal with an sd above 0, exponential with a mean above 0, or uniform with min below max")
}

// Validate reports a model that cannot be drawn from or played.
func (m Model) Validate() error {
	switch {
	case m.Steps < 1 || m.Steps > maxSteps || len(m.Disturbances) < 1 || len(m.Disturbances) > maxDisturbances:
		return fmt.Errorf("an episode has 1 to %d steps and 1 to %d disturbances", maxSteps, maxDisturbances)
	case m.Step < 1 || m.Step > trial.MaxSpan || m.End > 0 || m.Start() < -trial.MaxSpan:
		return fmt.Errorf("step and end are in ms, and the steps must lie within %d ms before the crash", trial.MaxSpan)
	}
	for i, d := range m.Disturbances {
		_, err := d.distribution()
		switch kinds := []Kind{Bump, Dip, Loss}; {
		case err != nil:
		case !slices.Contains(kinds, d.Kind):
			err = suggest.Unknown("kind", d.Kind, kinds)
		case slices.ContainsFunc(m.Disturbances[:i], func(other Disturbance) bool { return other.Name == d.Name }):
			err = errors.New("the name is used twice")
		case d.Limit <= 0 || d.Kind == Loss && d.Limit > float64(m.Step) || d.Kind != Loss && (d.Duration < 1 || d.Duration > m.Step):
			err = errors.New("it needs a limit above 0 and, unless it is a loss, a duration; neither may outlast a step")
		default:
			err = trial.Parameter{Name: d.Name, Max: 1, Type: trial.Float}.Validate()
		}
		if err != nil {
			return fmt.Errorf("disturbances[%d]: %w", i, err)
		}
	}
	return nil
}

// Start is the time of the first step.
func (m Model) Start() int { return m.End - m.Steps*m.Step }

// Size is the number of values in an episode: the disturbances of the first step, then of the second, and so on.
func (m Model) Size() int { return m.Steps * len(m.Disturbances) }

func (m Model) at(i int) distribution {
	// The model has been validated.
	d, _ := m.Disturbances[i%len(m.Disturbances)].distribution()
	return d
}

// Value is the i-th value of an episode that lies z standard deviations from its median.
func (m Model) Value(i int, z float64) float64 {
	return math.Round(m.at(i).Quantile(distuv.UnitNormal.CDF(min(max(z, -farthest), farthest)))*digits)/digits + 0
}

// Deviation is the inverse of Value.
func (m Model) Deviation(i int, value float64) float64 {
	return min(max(distuv.UnitNormal.Quantile(m.at(i).CDF(value)), -farthest), farthest)
}

// LogLikelihood is that of the first values of an episode.
func (m Model) LogLikelihood(values []float64) float64 {
	sum := 0.0
	for i, value := range values {
		sum += m.at(i).LogProb(value)
	}
	return sum
}

func (m Model) name(i int) string {
	return fmt.Sprintf("%s_%02d", m.Disturbances[i%len(m.Disturbances)].Name, i/len(m.Disturbances))
}

// Point is an episode as a point, whose t_start and t_end are those of the whole drive.
func (m Model) Point(values []float64) trial.Point {
	named := make(map[string]float64, len(values))
	for i, value := range values {
		named[m.name(i)] = value
	}
	return trial.Point{Start: m.Start(), End: m.End, Params: trial.NewParams(named)}
}

// Parameters describes each value of an episode, with a range of three standard deviations around its median.
func (m Model) Parameters() trial.Parameters {
	var parameters trial.Parameters
	for i := range m.Size() {
		parameters = append(parameters, trial.Parameter{Name: m.name(i), Min: m.Value(i, -3), Max: m.Value(i, 3), Type: trial.Float})
	}
	return parameters
}

// Contains reports whether a point is a possible episode.
func (m Model) Contains(point trial.Point) bool {
	_, err := m.Values(point)
	return err == nil
}

// Values is the inverse of Point.
func (m Model) Values(point trial.Point) ([]float64, error) {
	named, values := point.Params.Map(), make([]float64, m.Size())
	for i := range values {
		value, given := named[m.name(i)]
		if values[i] = value; !given || math.IsInf(m.at(i).LogProb(value), 0) {
			return nil, fmt.Errorf("the episode has no possible value for %s", m.name(i))
		}
	}
	if len(named) > len(values) || point.Start != m.Start() || point.End != m.End {
		return nil, fmt.Errorf("an episode runs from %d to %d ms, and has %d values", m.Start(), m.End, len(values))
	}
	return values, nil
}
