package campaign

import "math/rand/v2"

// purpose separates the variations of the trials at one position.
type purpose uint64

const (
	forSearch purpose = iota
	forRerun
	forControl
	// forOpening is the control trial of a start or resume, which an uninterrupted campaign does not run.
	forOpening
	purposes
)

const (
	// attemptStride gives a repeated trial the value of one that is this many positions away, which
	// is further than any ECU keeps records. No two trials that follow each other then differ by a
	// large Fibonacci number, which a golden-ratio sequence would map to nearly the same drive.
	attemptStride = 51
	// variationBases keeps values small enough to be exact in floating point.
	variationBases = 1 << 20
)

// variation selects a trial's pre-crash drive. Trials close together get different, nearby values,
// which the rig's low-discrepancy sequence maps far apart.
func variation(seed uint64, position int, why purpose, attempt int) uint64 {
	base := rand.NewPCG(seed, 0).Uint64() % variationBases
	return base + uint64(position+attempt*attemptStride)*uint64(purposes) + uint64(why)
}
