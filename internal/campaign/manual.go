package campaign

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// AddFailures enters failures found by other means, and reports what became of each. Without an
// unfinished campaign they wait for the next. A *store.BadPointsError refuses them all.
func (c *Controller) AddFailures(points []trial.Point) (additions []store.Addition, err error) {
	err = c.command(func() error {
		if !c.driving {
			return ErrIdle
		}
		additions, err = c.addFailures(points)
		return err
	})
	return additions, err
}

func (c *Controller) addFailures(points []trial.Point) ([]store.Addition, error) {
	running := c.current != nil && !c.current.Finished()
	if running && c.current.Conformance != nil {
		return nil, &InputError{errors.New("a conformance check takes no failures by hand")}
	}
	if running && c.current.told {
		// The search was told of this cycle. The next one would be stored by now, unless the disk is full.
		return nil, store.ErrDiskFull
	}
	additions, err := c.store.AddFailures(points, c.setup.Search.Space)
	if err == nil && running {
		err = c.current.reload(c.store)
	}
	return additions, err
}

// Verdict is a person's verdict, pass or fail, on a proposed test.
type Verdict struct {
	Point   trial.Point   `json:"point"`
	Verdict trial.Verdict `json:"verdict"`
}

// Verdicts enters verdicts on some or all tests of a manual campaign's current cycle. A pass may be
// corrected to a failure, but not the reverse. A *store.BadPointsError refuses them all.
func (c *Controller) Verdicts(verdicts []Verdict) error {
	return c.commandUnfinished(func(current *liveCampaign) error {
		if current.Mode != store.ModeManual {
			return ErrNotManual
		}
		entries, corrected, err := current.sortVerdicts(verdicts)
		if err != nil {
			return err
		}
		if len(entries) > 0 {
			if err := c.commit(current, entries); err != nil {
				return err
			}
		}
		if len(corrected) > 0 {
			_, err = c.addFailures(corrected)
		}
		return err
	})
}

// sortVerdicts separates first verdicts from passes that turn into failures.
func (c *liveCampaign) sortVerdicts(verdicts []Verdict) (entries []*store.Entry, corrected []trial.Point, err error) {
	standing := map[trial.Point]trial.Verdict{}
	for _, outcome := range c.cycle.Outcomes {
		standing[outcome.Point] = outcome.Verdict
	}
	due := c.Due(c.cycle)
	var bad []store.BadPoint
	for i, given := range verdicts {
		refuse := func(problem string) {
			bad = append(bad, store.BadPoint{Index: i, Problem: fmt.Sprintf("%v %s", given.Point, problem)})
		}
		switch earlier := standing[given.Point]; {
		case !given.Verdict.Decisive():
			refuse(`needs the verdict "pass" or "fail"`)
		case earlier == given.Verdict:
		case earlier == trial.Fail:
			refuse("is a failure, and a failure cannot be removed")
		case earlier == trial.Pass:
			corrected, standing[given.Point] = append(corrected, given.Point), trial.Fail
		case !slices.Contains(due, given.Point):
			refuse(fmt.Sprintf("is not a test of cycle %d", c.Cycle))
		default:
			entries, standing[given.Point] = append(entries, c.entryByHand(given)), given.Verdict
		}
	}
	if bad != nil {
		return nil, nil, &store.BadPointsError{Points: bad}
	}
	// The results must not depend on the order in which a person enters the verdicts.
	slices.SortFunc(entries, func(a, b *store.Entry) int { return slices.Index(due, a.Point) - slices.Index(due, b.Point) })
	return entries, corrected, nil
}

func (c *liveCampaign) entryByHand(given Verdict) *store.Entry {
	reason := trial.ReasonOK
	if given.Verdict == trial.Fail {
		reason = trial.ReasonReported
	}
	return &store.Entry{Concludes: true, Trial: store.Trial{
		Campaign: c.ID, Cycle: c.Cycle, Kind: store.KindSearch, Point: given.Point, Time: time.Now().UTC(),
		Verdict: given.Verdict, Reason: reason, Detail: "the verdict was entered by hand",
	}}
}
