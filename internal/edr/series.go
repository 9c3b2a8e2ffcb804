package edr

import "math"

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
	for i, t := range s.Times {
		if s.Values[i] != nil {
			expected, recorded := motion.Change(zero, zero+t), *s.Values[i]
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
