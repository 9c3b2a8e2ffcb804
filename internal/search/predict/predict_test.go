package predict

import (
	"slices"
	"testing"

	"edrbench/internal/trial"
)

func TestTwoDimensionsTakeTheNearestVerdict(t *testing.T) {
	domain := trial.Domain{Space: trial.DefaultSpace()}
	at := func(start, end int) trial.Point { return trial.Point{Start: start, End: end} }
	archive := trial.NewArchive(domain.Contains)
	predictor, probes := New(domain, archive, 1), []trial.Point{at(-1000, -110), at(-1000, -199), at(-4000, -200), at(-1000, -201)}
	for _, step := range []struct {
		told trial.Outcome
		want []float64
	}{
		{trial.Outcome{Point: at(-1000, -110), Verdict: trial.Error}, []float64{0, 0, 0, 0}},
		{trial.Outcome{Point: at(-1000, -300), Verdict: trial.Pass}, []float64{0, 0, 0, 0}},
		{trial.Outcome{Point: at(-1000, -100), Verdict: trial.Fail}, []float64{1, 1, 0.5, 0}},
		{trial.Outcome{Point: at(-1000, -300), Verdict: trial.Fail}, []float64{1, 1, 1, 1}},
	} {
		archive.Add(step.told)
		if got := predictor.Predict(probes); !slices.Equal(got, step.want) {
			t.Errorf("after %v: got %v, want %v", step.told, got, step.want)
		}
	}
}
