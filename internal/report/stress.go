package report

import (
	"cmp"
	"fmt"

	"edrbench/internal/store"
	"edrbench/internal/trial/episode"
)

// seriesPoints limits the length of a series, which is only plotted.
const seriesPoints = 500

// Stress sums up the episodes of a stress test.
type Stress struct {
	StressPoint
	// FirstFailure counts from 1, and is 0 without a failure.
	FirstFailure int           `json:"first_failure"`
	FailureRate  float64       `json:"failure_rate"`
	Series       []StressPoint `json:"series"`
}

// StressPoint is the state of a stress test after some episodes.
type StressPoint struct {
	Episodes int `json:"episodes"`
	Failures int `json:"failures"`
	// BestLogLikelihood is that of the likeliest failure, and nil without one.
	BestLogLikelihood *float64 `json:"best_log_likelihood"`
	LeastMiss         float64  `json:"least_miss"`
	MeanMiss          float64  `json:"mean_miss"`
}

func logLikelihood(model episode.Model, outcome store.Outcome) float64 {
	// The store takes only points that are episodes of the campaign's model.
	values, _ := model.Values(outcome.Point)
	return model.LogLikelihood(values)
}

func stressOf(archive []store.Outcome, model episode.Model) *Stress {
	s, every := &Stress{Series: []StressPoint{}}, len(archive)/seriesPoints+1
	for i, outcome := range archive {
		miss := 0.0
		if outcome.Failed() {
			s.Failures, s.FirstFailure = s.Failures+1, cmp.Or(s.FirstFailure, i+1)
			if likelihood := logLikelihood(model, outcome); s.BestLogLikelihood == nil || likelihood > *s.BestLogLikelihood {
				s.BestLogLikelihood = &likelihood
			}
		} else if outcome.Feedback != nil {
			miss = outcome.Feedback.Miss
		}
		if s.Episodes++; i == 0 || miss < s.LeastMiss {
			s.LeastMiss = miss
		}
		s.MeanMiss += (miss - s.MeanMiss) / float64(s.Episodes)
		s.FailureRate = float64(s.Failures) / float64(s.Episodes)
		if i%every == 0 || i == len(archive)-1 {
			s.Series = append(s.Series, s.StressPoint)
		}
	}
	return s
}

func (s *Stress) facts() []Fact {
	miss := Fact{"Miss distance", fmt.Sprintf("least %.2f, mean %.2f", s.LeastMiss, s.MeanMiss)}
	if s.Failures == 0 {
		return []Fact{{"Failing episodes", fmt.Sprintf("none of %d", s.Episodes)}, miss}
	}
	return []Fact{
		{"First failure", fmt.Sprintf("episode %d", s.FirstFailure)},
		{"Failing episodes", fmt.Sprintf("%d of %d (%.1f %%)", s.Failures, s.Episodes, 100*s.FailureRate)},
		{"Best log-likelihood of a failure", fmt.Sprintf("%.2f", *s.BestLogLikelihood)},
		miss,
	}
}
