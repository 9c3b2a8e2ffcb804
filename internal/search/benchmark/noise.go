package benchmark

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"edrbench/internal/input"
	"edrbench/internal/trial"
)

const maxBlurMs = 1000

// Noise is how the imagined rig's verdicts differ from the failure regions.
type Noise struct {
	// Flaky is the chance that a test inside a region passes, and Spurious the chance that any test fails.
	Flaky    float64 `json:"flaky"`
	Spurious float64 `json:"spurious"`
	// BlurMs is how far each time may be moved either way, as by the phase of an ECU's task.
	BlurMs int `json:"blur_ms"`
}

func (n Noise) validate() error {
	chance := func(name string, value float64) error {
		if value >= 0 && value <= 1 {
			return nil
		}
		return fmt.Errorf("%s is %g; it is a probability from 0 to 1", name, value)
	}
	return cmp.Or(chance("flaky", n.Flaky), chance("spurious", n.Spurious), input.InRange("blur", n.BlurMs, 0, maxBlurMs))
}

// run plays a test, and returns the regions that made it fail, and whether it failed for any cause.
func (n Noise) run(p trial.Point, shapes []shape, luck *rand.Rand) (struck []int, failed bool) {
	p.Start += luck.IntN(2*n.BlurMs+1) - n.BlurMs
	p.End += luck.IntN(2*n.BlurMs+1) - n.BlurMs
	for i, s := range shapes {
		if s.holds(p) && luck.Float64() >= n.Flaky {
			struck = append(struck, i)
		}
	}
	return struck, len(struck) > 0 || luck.Float64() < n.Spurious
}
