package edr

import "math"

const (
	// Gravity is 1 g in m/s².
	Gravity = 9.80665
	// SpeedPerG is the change of speed, in km/h, that 1 g makes in one millisecond.
	SpeedPerG = Gravity * 3.6 / 1000
)

// Motion is the change of speed so far, at each millisecond. It is constant outside its samples.
type Motion struct {
	First  int
	Speeds []float64
}

// Integrate turns accelerations in g, each lasting one millisecond from first on, into a Motion.
func Integrate(first int, accelerations []float64) Motion {
	speeds := make([]float64, len(accelerations)+1)
	for i, g := range accelerations {
		speeds[i+1] = speeds[i] + g*SpeedPerG
	}
	return Motion{First: first, Speeds: speeds}
}

// Last is the time of the last sample.
func (m Motion) Last() int { return m.First + len(m.Speeds) - 1 }

// At is the change of speed up to time t.
func (m Motion) At(t int) float64 {
	if len(m.Speeds) == 0 {
		return 0
	}
	return m.Speeds[min(max(t-m.First, 0), len(m.Speeds)-1)]
}

// Peak is the largest change of speed within any window of the given length that ends by until.
func (m Motion) Peak(window, until int) float64 {
	peak := 0.0
	for t := m.First; t <= min(until, m.Last()+window); t++ {
		peak = max(peak, math.Abs(m.At(t)-m.At(t-window)))
	}
	return peak
}

// Between is the motion from one time to another, at rest before and after.
func (m Motion) Between(from, to int) Motion {
	part := Motion{First: from, Speeds: make([]float64, to-from+1)}
	for i := range part.Speeds {
		part.Speeds[i] = m.At(from+i) - m.At(from)
	}
	return part
}
