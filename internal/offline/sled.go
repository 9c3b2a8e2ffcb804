package offline

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"edrbench/internal/edr"
	"edrbench/internal/input/table"
	"edrbench/internal/judge"
	"edrbench/internal/rig/stimulus"
	"edrbench/internal/trial"
)

// Limits of a reference accelerometer's file. The length is in ms.
const (
	MaxReferenceFile = 64 << 20
	longestReference = 600_000
)

// mostOffset, in g, keeps the flat top of a pulse from being taken for a sensor's offset.
const mostOffset = 3

// ParseReference gives the mean acceleration in g of each millisecond of a reference accelerometer's file.
// A table may have any time base. It is tried first, since a pulse file loses what comes before time 0.
func ParseReference(text []byte) ([]float64, error) {
	rows, err := table.Read(text,
		table.Column{Name: "time_ms", Aliases: []string{"time", "t", "t_ms"}, Unit: "ms"},
		table.Column{Name: "acceleration_g", Aliases: []string{"acceleration", "accel", "ax", "acceleration_x", "accel_x", "a"}, Unit: "g"})
	if err != nil || len(rows) < 2 || bytes.Contains(bytes.ToLower(text[:min(len(text), 4096)]), []byte("sampling interval")) {
		return stimulus.ParsePulse(text)
	}
	start, length := rows[0].Values[0], rows[len(rows)-1].Values[0]-rows[0].Values[0]
	// No accelerometer is sampled at over 200 kHz or below 200 Hz, so the step tells seconds from ms.
	toMillis := 1.0
	if rows[0].StatedUnit(0) == "" && length/float64(len(rows)-1) < 0.005 {
		toMillis = 1000
	}
	if length *= toMillis; !(length >= 2*overlap && length <= longestReference) {
		return nil, fmt.Errorf("the times span %g ms, and must span from %d to %d; check their unit", length, 2*overlap, longestReference)
	}
	var signal trial.Signal
	for i, row := range rows {
		if i > 0 && row.Values[0] <= rows[i-1].Values[0] || math.Abs(row.Values[1]) > 1e5 {
			return nil, fmt.Errorf("line %d: the time must come after the one before, and the acceleration be below 100,000 g", row.Line)
		}
		signal.Add((row.Values[0]-start)*toMillis, row.Values[1])
	}
	return edr.Means(&signal, trial.Span{End: int(length)}), nil
}

// Sled judges a record against a reference accelerometer, one value in g for each ms. The judge aligns the two
// by the record's delta-V. The reference's offset is taken from its rest before the pulse, or else after it.
func Sled(judges []*judge.Judge, reference []float64, record trial.Slot) (Crash, error) {
	rules := judges[0].Rules
	window, span := edr.Millis(rules.Recording.Window), edr.Millis(rules.Crash.MaxSpan)
	g := slices.Clone(reference)
	if len(g) < 2*overlap {
		return Crash{}, errors.New("the reference is too short to hold a crash")
	}
	floats.AddConst(-restLevel(g), g)
	motion, reached := edr.Integrate(0, g), 1
	for ; math.Abs(motion.Change(reached-window, reached)) < rules.Recording.DeltaV; reached++ {
		if reached == len(g) {
			return Crash{}, fmt.Errorf("the reference does not reach the recording level of %v; check its unit", rules.Recording)
		}
	}
	onset := onsetOf(g, math.Copysign(1, motion.Change(reached-window, reached)), max(reached-window, 0), reached)
	from := max(onset-span, 0)
	if rest := g[from:max(onset-pause, from)]; len(rest) > overlap {
		floats.AddConst(-stat.Mean(rest, nil), g)
	}
	// The record shows only its span, and a sled brakes after that.
	to, late := min(len(g), reached+span), float64(edr.Millis(judges[0].WriteTimeout)+longestCrash)
	recording := &trial.Recording{
		Played: trial.Span{Start: from - onset - 1, End: to - onset + span}, Uncertainty: 2, Stimulated: true,
		Snapshots: []trial.Snapshot{{Began: late, Ended: late, Slots: []trial.Slot{record}, Whole: true}},
	}
	x := &recording.Acceleration[trial.X]
	x.Name, x.Cycle = "reference", 1
	for i := from; i < to; i++ {
		x.Add(float64(i-onset), g[i])
	}
	x.Add(float64(to-onset), 0)
	return Crash{Result: Decide(judges, recording)}, nil
}

// restLevel is the mean of the first end of a reference that is flat. It is 0 if the file is cut to the pulse.
func restLevel(g []float64) float64 {
	for _, end := range [][]float64{g[:2*overlap], g[len(g)-2*overlap:]} {
		rise, steps := stat.Mean(end[:overlap], nil)-stat.Mean(end[overlap:], nil), make([]float64, len(end)-1)
		// The spread of the steps measures the noise, whatever the slope.
		noise := stat.StdDev(floats.SubTo(steps, end[1:], end[:len(steps)]), nil)
		if level := stat.Mean(end, nil); math.Abs(rise) < noise+floor/4 && math.Abs(level) < mostOffset {
			return level
		}
	}
	return 0
}
