package campaign

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// AddFailures enters failures found by other means, and reports what became of each. Without an id and without
// an unfinished campaign they wait for the next. A *store.BadPointsError refuses them all.
func (c *Controller) AddFailures(id int64, points []trial.Point) (additions []store.Addition, err error) {
	err = c.command(func() error {
		if err := c.requireUnfinished(id); err != nil && (id != Current || !c.driving) {
			return err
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

// Verdicts enters verdicts on some or all tests of a manual campaign's current cycle. A verdict that stands may be
// given again. A pass of any cycle may be corrected to a failure, even after the campaign has ended, but not the
// reverse. A *store.BadPointsError refuses them all.
func (c *Controller) Verdicts(id int64, verdicts []Verdict) error {
	return c.command(func() error {
		live, err := c.manualCampaign(id)
		if err != nil {
			return err
		}
		entries, corrected, err := live.sortVerdicts(c.store, verdicts)
		if err == nil && len(entries) > 0 {
			err = c.commit(live, entries)
		}
		switch {
		case err != nil || len(corrected) == 0:
		case !live.Finished():
			_, err = c.addFailures(corrected)
		default:
			err = errors.Join(c.store.CorrectPasses(live.Campaign, corrected), live.reload(c.store))
		}
		return err
	})
}

// manualCampaign finds the campaign that verdicts are for. The caller holds mu.
func (c *Controller) manualCampaign(id int64) (live *liveCampaign, err error) {
	if !c.driving || c.current == nil {
		return nil, ErrIdle
	}
	if live = c.current; !c.isCurrent(id) {
		live, err = loadLive(c.store, id)
	}
	if err == nil && live.Mode != store.ModeManual {
		err = ErrNotManual
	}
	return live, err
}

// sortVerdicts separates first verdicts from passes that turn into failures.
func (c *liveCampaign) sortVerdicts(from *store.Store, verdicts []Verdict) (entries []*store.Entry, corrected []trial.Point, err error) {
	points := make([]trial.Point, len(verdicts))
	for i, given := range verdicts {
		points[i] = given.Point
	}
	archived, err := from.ArchivedAt(c.ID, points)
	if err != nil {
		return nil, nil, err
	}
	standing := map[trial.Point]trial.Verdict{}
	for point, outcome := range archived {
		standing[point] = outcome.Verdict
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
		case c.Finished():
			return nil, nil, ErrIdle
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
