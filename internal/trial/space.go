package trial

import (
	"errors"
	"fmt"
	"math"
)

// MaxSpan bounds how far from the crash a search may reach, in milliseconds.
const MaxSpan = 120_000

// Space is the set of points that a search may propose. All values are in milliseconds.
type Space struct {
	// From and To bound the regulation's pre-crash window T.
	From int `json:"T_Start"`
	To   int `json:"t_0"`
	// Offset widens the window on both sides.
	Offset      int `json:"offset"`
	MinDuration int `json:"d_min"`
}

// DefaultSpace is the five-second window that most regulations ask for.
func DefaultSpace() Space { return Space{From: -5000, To: 0, Offset: 10, MinDuration: 1} }

// Low is the earliest t_start in the space.
func (s Space) Low() int { return s.From - s.Offset }

// High is the latest t_end in the space.
func (s Space) High() int { return s.To + s.Offset }

// Window is |T|, the length of the pre-crash window.
func (s Space) Window() int { return s.To - s.From }

// Contains reports whether p is in the space.
func (s Space) Contains(p Point) bool {
	return p.Start >= s.Low() && p.End <= s.High() && p.Start < p.End && p.Duration() >= s.MinDuration
}

// Place maps the unit square, upper bounds excluded, onto the space so that every tuple gets the same area.
func (s Space) Place(u, v float64) Point {
	// The space is a triangle whose row k, from 0, holds the k+1 tuples with the same t_end.
	// u picks a row in proportion to its length, and v a tuple in it.
	rows := int64(s.High() - s.Low() - s.MinDuration + 1)
	index := int64(u * float64(rows*(rows+1)/2))
	row := (int64(math.Sqrt(float64(8*index+1))) - 1) / 2
	return Point{Start: s.Low() + int(v*float64(row+1)), End: s.Low() + s.MinDuration + int(row)}
}

// Check says why p is not in the space.
func (s Space) Check(p Point) error {
	switch {
	case min(p.Start, p.End) < s.Low() || max(p.Start, p.End) > s.High():
		return fmt.Errorf("%v is outside the search space, %d to %d ms", p, s.Low(), s.High())
	case p.Duration() < s.MinDuration:
		return fmt.Errorf("%v: t_end must be at least %d ms (d_min) after t_start", p, s.MinDuration)
	}
	return nil
}

// Validate reports a space that is empty or too large to play.
func (s Space) Validate() error {
	switch {
	case s.From >= s.To:
		return fmt.Errorf("T_Start (%d) must be before t_0 (%d)", s.From, s.To)
	case s.Offset < 0:
		return errors.New("offset must not be negative")
	case s.From < -MaxSpan || s.To > MaxSpan || s.Offset > MaxSpan:
		return fmt.Errorf("T_Start, t_0 and offset must be within %d ms of the crash", MaxSpan)
	case s.MinDuration < 1:
		return errors.New("d_min must be at least 1 ms")
	case s.MinDuration > s.High()-s.Low():
		return fmt.Errorf("d_min (%d) is longer than the search space (%d ms)", s.MinDuration, s.High()-s.Low())
	}
	return nil
}
