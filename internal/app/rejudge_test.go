package app_test

import (
	"reflect"
	"testing"

	"go.uber.org/zap"

	"edrbench/internal/app/apptest"
	"edrbench/internal/campaign"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/worker"
)

func TestAStoredRecordingIsJudgedAgainToTheSameResult(t *testing.T) {
	for _, scenario := range []string{"trivial", "two-events", "dssad", "states"} {
		t.Run(scenario, func(t *testing.T) {
			benchFile := "scenario: {name: " + scenario + "}\nsearch: {strategy: random, seed: 2}\ncampaign: {trials: 25}"
			compiled := apptest.MustCompile(t, benchFile)
			st, err := store.Open(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			defer st.Close()
			setup := compiled.Campaign("test")
			rig := worker.Worker{Bench: apptest.Open(t, benchFile).Tester, Settings: setup.Hash()}
			status, err := campaign.NewController(st, rig, zap.NewNop()).Run(t.Context(), setup)
			if err != nil {
				t.Fatal(err)
			}
			trials, err := st.Trials(store.Filter{Campaign: status.Campaign})
			if err != nil || len(trials) < 25 {
				t.Fatal(len(trials), err)
			}
			for _, stored := range trials {
				evidence, err := st.Evidence(stored.ID)
				if err != nil {
					t.Fatal(err)
				}
				again := compiled.Judge.Decide(evidence.Recording)
				got, want := trial.Fault{Reason: again.Reason, Detail: again.Detail}, trial.Fault{Reason: stored.Reason, Detail: stored.Detail}
				if got != want || !reflect.DeepEqual(again.Evidence, evidence) {
					t.Errorf("trial %d: got %+v, want %+v, with the same evidence", stored.ID, got, want)
				}
			}
		})
	}
}
