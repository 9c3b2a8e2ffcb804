package edr

import (
	"math"
	"slices"

	"edrbench/internal/trial"
)

// Series is some samples of a record's delta-V. A nil value is a fill value.
type Series struct {
	Field  *Field
	Times  []int
	Values []*float64
}

// Series reads a field's samples up to a time. Without a record they have no values.
func (f *Field) Series(record []byte, until int) Series {
	s := Series{Field: f}
	for i := range f.Count {
		if t := f.Time(i); t <= until {
			var value *float64
			if record != nil {
				value = f.Value(record, i)
			}
			s.Times, s.Values = append(s.Times, t), append(s.Values, value)
		}
	}
	return s
}

// Misfit is the squared error of the series against a motion from a time zero on, and the gain that gives it.
// It leaves out what is no error of time: a gain within the range, and an ECU that rounds down or up.
func (s Series) Misfit(motion Motion, zero int, gains Range) (least, gain float64) {
	var n, e, r, ee, er, rr float64
	atZero := motion.At(zero)
	for i, t := range s.Times {
		if s.Values[i] != nil {
			expected, recorded := motion.At(zero+t)-atZero, *s.Values[i]
			n, e, r = n+1, e+expected, r+recorded
			ee, er, rr = ee+expected*expected, er+expected*recorded, rr+recorded*recorded
		}
	}
	least = math.Inf(1)
	half := s.Field.Resolution() / 2
	for _, bias := range []float64{0, -half, half} {
		cross, square, best := er-bias*e, rr-2*bias*r+n*bias*bias, 1.0
		if ee > 0 {
			best = min(max(cross/ee, gains.Low), gains.High)
		}
		if misfit := square - 2*best*cross + best*best*ee; misfit < least {
			least, gain = misfit, best
		}
	}
	return least, gain
}

// Zeros lists the time zeros within a span that explain the series nearly as well as the best does, if that does.
func (s Series) Zeros(motion Motion, span trial.Span, gains Range) (zeros []int, gain float64) {
	// Rounding alone gives each sample a squared error of a twelfth of a step.
	rounding := math.Pow(s.Field.Resolution(), 2) / 12
	misfits, best := make([]float64, span.End-span.Start), 0
	for i := range misfits {
		var g float64
		if misfits[i], g = s.Misfit(motion, span.Start+i, gains); misfits[i] <= misfits[best] {
			best, gain = i, g
		}
	}
	values := slices.DeleteFunc(slices.Clone(s.Values), func(value *float64) bool { return value == nil })
	if len(values) < 3 || misfits[best] > 6*rounding*float64(len(values)) {
		return nil, 0
	}
	for i, misfit := range misfits {
		if misfit <= misfits[best]+4*rounding {
			zeros = append(zeros, span.Start+i)
		}
	}
	return zeros, gain
}
