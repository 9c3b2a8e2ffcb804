package report

import (
	"testing"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func TestBenchFlagsNameTheBusAndTheStoredCampaign(t *testing.T) {
	const stored = `--data '/srv/it'\''s $HOME' --campaign 3`
	for want, bench := range map[string]trial.Target{
		"--bus sim " + stored:                        {Bus: trial.BusSocketCAN, Interface: "vcan0", Simulated: true},
		"--bus socketcan --interface can1 " + stored: {Bus: trial.BusSocketCAN, Interface: "can1"},
		stored: {Bus: trial.BusManual},
	} {
		if got := BenchFlags(store.Campaign{ID: 3, Bench: bench, Database: "/srv/it's $HOME/edrbench.db"}); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
