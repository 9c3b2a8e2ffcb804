package edr

import (
	"math"

	"edrbench/internal/trial"
)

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
	m := Motion{First: first}
	m.integrate(accelerations)
	return m
}

func (m *Motion) integrate(accelerations []float64) {
	speeds, speed := resized(m.Speeds, len(accelerations)+1), 0.0
	for i, g := range accelerations {
		speeds[i] = speed
		speed += g * SpeedPerG
	}
	speeds[len(accelerations)], m.Speeds = speed, speeds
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

// Change is the change of speed from one time to another.
func (m Motion) Change(from, to int) float64 { return m.At(to) - m.At(from) }

// Peak is the largest change of speed within any window of the given length that ends by until.
func (m Motion) Peak(window, until int) float64 {
	peak := 0.0
	for t := m.First; t <= min(until, m.Last()+window); t++ {
		peak = max(peak, math.Abs(m.At(t)-m.At(t-window)))
	}
	return peak
}

// Means gives a signal's mean for each millisecond of a span. Each value is held until the next, as a receiver does.
func Means(signal *trial.Signal, span trial.Span) []float64 {
	means := make([]float64, span.End-span.Start)
	for i, value := range signal.Values {
		from, to := max(signal.Times[i], float64(span.Start)), float64(span.End)
		if i+1 < len(signal.Times) {
			to = min(to, signal.Times[i+1])
		}
		for t := math.Floor(from); t < to && value != 0; t++ {
			means[int(t)-span.Start] += value * max(min(to, t+1)-max(from, t), 0)
		}
	}
	return means
}
