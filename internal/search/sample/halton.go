package sample

import "edrbench/internal/trial"

// Halton walks the Halton sequence of bases 2 and 3, shifted and mapped onto a space.
// A copy walks on independently.
type Halton struct {
	// Position is the number of points drawn so far.
	Position uint64

	space          trial.Space
	shiftU, shiftV float64
}

// NewHalton returns the start of the sequence that the seed shifts.
func NewHalton(space trial.Space, seed uint64) Halton {
	// Cycle 0 proposes nothing, so its numbers are free.
	generator := Generator(seed, 0)
	// The conversions keep the generator's scaling from being fused with a later addition.
	return Halton{space: space, shiftU: float64(generator.Float64()), shiftV: float64(generator.Float64())}
}

// Next draws the next point.
func (h *Halton) Next() trial.Point {
	h.Position++
	return Place(h.space, wrap(radicalInverse(h.Position, 2)+h.shiftU), wrap(radicalInverse(h.Position, 3)+h.shiftV))
}

// radicalInverse mirrors the digits of n at the radix point.
func radicalInverse(n, base uint64) float64 {
	mirrored, scale := 0.0, 1.0
	for ; n > 0; n /= base {
		mirrored = float64(mirrored*float64(base)) + float64(n%base)
		scale *= float64(base)
	}
	return mirrored / scale
}

func wrap(x float64) float64 { return x - float64(int(x)) }

// HaltonCoordinate is one coordinate, shifted, of a point of the Halton sequence in up to eight dimensions.
func HaltonCoordinate(position uint64, axis int, shift float64) float64 {
	return wrap(radicalInverse(position, [trial.MaxDimensions]uint64{2, 3, 5, 7, 11, 13, 17, 19}[axis]) + shift)
}
