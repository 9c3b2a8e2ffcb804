package readout

import (
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize/english"

	"edrbench/internal/store"
)

// WriteCampaign says what a campaign ran, on what, and what it cost.
func WriteCampaign(out io.Writer, c store.Campaign, tallies store.Tallies) {
	name := ""
	if c.Name != "" {
		name = fmt.Sprintf(" %q", c.Name)
	}
	state := map[store.EndReason]string{"": "unfinished", store.EndStopped: "stopped", store.EndExhausted: "no test left"}[c.End]
	if state == "" {
		state = "finished"
	}
	fmt.Fprintf(out, "Campaign %d%s (%s): strategy %s, seed %d\n", c.ID, name, state, c.Search.Strategy, c.Seed())
	fmt.Fprintf(out, "Bench: %s\n", Bench(c.Bench))
	fmt.Fprintf(out, "Trials: %d in %d cycles; %d passed, %d failed\n", c.Tested, c.Cycle, c.Tested-c.Failures, c.Failures)
	undecided := 0
	for _, tally := range tallies {
		if !tally.Verdict.Decisive() {
			undecided += tally.Trials
		}
	}
	if phases := tallies.RigTime(); phases.Total() > 0 {
		fmt.Fprintf(out, "Rig time: %v, %.1f %% of it playing; with %s, %s and %s without a verdict\n",
			phases.Total().Round(time.Second), 100*float64(phases.Play)/float64(phases.Total()),
			english.Plural(tallies.Count(store.KindControl), "control trial", ""),
			english.Plural(tallies.Count(store.KindRerun), "rerun", ""), english.Plural(undecided, "attempt", ""))
	}
	if c.LeftOut > 0 {
		fmt.Fprintf(out, "Left out: %d tuples on which the rig could not reach a verdict\n", c.LeftOut)
	}
}
