package report

import (
	"edrbench/internal/finding"
	"edrbench/internal/finding/boxed"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// FindingsOf groups a campaign's failures into findings, each with the command that replays it on the same bench.
func FindingsOf(from *store.Store, campaign store.Campaign) (finding.Report, error) {
	archive, err := from.Archive(campaign.ID)
	if err != nil {
		return finding.Report{}, err
	}
	if campaign.Search.Episode.Steps > 0 {
		return likeliestFailures(archive, campaign, replayFlags(campaign)), nil
	}
	reruns := map[trial.Point]finding.Reproduction{}
	for _, outcome := range archive {
		if outcome.Reruns > 0 {
			reruns[outcome.Point] = finding.Reproduction{Runs: outcome.Reruns, Failures: outcome.Reproduced}
		}
	}
	var report finding.Report
	if len(campaign.Search.Parameters) > 0 {
		report = boxed.Explain(campaign.Search.Domain(), store.Plain(archive), reruns)
	} else {
		report = finding.Explain(campaign.Search.Space, store.Plain(archive), reruns)
	}
	report.SetReplayFlags(BenchFlags(campaign))
	return report, nil
}
