package campaign

import (
	"context"
	"testing"

	"edrbench/internal/trial"
)

// An older version did not store the fact, so its campaigns meet a bench that seems to have changed.
func TestAnEarlyEchoDoesNotMakeAnotherBench(t *testing.T) {
	b := newBench(t, 20)
	b.rig.script = func(context.Context, trial.Request) (trial.Result, bool) {
		if b.rig.runs() == 9 {
			b.rig.with(func() { b.rig.bench.EarlyEcho = true })
		}
		return resultOf(trial.Error, trial.ReasonLinkDown), b.rig.runs() == 9
	}
	b.run()
	equal(t, "archive", b.archive(), undisturbed(t, 20))
}
