package web

import (
	"errors"
	"net/http"
	"reflect"
	"slices"

	"edrbench/internal/campaign"
	"edrbench/internal/report"
	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial/episode"
)

// startRequest holds all that a request may choose. The bench, with its files and hooks, is not in it.
type startRequest struct {
	Name   string        `json:"name"`
	Mode   store.Mode    `json:"mode"`
	Paused bool          `json:"paused"`
	Budget store.Budget  `json:"budget"`
	Search searchRequest `json:"search"`
}

// searchRequest hides the settings' own list of failures behind one that notices a missing parameter.
type searchRequest struct {
	search.Settings
	Failures []givenPoint `json:"error_hit_set"`
}

func (s searchRequest) settings() (settings search.Settings, err error) {
	settings = s.Settings
	if len(s.Failures) > 0 {
		settings.KnownFailures, err = wholePoints(s.Failures)
	}
	return settings, err
}

// defaults shares no memory with the configuration, because a request is decoded over it.
func (h *Handler) defaults() startRequest {
	setup := h.options.Setup
	request := searchRequest{Settings: setup.Search, Failures: []givenPoint{}}
	request.KnownFailures, request.Parameters, request.Episode, request.Path.Graph = nil, nil, episode.Model{}, nil
	request.Suite = search.Suite{}
	if seed := setup.Search.Seed; seed != nil {
		request.Seed = new(*seed)
	}
	for _, p := range setup.Search.KnownFailures {
		request.Failures = append(request.Failures, givenPoint{Start: new(p.Start), End: new(p.End), Params: p.Params})
	}
	return startRequest{Mode: store.ModeRig, Budget: setup.Settings.Budget(), Search: request}
}

// proposal is a start request with its errors and warnings.
type proposal struct {
	startRequest
	search   search.Settings
	problems []search.Problem
}

func (h *Handler) readProposal(r *http.Request) (p proposal, err error) {
	p.startRequest = h.defaults()
	configured := p.Search.Failures
	// JSON would fill the configured points in place, and so complete a point that lacks a parameter.
	p.Search.Failures = nil
	if err := readJSON(r, &p.startRequest); err != nil {
		return p, err
	}
	if p.Search.Failures == nil {
		p.Search.Failures = configured
	}
	if p.search, err = p.Search.settings(); err != nil {
		return p, err
	}
	if len(p.search.Parameters) > 0 || !reflect.ValueOf(p.search.Episode).IsZero() || len(p.search.Path.Graph) > 0 {
		return p, refuse(http.StatusBadRequest, "search.parameters, search.episode and search.path.graph are bound to the bench, and only the bench file can set them")
	}
	bound := h.options.Setup.Search
	p.search.Parameters, p.search.Episode, p.search.Path.Graph = bound.Parameters, bound.Episode, bound.Path.Graph
	p.problems = p.search.Problems()
	if p.search.Strategy == search.PathGA && bound.Episode.Steps == 0 && !slices.Contains(h.strategies(), search.PathGA) {
		p.problems = append(p.problems, search.Problem{Key: "strategy", Message: "path-ga needs " + report.StateSignalKey + " in the bench file"})
	}
	for i := range p.problems {
		p.problems[i].Key = "search." + p.problems[i].Key
	}
	if space := p.search.Space; p.Mode == store.ModeRig && space != h.options.Setup.Search.Space && space.Validate() == nil {
		if err := h.options.CheckSpace(space); err != nil {
			p.problems = append(p.problems, search.Problem{Key: "search.T_Start", Message: "this bench cannot play that space: " + err.Error()})
		}
	}
	p.problems = append(p.problems, campaign.RequestProblems(p.Name, p.Budget, p.Mode)...)
	return p, nil
}

type problemList struct {
	Problems []search.Problem `json:"problems"`
}

func (h *Handler) checkCampaign(r *http.Request) (problemList, error) {
	p, err := h.readProposal(r)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Problems != nil {
		return problemList{failure.Problems}, nil
	}
	return problemList{p.problems}, err
}

func (h *Handler) startCampaign(r *http.Request) (campaign.Status, error) {
	p, err := h.readProposal(r)
	if err != nil {
		return campaign.Status{}, err
	}
	if err := search.Errors(p.problems); err != nil {
		return campaign.Status{}, &Error{Status: http.StatusBadRequest, Message: err.Error(), Problems: p.problems}
	}
	return h.options.Controller.Start(p.Name, p.search, p.Budget, p.Mode, p.Paused)
}

type listedCampaign struct {
	store.Campaign
	store.Completeness
}

type campaignList struct {
	Campaigns []listedCampaign `json:"campaigns"`
}

func (h *Handler) listCampaigns(*http.Request) (campaignList, error) {
	all, err := h.options.Store.Campaigns()
	list := make([]listedCampaign, len(all))
	for i, c := range all {
		overview, err := report.OverviewOf(h.options.Store, c)
		if err != nil {
			return campaignList{}, err
		}
		list[i] = listedCampaign{c, overview.Completeness}
	}
	return campaignList{list}, err
}

func (h *Handler) clearHistory(r *http.Request) (store.Cleared, error) {
	if err := readJSON(r, &struct{}{}); err != nil {
		return store.Cleared{}, err
	}
	return h.options.Controller.ClearHistory()
}

// named is the campaign that the path names, by its id or as "current".
func (h *Handler) named(r *http.Request) (store.Campaign, error) {
	if r.PathValue("id") == "current" {
		if id := h.options.Controller.Status().Campaign; id != 0 {
			return h.options.Store.Campaign(id)
		}
		return store.Campaign{}, store.ErrNoCampaign
	}
	id, err := pathID(r)
	if err != nil {
		return store.Campaign{}, err
	}
	return h.options.Store.Campaign(id)
}

// answerAbout is like answer, for a route whose path names a campaign.
func answerAbout[T any](h *Handler, compute func(*http.Request, store.Campaign) (T, error)) endpoint {
	return answer(func(r *http.Request) (result T, err error) {
		c, err := h.named(r)
		if err != nil {
			return result, err
		}
		return compute(r, c)
	})
}

type campaignDetail struct {
	report.Overview
	Revision int `json:"revision"`
}

// revision grows with everything that can change a campaign's map, findings or prediction.
func revision(c store.Campaign) int {
	count := c.Cycle + c.Tested + c.Failures + c.Added + c.LeftOut + c.Outlined + len(c.Defects())
	if c.Finished() {
		count++
	}
	return count
}

func (h *Handler) showCampaign(_ *http.Request, c store.Campaign) (campaignDetail, error) {
	overview, err := report.OverviewOf(h.options.Store, c)
	return campaignDetail{overview, revision(c)}, err
}
