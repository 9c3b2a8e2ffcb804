package strategies

import "testing"

func TestDrawnSeedsDifferAndSurviveAFloat(t *testing.T) {
	seen := map[uint64]bool{}
	for range 100 {
		seed := DrawSeed()
		if seed >= 1<<53 || seen[seed] {
			t.Fatalf("drew %d", seed)
		}
		seen[seed] = true
	}
}
