package stimulus

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/interp"

	"edrbench/internal/edr"
	"edrbench/internal/table"
)

// longestPulse bounds a crash pulse, in milliseconds.
const longestPulse = 1000

// Pulse is the mean acceleration in g of each millisecond of a crash. A frontal crash is negative.
type Pulse []float64

// HalfSine is a frontal crash that takes deltaV km/h off the speed.
func HalfSine(deltaV float64, duration time.Duration) Pulse {
	pulse := make(Pulse, edr.Millis(duration))
	angle := math.Pi / float64(len(pulse))
	for i := range pulse {
		pulse[i] = deltaV / 2 * (math.Cos(angle*float64(i+1)) - math.Cos(angle*float64(i))) / edr.SpeedPerG
	}
	return pulse
}

// ParsePulse reads a table of times and accelerations, joined by straight lines. Rows before time 0,
// where a crash test's recording starts, are left out.
func ParsePulse(data []byte) (Pulse, error) {
	rows, err := table.Read(data,
		table.Column{Name: "time_ms", Aliases: []string{"time", "t", "t_ms"}, Unit: "ms"},
		table.Column{Name: "acceleration_g", Aliases: []string{"acceleration", "accel", "accel_g", "a", "ax", "g"}, Unit: "g"})
	if err != nil {
		return nil, err
	}
	times, values := make([]float64, len(rows)), make([]float64, len(rows))
	for i, row := range rows {
		if times[i], values[i] = row.Values[0], row.Values[1]; i > 0 && times[i] <= times[i-1] {
			return nil, fmt.Errorf("line %d: the time %g ms does not come after the one before", row.Line, times[i])
		}
	}
	if len(rows) < 2 {
		return nil, errors.New("a pulse needs at least two rows")
	}
	end := times[len(times)-1]
	if end < 5 || end > longestPulse {
		return nil, fmt.Errorf("the pulse ends at %g ms; times must be in milliseconds and end from 5 to %d", end, longestPulse)
	}
	var line interp.PiecewiseLinear
	if err := line.Fit(times, values); err != nil {
		return nil, err
	}
	// The mean over each millisecond keeps the delta-V of a pulse that was sampled much faster.
	const parts = 100
	pulse := make(Pulse, int(math.Ceil(end)))
	for i := range len(pulse) * parts {
		if t := (float64(i) + 0.5) / parts; t >= times[0] && t <= end {
			pulse[i/parts] += line.Predict(t) / parts
		}
	}
	return pulse, nil
}

// Scaled is the same shape with another size of delta-V.
func (p Pulse) Scaled(deltaV float64) Pulse {
	scaled := slices.Clone(p)
	floats.Scale(deltaV/math.Abs(p.DeltaV()), scaled)
	return scaled
}

// DeltaV is the pulse's whole change of speed in km/h.
func (p Pulse) DeltaV() float64 { return edr.Integrate(0, p).At(len(p)) }
