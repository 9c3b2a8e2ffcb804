package sample

import "edrbench/internal/trial"

var haltonBases = [trial.MaxDimensions]uint64{2, 3, 5, 7, 11, 13, 17, 19}

// Halton walks the Halton sequence, shifted and mapped onto a domain. A copy walks on independently.
type Halton struct {
	// Position is the number of points drawn so far.
	Position uint64

	domain trial.Domain
	shift  trial.Vector
}

// NewHalton returns the start of the sequence that the seed shifts.
func NewHalton(domain trial.Domain, seed uint64) Halton {
	// Cycle 0 proposes nothing, so no batch uses its random numbers.
	h, generator := Halton{domain: domain}, Generator(seed, 0)
	for axis := range h.shift {
		h.shift[axis] = generator.Float64()
	}
	return h
}

// Next draws the next point.
func (h *Halton) Next() trial.Point {
	h.Position++
	return h.domain.At(h.domain.Place(func(axis int) float64 {
		shifted := radicalInverse(h.Position, haltonBases[axis]) + h.shift[axis]
		return shifted - float64(int(shifted))
	}))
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
