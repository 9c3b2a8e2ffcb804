package store

import (
	"fmt"
	"slices"

	"edrbench/internal/search"
	"edrbench/internal/trial"
)

// Completeness says whether a campaign did all that was asked of it. The exit status, the status,
// the console and every report take it from here, so that they agree.
type Completeness struct {
	Complete bool `json:"complete"`
	// Shortfall says why the campaign is not complete.
	Shortfall string `json:"shortfall,omitempty"`
}

// Completeness judges a campaign, given its incidents.
func (c Campaign) Completeness(incidents []trial.Incident) Completeness {
	shortfall := c.shortfall(incidents)
	return Completeness{Complete: shortfall == "", Shortfall: shortfall}
}

func (c Campaign) shortfall(incidents []trial.Incident) string {
	suite := c.Search.Suite
	stoppedAsAsked := c.End == EndExhausted && suite.StopAfter > 0 && c.Failures >= suite.StopAfter
	trouble := slices.IndexFunc(incidents, c.cutShortBy)
	switch {
	case trouble >= 0:
		return fmt.Sprintf("trouble with the rig cut the campaign short after %d tests (%s): %s",
			c.Tested, incidents[trouble].Kind, incidents[trouble].Detail)
	case c.Mode == ModeLog && c.LeftOut == 0:
		// A log may hold only crashes without a trivial event, which are control trials.
	case c.Mode == ModeLog:
		return fmt.Sprintf("%d of the tests got no verdict", c.LeftOut)
	case c.Tested == 0:
		return "no test has a verdict, so the campaign shows nothing about the ECU"
	case c.SuiteTestsLeft() > 0 && c.Conformance != nil:
		return fmt.Sprintf("only %d of the %d conformance tests got a verdict", c.Tested, len(suite.Tests))
	case c.SuiteTestsLeft() > 0 && !stoppedAsAsked:
		return fmt.Sprintf("only %d of the suite's %d tests got a verdict", c.Tested, len(suite.Tests))
	case !c.Finished():
		return fmt.Sprintf("the campaign is unfinished after %d tests", c.Tested)
	case c.End == EndStopped && c.Budget != (Budget{}) && !c.searchedToTheEnd():
		return fmt.Sprintf("the campaign was stopped after %d tests, before the end of its budget", c.Tested)
	case c.LeftOut > 0:
		return fmt.Sprintf("the rig could not reach a verdict on %d of the %d proposed tests", c.LeftOut, c.Tested+c.LeftOut)
	}
	return ""
}

// SuiteTestsLeft counts the tests of the campaign's suite that got no verdict. It is 0 for a search.
func (c Campaign) SuiteTestsLeft() int {
	if c.Search.Strategy != search.Listed {
		return 0
	}
	return max(0, len(c.Search.Suite.Tests)-c.Tested)
}

// searchedToTheEnd reports whether the search used up its budget, for a campaign that was stopped in its outline.
func (c Campaign) searchedToTheEnd() bool {
	return c.Budget.Trials > 0 && c.Tested >= c.Budget.Trials || c.Outlined > 0 && c.Budget.Cycles > 0 && c.Cycle >= c.Budget.Cycles
}

func (c Campaign) cutShortBy(i trial.Incident) bool {
	// Only a person or the clock can end a campaign during an outage. That ends the incident at the same moment.
	endedDuring := (c.End == EndStopped || c.End == EndDuration) && i.Ended.Equal(c.Ended)
	// In a fleet, the other rigs take over.
	return i.Kind != trial.IncidentLeftOut && i.Rig == "" && (i.Ended.IsZero() || endedDuring)
}
