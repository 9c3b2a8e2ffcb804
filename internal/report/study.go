package report

import (
	"strings"

	"edrbench/internal/search/strategies"
	"edrbench/internal/store"
)

// StateSignalKey is the setting without which trials have no paths.
const StateSignalKey = "scenario.state_signal"

// Study is what a campaign has shown besides its findings. A part is nil unless the scenario gives it.
type Study struct {
	Stress     *Stress     `json:"stress,omitempty"`
	Paths      *Paths      `json:"paths,omitempty"`
	Regression *Regression `json:"regression,omitempty"`
}

// Fact is one figure of a study, in words.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// StudyOf works out a campaign's stress-test figures, its coverage of the ECU's states, and what its suite showed.
func StudyOf(from *store.Store, campaign store.Campaign) (Study, error) {
	var study Study
	hasEpisodes, hasStates := campaign.Search.Episode.Steps > 0, campaign.Provenance.Setting(StateSignalKey) != ""
	hasSuite := campaign.Search.Strategy == strategies.Listed
	if !hasEpisodes && !hasStates && !hasSuite {
		return study, nil
	}
	archive, err := from.Archive(campaign.ID)
	if hasEpisodes {
		study.Stress = stressOf(archive, campaign.Search.Episode)
	}
	if hasStates {
		study.Paths = pathsOf(archive, campaign.Search.Path.Graph)
	}
	if hasSuite {
		study.Regression = regressionOf(archive, campaign.Search.Suite.Tests)
	}
	return study, err
}

// Title names the parts that the study has.
func (s Study) Title() string {
	var parts []string
	if s.Stress != nil {
		parts = append(parts, "Stress test")
	}
	if s.Paths != nil {
		parts = append(parts, "State coverage")
	}
	if s.Regression != nil {
		parts = append(parts, "Regression suite")
	}
	return strings.Join(parts, " · ")
}

// Facts lists the figures of every part.
func (s Study) Facts() []Fact {
	var facts []Fact
	if s.Stress != nil {
		facts = append(facts, s.Stress.facts()...)
	}
	if s.Paths != nil {
		facts = append(facts, s.Paths.facts()...)
	}
	if s.Regression != nil {
		facts = append(facts, s.Regression.facts()...)
	}
	return facts
}
