package campaign

import (
	"slices"
	"sync"

	"edrbench/internal/search"
	"edrbench/internal/search/strategies"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// predictor is a second copy of a campaign's search, updated from the store. Predictions then
// never touch the copy that the loop uses.
type predictor struct {
	mu       sync.Mutex
	campaign int64
	strategy search.Strategy
	// last is the latest cycle that the strategy was told. Its number is -1 before the first.
	last store.Cycle
}

// PredictFor estimates for each point the probability that it fails, from a campaign's complete cycles.
func (c *Controller) PredictFor(campaign int64, points []trial.Point) ([]float64, error) {
	c.predictor.mu.Lock()
	defer c.predictor.mu.Unlock()
	if err := c.predictor.catchUp(c.store, campaign); err != nil {
		return nil, err
	}
	return c.predictor.strategy.Predict(points), nil
}

// Restore returns a stored campaign's search, told of every complete cycle. The store may be read-only.
func Restore(from *store.Store, campaign int64) (search.Strategy, error) {
	var p predictor
	err := p.catchUp(from, campaign)
	return p.strategy, err
}

func (p *predictor) catchUp(from *store.Store, id int64) error {
	campaign, err := from.Campaign(id)
	if err != nil {
		return err
	}
	if p.campaign == id && p.last.Number >= 0 {
		// A failure may have been added to the last cycle since it was told.
		now, err := from.Cycle(id, p.last.Number)
		if err != nil {
			return err
		}
		if !slices.Equal(now.Outcomes, p.last.Outcomes) {
			p.campaign = 0
		}
	}
	if p.campaign != id {
		strategy, err := strategies.New(campaign.Search, campaign.Seed(), campaign.ResolutionMs)
		if err != nil {
			return err
		}
		p.campaign, p.strategy, p.last = id, strategy, store.Cycle{Number: -1}
	}
	for cycle, err := range from.Cycles(id, p.last.Number+1, campaign.Cycle) {
		if err != nil {
			return err
		}
		if cycle.Number < campaign.Cycle || campaign.Finished() || len(cycle.Open()) == 0 {
			p.strategy.Tell(cycle.Told())
			p.last = cycle
		}
	}
	return nil
}
