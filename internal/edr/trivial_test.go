package edr_test

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"edrbench/internal/edr"
)

func TestAnEventStillSustainsTheECUWithItsMargin(t *testing.T) {
	detector := edr.Detector{
		Kind: edr.WakeUp, Window: 1, Level: edr.Range{Low: 2.2, High: 2.8}, Gather: edr.Range{High: 0.03},
		Hold: edr.Range{Low: 1, High: 14}, Lag: edr.Range{Low: 4.3, High: 9},
	}
	wave := edr.Trivial{Waveform: edr.Rotating, Period: 40}
	for duration := 5; duration < 130; duration++ {
		least, wakes := detector.LeastLevel(wave, duration)
		for _, margin := range []float64{1.05, 1.1, 1.25} {
			event := wave.Shape(duration)
			for _, g := range event {
				floats.Scale(least*margin, g)
			}
			if !wakes || !detector.Sustains(event, duration) {
				t.Errorf("an event of %d ms does not sustain the ECU at %g times %.2f g", duration, margin, least)
			}
		}
	}
}
