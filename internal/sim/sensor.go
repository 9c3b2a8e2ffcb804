package sim

import (
	"math"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/dbc"
	"edrbench/internal/edr"
	"edrbench/internal/rig/wiring"
)

// signalTimeout is how long the last acceleration counts once its frames stop.
const signalTimeout = 250 * time.Millisecond

// reading is the acceleration in g over one millisecond: the mean of each axis, and the greatest size on either.
type reading struct{ mean, lateral, peak float64 }

// sensor holds each acceleration until the next, and integrates it over the task's milliseconds.
type sensor struct {
	x, y          float64
	since, expiry time.Duration
	pending       reading

	shaken     []float64
	shakenFrom int
}

func (s *sensor) hold(at time.Duration, x, y float64) {
	s.integrate(at)
	s.x, s.y, s.expiry = x, y, at+signalTimeout
}

func (s *sensor) integrate(until time.Duration) {
	if until <= s.since {
		return
	}
	if s.since < s.expiry {
		if s.x != 0 {
			s.pending.mean += s.x * float64(until-s.since) / float64(time.Millisecond)
			s.pending.peak = max(s.pending.peak, math.Abs(s.x))
		}
		if s.y != 0 {
			s.pending.lateral += s.y * float64(until-s.since) / float64(time.Millisecond)
			s.pending.peak = max(s.pending.peak, math.Abs(s.y))
		}
	}
	s.since = until
}

// read closes the millisecond that ends at tick.
func (s *sensor) read(tick int) reading {
	if i := tick - 1 - s.shakenFrom; i >= 0 && i < len(s.shaken) {
		return reading{mean: s.shaken[i], peak: math.Abs(s.shaken[i])}
	}
	s.integrate(time.Duration(tick) * time.Millisecond)
	r := s.pending
	s.pending = reading{}
	return r
}

func (s *sensor) shake(crash time.Duration, motion shaking) {
	s.shaken, s.shakenFrom = motion.samples, int(crash.Round(time.Millisecond)/time.Millisecond)+motion.first
}

// Shaker is the programme of a simulated rig that moves the ECU when a parameter frame tells it to.
// The firmware feels only the acceleration.
type Shaker struct {
	// Crash is the acceleration in g of each millisecond.
	Crash []float64
	// Level gives the trivial event's level in g by its duration, if the frame does not carry it.
	Level func(duration int) float64
	// HalfPeriod is 0 for a rectangle, or the milliseconds after which the trivial event changes sign.
	HalfPeriod int
}

type shaking struct {
	first   int
	samples []float64
}

func (s Shaker) samples(request *wiring.Request, frame *can.Frame) shaking {
	const farthest = 1 << 18
	millis := func(signal *dbc.Signal) int {
		return int(math.Round(min(max(signal.Decode(frame), -farthest), farthest)))
	}
	start, end := millis(request.Start), millis(request.End)
	motion := shaking{first: min(start, 0)}
	motion.samples = make([]float64, max(end, len(s.Crash))-motion.first)
	direction := 0.0
	for _, g := range s.Crash {
		direction += g
	}
	gain := 1.0
	if request.DeltaV != nil {
		gain = request.DeltaV.Decode(frame) / math.Abs(direction*edr.SpeedPerG)
	}
	for i, g := range s.Crash {
		motion.samples[i-motion.first] = gain * g
	}
	if end <= start {
		return motion
	}
	level := s.Level(end - start)
	if request.Level != nil {
		level = request.Level.Decode(frame)
	}
	for t := start; t < end; t++ {
		g := math.Copysign(level, direction)
		if s.HalfPeriod > 0 && (t-start)/s.HalfPeriod%2 == 1 {
			g = -g
		}
		motion.samples[t-motion.first] += g
	}
	return motion
}
