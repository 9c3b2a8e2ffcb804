package worker_test

import (
	"testing"

	"go.uber.org/zap"

	"edrbench/internal/app/apptest"
	"edrbench/internal/campaign"
	"edrbench/internal/store"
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
			if result, err := r.Tester.Run(t.Context(), twin); err != nil || result.Verdict != trial.Inconclusive || result.Reason != trial.ReasonLookAlike {
				t.Errorf("got %s, %s (%s) and %v", result.Verdict, result.Reason, result.Detail, err)
			}
			if result, _, err := worker.RunSingle(t.Context(), r.Tester, twin); err != nil || result.Verdict != trial.Pass {
				t.Errorf("with further attempts, got %s (%s) and %v", result.Reason, result.Detail, err)
			}
		})
	}
}

func TestRerunsRarelyLookLikeAnOldRecord(t *testing.T) {
	const benchFile = "search: {strategy: boundary, seed: 3}\nsim: {faults: ['window:-5000..0:-2500..0']}\ncampaign: {trials: 120, outline_trials: 0}"
	setup := apptest.MustCompile(t, benchFile).Campaign("")
	st, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	// The Tester itself repeats no trial, as on hardware.
	rig := worker.Worker{Bench: apptest.Open(t, benchFile).Tester, Settings: setup.Hash()}
	if _, err := campaign.NewController(st, rig, zap.NewNop()).Run(t.Context(), setup); err != nil {
		t.Fatal(err)
	}
	reruns, err := st.Trials(store.Filter{Campaign: 1, Kind: store.KindRerun})
	wasted := 0
	for _, rerun := range reruns {
		if rerun.Reason == trial.ReasonLookAlike {
			wasted++
		}
	}
	t.Logf("%d of %d reruns", wasted, len(reruns))
	if err != nil || len(reruns) < 40 || wasted*25 > len(reruns) {
		t.Errorf("%d of %d reruns looked like an old record (%v)", wasted, len(reruns), err)
	}
}
