package report

import (
	"strings"

	"edrbench/internal/search"
	"edrbench/internal/store"
)

// StateSignalKey is the setting without which trials have no paths.
const StateSignalKey = "scenario.state_signal"

// Study is what a campaign has shown besides its findings. A part is nil unless the scenario gives it.
type Study struct {
	Stress     *Stress     `json:"stress,omitempty"`
	Paths      *Paths      `json:"paths,omitempty"`
	Regression *Regression `json:"regression,omitempty"`
	// Matrix is set for a conformance check, which has no other part and no findings.
	*Matrix
	// Title names the parts that the study has, and Facts lists their figures.
	Title string `json:"-"`
	Facts []Fact `json:"-"`
}

// Fact is one named figure, in words.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func studyOf(c store.Campaign, archive []store.Outcome) (s Study) {
	if c.Search.Episode.Steps > 0 {
		s.Stress = stressOf(archive, c.Search.Episode)
	}
	if c.Provenance.Setting(StateSignalKey) != "" {
		s.Paths = pathsOf(archive, c.Search.Path.Graph)
	}
	if c.Search.Strategy == search.Listed {
		s.Regression = regressionOf(archive, c.Search.Suite.Tests)
	}
	return s.worded()
}

// WithoutSuite is for a page that shows the suite's tests in a table.
func (s Study) WithoutSuite() Study { return Study{Stress: s.Stress, Paths: s.Paths}.worded() }

// worded adds the title and the facts.
func (s Study) worded() Study {
	var titles []string
	if s.Stress != nil {
		titles, s.Facts = append(titles, "Stress test"), append(s.Facts, s.Stress.facts()...)
	}
	if s.Paths != nil {
		titles, s.Facts = append(titles, "State coverage"), append(s.Facts, s.Paths.facts()...)
	}
	if s.Regression != nil {
		titles, s.Facts = append(titles, "Regression suite"), append(s.Facts, s.Regression.facts()...)
	}
	s.Title = strings.Join(titles, " · ")
	return s
}
