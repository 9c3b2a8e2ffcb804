// Package sample draws the numbers and points of a search, reproducibly.
package sample

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
)

// Generator returns the random numbers of one cycle of a run. They do not depend on how many
// earlier cycles drew, so a run can resume without repeating its proposals.
func Generator(seed uint64, cycle int) *rand.Rand {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], uint64(cycle))
	return rand.New(rand.NewChaCha8(key))
}

// Mirror reflects a value at the bounds until it lies between them.
func Mirror(value, low, high float64) float64 {
	if value >= low && value <= high {
		return value
	}
	width := high - low
	return high - math.Abs(math.Mod(math.Abs(value-low), 2*width)-width)
}
