package random

import (
	"math"
	"testing"

	"edrbench/internal/search"
	"edrbench/internal/trial"
)

func TestBatchesOfFourAreUniform(t *testing.T) {
	const cycles = 2000
	s := New(trial.Domain{Space: trial.Space{From: -5000, To: 0, MinDuration: 1}}, 1)
	// The midpoints of the triangle's sides cut it into four equal parts; these are the outer three.
	var early, late, long float64
	share := func(part *float64, holds bool) {
		if holds {
			*part += 1.0 / (4 * cycles)
		}
	}
	for number := 1; number <= cycles; number++ {
		batch := s.Ask(0, nil)
		if len(batch.Tests) != 4 {
			t.Fatalf("cycle %d has %d tests", number, len(batch.Tests))
		}
		for _, test := range batch.Tests {
			share(&early, test.Point.End < -2500)
			share(&late, test.Point.Start > -2500)
			share(&long, test.Point.Duration() > 2500)
		}
		s.Tell(search.Cycle{Number: number, Batch: batch})
	}
	if max(math.Abs(early-0.25), math.Abs(late-0.25), math.Abs(long-0.25)) > 0.02 {
		t.Errorf("the quarters got %.3f, %.3f and %.3f of the tests", early, late, long)
	}
}
