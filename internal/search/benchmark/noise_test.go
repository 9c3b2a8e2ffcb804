package benchmark

import (
	"math"
	"testing"

	"edrbench/internal/search"
	"edrbench/internal/search/sample"
	"edrbench/internal/trial"
)

func TestNoiseChangesVerdictsAtItsRate(t *testing.T) {
	inside, outside, edge := trial.Point{Start: -3000, End: -50}, trial.Point{Start: -3000, End: -1000}, trial.Point{Start: -3000, End: -16}
	for _, test := range []struct {
		noise Noise
		at    trial.Point
		want  float64
	}{
		{Noise{Flaky: 0.3}, inside, 0.7}, {Noise{Flaky: 0.3}, outside, 0}, {Noise{Spurious: 0.1}, outside, 0.1},
		{Noise{BlurMs: 10}, inside, 1}, {Noise{BlurMs: 10}, edge, 6.0 / 21},
	} {
		const runs = 4000
		luck, share := sample.Generator(1, 0), 0.0
		for range runs {
			if _, failed := test.noise.run(test.at, defects(), luck); failed {
				share += 1.0 / runs
			}
		}
		if math.Abs(share-test.want) > 0.025 {
			t.Errorf("%+v: %v fails in %.3f of its runs, want %.3f", test.noise, test.at, share, test.want)
		}
	}
}

func TestASpuriousFailureFindsNoRegion(t *testing.T) {
	options := small()
	options.Strategies, options.Noise = []string{search.Random}, Noise{Flaky: 1, Spurious: 1}
	r, err := bench{Options: options, landscape: newLandscape(options.Search.Space)}.measure(t.Context(), search.Random, 1)
	if err != nil || r.failures != 0 || r.firstFailure != -1 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestRefusesNoiseOutOfRange(t *testing.T) {
	for _, noise := range []Noise{{Flaky: 50}, {Spurious: math.NaN()}, {BlurMs: -1}} {
		options := small()
		if options.Noise = noise; options.Validate() == nil {
			t.Errorf("%+v is accepted", noise)
		}
	}
}
