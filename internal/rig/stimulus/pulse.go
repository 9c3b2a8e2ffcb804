package stimulus

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/interp"

	"edrbench/internal/edr"
	"edrbench/internal/input/table"
)

// longestPulse bounds a crash pulse, in milliseconds.
const longestPulse = 1000

// absurd is a time in ms or an acceleration in g that no recording has. Sums stay finite below it.
const absurd = 1e9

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

// recording is a crash's acceleration as a file gives it.
type recording []sample

type sample struct {
	line  int
	ms, g float64
}

// ParsePulse reads a table of times and accelerations, or an ISO-MME channel, from UTF-8 text. Samples
// are joined by straight lines. Those before time 0, where a crash test's recording starts, are left out.
func ParsePulse(text []byte) (Pulse, error) {
	if channel, isMME := splitMME(string(text)); isMME {
		r, err := channel.recording()
		if err != nil {
			return nil, fmt.Errorf("ISO-MME file: %w", err)
		}
		return r.pulse()
	}
	rows, err := table.Read(text,
		table.Column{Name: "time_ms", Aliases: []string{"time", "t", "t_ms"}, Unit: "ms", Rank: func(string) int { return 1 }},
		table.Column{Name: "acceleration_g", Aliases: accelerationNames, Unit: "g", Rank: rankAxis})
	if err != nil {
		return nil, err
	}
	// No pulse ends within its first millisecond, so such times without a unit can only be seconds.
	toMillis := 1.0
	if last := rows[len(rows)-1]; last.StatedUnit(0) == "" && last.Values[0] <= 1 {
		toMillis = 1000
	}
	r := make(recording, len(rows))
	for i, row := range rows {
		r[i] = sample{line: row.Line, ms: row.Values[0] * toMillis, g: row.Values[1]}
	}
	return r.pulse()
}

var (
	accelerationNames = []string{
		"acceleration", "accel", "accel_g", "a", "ax", "g", "acceleration_x", "accel_x", "acc_x", "gx",
		"x_acceleration", "x_accel", "x_acc", "longitudinal_acceleration", "acc",
	}
	longitudinal = axisPattern("x", "longitudinal|längs")
	otherAxis    = axisPattern("yz", `lateral|lat\b|vert|quer|result|ACR.$`)
)

// axisPattern matches names such as "Sill X", "ax", "SillX" and the ISO-MME code 11VEHCCG0000ACXP.
func axisPattern(letters, words string) *regexp.Regexp {
	return regexp.MustCompile(fmt.Sprintf(`(?i:(^|\PL)(a|g|acc[a-z]*)?[%[1]s](\PL|$|acc)|AC[%[1]s].$|%[2]s)|\p{Ll}[%[3]s](\P{Ll}|$)`,
		letters, words, strings.ToUpper(letters)))
}

// rankAxis prefers a column of the longitudinal axis, and never takes one of another.
func rankAxis(name string) int {
	switch name = strings.TrimSpace(name); {
	case otherAxis.MatchString(name):
		return 0
	case longitudinal.MatchString(name):
		return 2
	}
	return 1
}

func (r recording) pulse() (Pulse, error) {
	if len(r) < 2 {
		return nil, errors.New("a pulse needs at least two rows")
	}
	times, values := make([]float64, len(r)), make([]float64, len(r))
	for i, s := range r {
		// Rounding keeps 0.3 s from becoming a little more than 300 ms.
		times[i], values[i] = math.Round(s.ms*1e9)/1e9, s.g
		switch {
		case max(math.Abs(s.ms), math.Abs(s.g)) > absurd:
			return nil, fmt.Errorf("line %d: %g g at %g ms cannot be part of a pulse, whose times end from 5 to %d ms", s.line, s.g, s.ms, longestPulse)
		case i > 0 && times[i] <= times[i-1]:
			return nil, fmt.Errorf("line %d: the time %g ms does not come after the one before", s.line, times[i])
		}
	}
	end := times[len(times)-1]
	if end < 5 || end > longestPulse {
		return nil, fmt.Errorf("the pulse ends at %g ms, and must end from 5 to %d; check the unit of the times, or cut the recording", end, longestPulse)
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
