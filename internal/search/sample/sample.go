// Package sample draws tuples from a search space, reproducibly.
package sample

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"edrbench/internal/trial"
)

// Generator returns the random numbers of one cycle of a run. They do not depend on how many
// earlier cycles drew, so a run can resume without repeating its proposals.
func Generator(seed uint64, cycle int) *rand.Rand {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], uint64(cycle))
	return rand.New(rand.NewChaCha8(key))
}

// Size is the number of tuples in the space.
func Size(space trial.Space) int64 {
	return triangular(int64(space.High() - space.Low() - space.MinDuration + 1))
}

// Place maps the unit square, upper bounds excluded, onto the space so that every tuple gets the same area.
func Place(space trial.Space, u, v float64) trial.Point {
	// The space is a triangle whose row k, from 0, holds the k+1 tuples with the same t_end.
	// u picks a row in proportion to its length, and v a tuple in it.
	index := int64(u * float64(Size(space)))
	row := (int64(math.Sqrt(float64(8*index+1))) - 1) / 2
	return trial.Point{
		Start: space.Low() + int(v*float64(row+1)),
		End:   space.Low() + space.MinDuration + int(row),
	}
}

func triangular(n int64) int64 { return n * (n + 1) / 2 }
