package worker_test

import (
	"testing"

	"edrbench/internal/app/apptest"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

// Two processes on one ECU can pick the same drive by chance, and so get records with the same bytes.
func TestARecordLikeAnOldOneIsNotMissing(t *testing.T) {
	for name, earlier := range map[string][]uint64{
		"beside its twin":                  {7},
		"in a full store":                  {1, 7, 2},
		"in the place of its twin":         {7, 1, 2},
		"after an attempt that was a twin": {7, 7},
	} {
		t.Run(name, func(t *testing.T) {
			r := apptest.Open(t, "")
			for _, variation := range earlier {
				if _, err := r.Run(t.Context(), trial.Request{Control: true, Variation: variation}); err != nil {
					t.Fatal(err)
				}
			}
			twin := trial.Request{Control: true, Variation: 7}
			if result, err := r.Run(t.Context(), twin); err != nil || result.Verdict != trial.Inconclusive || result.Reason != trial.ReasonLookAlike {
				t.Errorf("got %s, %s (%s) and %v", result.Verdict, result.Reason, result.Detail, err)
			}
			if result, _, err := worker.RunSingle(t.Context(), r, twin); err != nil || result.Verdict != trial.Pass {
				t.Errorf("with further attempts, got %s (%s) and %v", result.Reason, result.Detail, err)
			}
		})
	}
}
