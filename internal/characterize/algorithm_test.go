package characterize

import (
	"testing"
	"time"

	"edrbench/internal/edr"
)

func TestARecordOfTheWholeRecordingWindowDoesNotShowThatAnEventLasted(t *testing.T) {
	s := study{rules: edr.Rules{Profile: new(edr.Profile)}, model: edr.Model{Detector: edr.Detector{Kind: edr.WakeUp}}}
	s.rules.Recording.Window = 150 * time.Millisecond
	burst := rectangle(10, 16)
	for _, c := range []struct {
		gap, zero int
		asleep    bool
	}{{48, -140, true}, {48, -60, false}, {124, -138, false}} {
		if got := s.triggeredAsleep(sighting{zeros: []int{c.zero}}, newProbe(burst, c.gap, 10, leastStrength), len(burst)); got != c.asleep {
			t.Errorf("a gap of %d ms and time zero at %d ms: asleep is %t", c.gap, c.zero, got)
		}
	}
}
