package report

import (
	"testing"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

func TestReplayNamesTheBusAndTheStoredCampaign(t *testing.T) {
	const stored = `--data '/srv/it'"'"'s $HOME' --campaign 3`
	failure := trial.Outcome{Point: trial.Point{Start: -900, End: -40}, Verdict: trial.Fail, Reason: trial.ReasonNoRecord}
	for want, bench := range map[string]trial.Target{
		"--bus sim " + stored:                        {Bus: trial.BusSocketCAN, Interface: "vcan0", Simulated: true},
		"--bus socketcan --interface can1 " + stored: {Bus: trial.BusSocketCAN, Interface: "can1"},
		stored: {Bus: trial.BusManual},
	} {
		c := store.Campaign{ID: 3, Bench: bench, Database: "/srv/it's $HOME/edrbench.db"}
		c.Search.Space = trial.DefaultSpace()
		if got := findingsOf(c, []store.Outcome{{Outcome: failure}}, fleet{}, nil).Findings[0].Replay; got != "edrbench replay --t-start -900 --t-end -40 "+want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
