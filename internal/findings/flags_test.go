package findings

import (
	"testing"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func TestBenchFlagsSetUpTheSameBench(t *testing.T) {
	simulated := func(faults string) trial.Bench {
		return trial.Bench{Bus: trial.BusSocketCAN, Interface: "vcan0", Simulated: true, ECU: "edrbench simulated ECU (faults: " + faults + ")"}
	}
	shipped := []store.File{{Role: "bench", Path: "shipped:bench.yaml"}, {Role: "profile", Path: "shipped:gb39732"}}
	own := []store.File{{Role: "bench", Path: "/srv/it's $HOME/b.yaml"}, {Role: "profile", Path: "shipped:r160"}}
	for _, test := range []struct {
		files []store.File
		bench trial.Bench
		want  string
	}{
		{shipped, simulated("dead-time incomplete-write window"), "--bus sim"},
		{shipped, simulated("hang window:-9..-8:-7..-6"), "--bus sim --fault hang --fault window:-9..-8:-7..-6"},
		{shipped, trial.Bench{Bus: trial.BusManual}, ""},
		{own, trial.Bench{Bus: trial.BusSocketCAN, Interface: "can1"}, `--config '/srv/it'\''s $HOME/b.yaml' --profile r160 --bus socketcan --interface can1`},
	} {
		campaign := store.Campaign{Plan: store.Plan{Provenance: store.Provenance{Files: test.files}}, Bench: test.bench}
		if got := BenchFlags(campaign); got != test.want {
			t.Errorf("got  %s\nwant %s", got, test.want)
		}
	}
}
