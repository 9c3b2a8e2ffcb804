package judge

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// Each file holds a trial of the reference bench, with the verdict that release 261ed4b gave it.
func TestStoredRecordingsKeepTheirVerdicts(t *testing.T) {
	j := newJudge(t, "gb39732")
	j.WriteTimeout = 750 * time.Millisecond
	for name, tolerance := range map[string]float64{"speed": 2, "pedal": 6, "engine_speed": 200, "service_brake": 0.5} {
		j.Elements = append(j.Elements, edr.Element{Field: j.Layout.Find(name), Absolute: tolerance})
	}
	paths, err := filepath.Glob("testdata/recordings/*.json.gz")
	if err != nil || len(paths) == 0 {
		t.Fatal("no recordings", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file, err := os.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			text, err := gzip.NewReader(file)
			if err != nil {
				t.Fatal(err)
			}
			var golden struct {
				Verdict   trial.Verdict   `json:"verdict"`
				Reason    trial.Reason    `json:"reason"`
				Recording trial.Recording `json:"recording"`
			}
			if err := json.NewDecoder(text).Decode(&golden); err != nil {
				t.Fatal(err)
			}
			if got := j.Decide(&golden.Recording); got.Verdict != golden.Verdict || got.Reason != golden.Reason {
				t.Errorf("got %s (%s), want %s", got.Reason, got.Detail, golden.Reason)
			}
		})
	}
}
