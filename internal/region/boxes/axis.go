// Package boxes fits verdicts in up to eight dimensions with boxes that bound as few axes as they can.
package boxes

import (
	"math"
	"slices"

	"edrbench/internal/trial"
)

// Axis is something that a rule can bound: a dimension, or the sum or difference of two.
type Axis struct {
	Name string
	// The value is that of dimension First, plus Sign times that of Second. Sign is 0 for one dimension.
	First, Second int
	Sign          float64
	Min, Max      float64
	// Step is the distance between neighbouring values.
	Step    float64
	Nominal bool
}

// Of is a point's value on the axis.
func (a *Axis) Of(v *trial.Vector) float64 { return v[a.First] + a.Sign*v[a.Second] }

// Span is the length of the axis.
func (a *Axis) Span() float64 { return max(a.Max-a.Min, a.Step) }

// Timed reports whether the axis is made of t_start or t_end, and so is in milliseconds.
func (a *Axis) Timed() bool { return a.First < 2 }

// Rounded drops the digits that arithmetic adds below the axis's step.
func (a *Axis) Rounded(value float64) float64 {
	scale := max(1, math.Round(1/a.Step))
	return math.Round(value*scale)/scale + 0
}

// Bit stands for a category in a set of them.
func (a *Axis) Bit(value float64) uint64 { return 1 << uint(value-a.Min) }

// Axes lists the domain's dimensions, then the event's duration, then the other sums and differences.
// There are at most 64.
type Axes []Axis

// NewAxes pairs whole-numbered dimensions of like size, since those may well share a unit.
func NewAxes(domain trial.Domain) Axes {
	const shortest, mostUnlike = 20, 30
	low, high, least := float64(domain.Space.Low()), float64(domain.Space.High()), float64(domain.Space.MinDuration)
	axes := Axes{{Name: "t_start", Min: low, Max: high - least, Step: 1}, {Name: "t_end", First: 1, Min: low + least, Max: high, Step: 1}}
	paired := slices.Clone(axes)
	for i, p := range domain.Parameters {
		axes = append(axes, Axis{Name: p.Name, First: 2 + i, Min: p.Min, Max: p.Max, Step: p.Step(), Nominal: p.Nominal})
		if p.Type == trial.Int && !p.Nominal && p.Max-p.Min >= shortest {
			paired = append(paired, axes[2+i])
		}
	}
	duration := Axis{Name: "duration", First: 1, Sign: -1, Min: least, Max: high - low, Step: 1}
	if slices.Contains(domain.Parameters.Names(), duration.Name) {
		duration.Name = "t_end - t_start"
	}
	axes = append(axes, duration)
	for i, a := range paired {
		for _, b := range paired[i+1:] {
			if a.Span() > mostUnlike*b.Span() || b.Span() > mostUnlike*a.Span() {
				continue
			}
			axes = append(axes, Axis{Name: a.Name + " + " + b.Name, First: a.First, Second: b.First, Sign: 1, Min: a.Min + b.Min, Max: a.Max + b.Max, Step: 1})
			if !b.Timed() {
				axes = append(axes, Axis{Name: a.Name + " - " + b.Name, First: a.First, Second: b.First, Sign: -1, Min: a.Min - b.Max, Max: a.Max - b.Min, Step: 1})
			}
		}
	}
	return axes
}

// Plain is the dimensions and the duration.
func (axes Axes) Plain() Axes {
	return axes[:1+slices.IndexFunc(axes, func(a Axis) bool { return a.Sign != 0 })]
}

// Condition bounds one axis. An open side is infinite, as both are for a nominal axis.
type Condition struct {
	*Axis
	Lo, Hi float64
	// Barred is the set of the categories that are left out.
	Barred uint64
}

func unbounded(axis *Axis) Condition { return Condition{Axis: axis, Lo: math.Inf(-1), Hi: math.Inf(1)} }

// HasLo reports whether the low side is bounded.
func (c *Condition) HasLo() bool { return !math.IsInf(c.Lo, -1) }

// HasHi reports whether the high side is bounded.
func (c *Condition) HasHi() bool { return !math.IsInf(c.Hi, 1) }

func (c *Condition) binds() bool { return c.HasLo() || c.HasHi() || c.Barred != 0 }

func (c *Condition) admits(value float64) bool {
	return value >= c.Lo && value <= c.Hi && (c.Barred == 0 || c.Barred&c.Bit(value) == 0)
}

// Range is the bounds, with the ends of the axis for open sides.
func (c *Condition) Range() (lo, hi float64) { return max(c.Lo, c.Min), min(c.Hi, c.Max) }

// Categories lists those that a condition on a nominal axis admits.
func (c *Condition) Categories() []int {
	var admitted []int
	for value := c.Min; value <= c.Max; value++ {
		if c.admits(value) {
			admitted = append(admitted, int(value))
		}
	}
	return admitted
}

// Depth is how far a point lies within the bounds. It is negative outside, and infinite on a nominal axis.
func (c *Condition) Depth(v *trial.Vector) float64 {
	value := c.Of(v)
	if c.Barred != 0 && !c.admits(value) {
		return math.Inf(-1)
	}
	return min(value-c.Lo, c.Hi-value)
}

// fringe is how near to a side mixed verdicts are put down to a blurred edge.
func (c *Condition) fringe() float64 {
	const shareOfAxis = 0.03
	lo, hi := c.Range()
	return min(shareOfAxis*c.Span(), (hi-lo)/4)
}

// Box is the points that meet all of its conditions.
type Box []Condition

// Holds reports whether a point is in the box.
func (b Box) Holds(v *trial.Vector) bool {
	for i := range b {
		if !b[i].admits(b[i].Of(v)) {
			return false
		}
	}
	return true
}

// within is Holds for the box grown by so many fringes.
func (b Box) within(v *trial.Vector, fringes float64) bool {
	for i := range b {
		if b[i].Depth(v) < -fringes*b[i].fringe() {
			return false
		}
	}
	return true
}

// onlyMiss returns the condition that alone keeps a point out of the box, or -1.
func (b Box) onlyMiss(v *trial.Vector) int {
	missed := -1
	for i := range b {
		if !b[i].admits(b[i].Of(v)) {
			if missed >= 0 {
				return -1
			}
			missed = i
		}
	}
	return missed
}
