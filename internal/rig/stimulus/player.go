package stimulus

import (
	"math"
	"slices"
	"sync/atomic"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/trial"
)

// goldenStep is 2^64 divided by the golden ratio: its multiples stay far apart on the circle.
const goldenStep = 0x9E3779B97F4A7C15

// restbusOffset puts the other frames between two acceleration frames, so as not to delay them.
const restbusOffset = 400 * time.Microsecond

// Player is the endless can.Source of a bench: the restbus always, and a plan while one is armed.
type Player struct {
	wiring *wiring.Wiring
	tracks []track
	armed  atomic.Pointer[Plan]

	// latest is the last plan that was armed. Its drive goes on between trials.
	latest  *Plan
	ordered *Plan
	orders  uint64
}

type track struct {
	message  *wiring.Message
	due      time.Duration
	sequence uint64
	// firstDrive numbers the message's drives among all, so that each gets a phase of its own.
	firstDrive uint64
}

// NewPlayer starts the restbus at the first whole millisecond after now.
func (s *Stimulus) NewPlayer(now time.Duration) *Player {
	p := &Player{wiring: s.Wiring, latest: &Plan{}}
	start := (now + armingTime).Truncate(time.Millisecond)
	var drives uint64
	for i, message := range s.Wiring.Cyclic {
		due := start
		if s.Wiring.Acceleration == nil || i > 0 {
			due += (time.Duration(i)*time.Millisecond + restbusOffset) % message.Cycle
		}
		p.tracks = append(p.tracks, track{message: message, due: due, firstDrive: drives})
		drives += uint64(len(message.Drives))
	}
	return p
}

// Arm plays a plan. Nil brings the acceleration to rest.
func (p *Player) Arm(plan *Plan) { p.armed.Store(plan) }

// Next encodes the frame that is due first.
func (p *Player) Next(frame *can.Frame) time.Duration {
	for {
		if due, silenced := p.next(frame); !silenced {
			return due
		}
	}
}

func (p *Player) next(frame *can.Frame) (due time.Duration, silenced bool) {
	next := &p.tracks[0]
	for i := 1; i < len(p.tracks); i++ {
		if p.tracks[i].due < next.due {
			next = &p.tracks[i]
		}
	}
	due, plan := next.due, p.armed.Load()
	if plan != nil && plan != p.latest {
		p.latest = plan
	}
	if request := p.wiring.Request; request != nil && plan != nil && plan != p.ordered && plan.Origin-request.Delay <= due {
		*frame = plan.order
		request.Message.Protection.Apply(frame, p.orders)
		p.ordered, p.orders = plan, p.orders+1
		return plan.Origin - request.Delay, false
	}

	next.message.Fill(frame, next.sequence, func(i int) float64 {
		return p.latest.position(next.firstDrive+uint64(i), next.message.Drives[i].Period, due)
	})
	if plan != nil {
		silenced = plan.apply(next.message, due, frame)
	}
	next.message.Protection.Apply(frame, next.sequence)
	next.due, next.sequence = due+next.message.Cycle, next.sequence+1
	return due, silenced
}

// apply puts the plan's own values into a frame, and reports whether the frame is to be dropped.
func (p *Plan) apply(message *wiring.Message, due time.Duration, frame *can.Frame) (silenced bool) {
	if wires := p.stimulus.Wiring; wires.Acceleration != nil && message == wires.Acceleration.Message {
		i := int((due-p.Origin)/time.Millisecond) - p.first
		for axis, raws := range p.raws {
			if i >= 0 && i < len(raws) {
				wires.Axes[axis].Signal.Put(frame, raws[i])
			}
		}
	}
	for i := range p.overrides {
		if o := &p.overrides[i]; o.message == message && o.signal != nil && p.holds(o.Span, due) {
			o.signal.Put(frame, o.raw)
		}
	}
	return p.silenced(message, due)
}

func (p *Plan) silenced(message *wiring.Message, due time.Duration) bool {
	return slices.ContainsFunc(p.overrides, func(o override) bool {
		return o.message == message && o.signal == nil && p.holds(o.Span, due)
	})
}

// holds reports whether a span includes a time on the bus's clock. Nothing is timed by an origin that is not yet known.
func (p *Plan) holds(span trial.Span, t time.Duration) bool {
	return span.Holds(p.Millis(t)) && (!p.unplaced || span == trial.Always())
}

// position is where in its period a drive stands at time t. Each step of the variation moves every drive
// on by the golden section, so trials close together never look alike. A late rig does not make a drive jump.
func (p *Plan) position(drive uint64, period, t time.Duration) float64 {
	phase := float64((p.variation%(1<<phaseBits)+drive*drive)*goldenStep>>11) / (1 << 53)
	_, position := math.Modf(phase + 1 + float64((t-p.Origin+p.delay+ranOn(p.variation))%period)/float64(period))
	return position
}
