package characterize

import (
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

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

func TestADullECUGetsAShortBurst(t *testing.T) {
	dull := edr.Detector{Kind: edr.WakeUp, Window: 1, Level: edr.Range{Low: 3, High: 5}, Gather: edr.Range{High: 1.5}, Hold: edr.Exactly(1), Lag: edr.Range{High: 2}}
	if deltaV := floats.Sum(gentlestBurst(dull)) * edr.SpeedPerG; deltaV < dull.Gather.High || deltaV > 3.5 {
		t.Errorf("the burst has %.1f km/h", deltaV)
	}
}
