package store

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func withSecret(secret string) Provenance {
	return Provenance{
		Settings: []Setting{
			{"diagnostics.security.key_command", `["keygen","--secret","` + secret + `"]`},
			{"steps.before_trial", strings.ReplaceAll(`[{"session":3},{"command":["relay","?"]},{"request":"27 02 ?"},`+
				`{"write":{"did":1,"data":"?"}},{"routine":{"id":2,"arguments":"?"}}]`, "?", secret)},
		},
	}
}

func TestSecretsAreNeverReadBackButAChangeIsNoticed(t *testing.T) {
	for name, stored := range map[string]Provenance{"sealed": withSecret("5EC2E7").Sealed(), "of an older version": withSecret("5EC2E7")} {
		t.Run(name, func(t *testing.T) {
			s, err := Open(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			created, err := s.Create(Plan{Origin: OriginConfig, Provenance: stored}, false)
			if err == nil {
				err = s.Finish(created.ID, EndStopped, time.Now())
			}
			finished, _, readErr := s.FinishedPlan()
			if err != nil || readErr != nil {
				t.Fatal(err, readErr)
			}
			for _, plan := range []Plan{created.Plan, finished} {
				shown, _ := json.Marshal(plan)
				if text := string(shown); strings.Contains(text, "5EC2E7") || strings.Contains(text, "seal") || !strings.Contains(text, "keygen") {
					t.Errorf("shown as %s", text)
				}
				if !plan.Provenance.SameSecrets(withSecret("5EC2E7").Sealed()) || plan.Provenance.SameSecrets(withSecret("07").Sealed()) {
					t.Error("only the same secrets must match")
				}
			}
		})
	}
}

func TestOnlyArgumentsAreHidden(t *testing.T) {
	for setting, want := range map[Setting]string{
		{"xcp.key_command", `["key\"gen"]`}:              `["key\"gen"]`,
		{"xcp.key_command", `["keygen","","a\",\"b\\"]`}: `["keygen","(hidden)"]`,
		{"xcp.key_command", `["keygen","cut`}:            `(hidden)`,
		{"sim.faults", `["hang","window"]`}:              `["hang","window"]`,
		{"steps.erase", `[{"routine":{"id":2,"arguments":"01","failed":["02","03"]}},{"command":["a","b"],"timeout":5}]`}: `[{"routine":{"id":2,"arguments":"(hidden)","failed":["02","03"]}},{"command":["a","(hidden)"],"timeout":5}]`,
	} {
		if got := setting.public(); got != want {
			t.Errorf("%v: got %s, want %s", setting, got, want)
		}
	}
}
