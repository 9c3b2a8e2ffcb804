// Package findings explains a stored campaign.
package findings

import (
	"edrbench/internal/explain"
	"edrbench/internal/explain/boxed"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Of groups a campaign's failures into findings, each with the command that replays it on the same bench.
func Of(from *store.Store, campaign store.Campaign) (explain.Report, error) {
	archive, err := from.Archive(campaign.ID)
	if err != nil {
		return explain.Report{}, err
	}
	if campaign.Search.Episode.Steps > 0 {
		return likeliestFailures(archive, campaign, replayFlags(campaign)), nil
	}
	reruns := map[trial.Point]explain.Reproduction{}
	for _, outcome := range archive {
		if outcome.Reruns > 0 {
			reruns[outcome.Point] = explain.Reproduction{Runs: outcome.Reruns, Failures: outcome.Reproduced}
		}
	}
	var report explain.Report
	if len(campaign.Search.Parameters) > 0 {
		report = boxed.Explain(campaign.Search.Domain(), store.Plain(archive), reruns)
	} else {
		report = explain.Explain(campaign.Search.Space, store.Plain(archive), reruns)
	}
	report.SetReplayFlags(BenchFlags(campaign))
	return report, nil
}
