package web

import (
	"net/http"
	"slices"

	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/trial/episode"
)

// startRequest holds all that a request may choose. The bench, with its files and hooks, is not in it.
type startRequest struct {
	// After is the campaign that must still be the current one.
	After int64 `json:"after,omitempty"`
	// Like is the campaign that supplies what the request leaves out. Without it, the bench file does.
	Like        int64         `json:"like,omitempty"`
	Name        string        `json:"name"`
	Mode        store.Mode    `json:"mode"`
	Paused      bool          `json:"paused"`
	Budget      store.Budget  `json:"budget"`
	Search      searchRequest `json:"search"`
	Conformance *checkRequest `json:"conformance,omitempty"`
}

// checkRequest asks for a conformance check in place of a search.
type checkRequest struct {
	Only         []string `json:"only"`
	AllowLocking bool     `json:"allow_locking"`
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

// template is the plan that a request is laid over. Its ID is 0 for the bench file's.
type template struct {
	ID int64
	store.Plan
}

func (h *Handler) configured() template {
	setup := h.options.Setup
	return template{Plan: store.Plan{Mode: store.ModeRig, Budget: setup.Settings.Budget(), Search: setup.Search, Provenance: setup.Provenance}}
}

// repeatOf is the plan of an earlier campaign, with every failure that was known before its first test.
func (h *Handler) repeatOf(c store.Campaign) (template, error) {
	if c.Mode == store.ModeLog {
		return template{}, refuse(http.StatusConflict, "campaign %d was judged from files, so there is nothing to run again", c.ID)
	}
	start, err := h.options.Store.Cycle(c.ID, 0)
	c.Search.KnownFailures = nil
	for _, outcome := range start.Outcomes {
		c.Search.KnownFailures = append(c.Search.KnownFailures, outcome.Point)
	}
	return template{c.ID, c.Plan}, err
}

// request shares no memory with the template, because a body is decoded over it.
func (t template) request() startRequest {
	wanted := searchRequest{Settings: t.Search, Failures: []givenPoint{}}
	wanted.KnownFailures, wanted.Parameters, wanted.Episode, wanted.Path.Graph = nil, nil, episode.Model{}, nil
	wanted.Suite = search.Suite{}
	if seed := t.Search.Seed; seed != nil {
		wanted.Seed = new(*seed)
	}
	for _, p := range t.Search.KnownFailures {
		wanted.Failures = append(wanted.Failures, givenPoint{Start: new(p.Start), End: new(p.End), Params: p.Params})
	}
	request := startRequest{Like: t.ID, Name: t.Name, Mode: t.Mode, Budget: t.Budget, Search: wanted}
	if t.Conformance != nil {
		// Locking spends an ECU, so it must be asked for every time.
		request.Conformance = &checkRequest{Only: slices.Clone(t.Conformance.Only)}
	}
	return request
}

// readStartRequest reads the body twice, since the body itself names the template that it is laid over.
func (h *Handler) readStartRequest(r *http.Request) (request startRequest, base template, err error) {
	if err := readJSON(r, &request); err != nil {
		return request, base, err
	}
	if base = h.configured(); request.Like != 0 {
		earlier, err := h.options.Store.Campaign(request.Like)
		if err == nil {
			base, err = h.repeatOf(earlier)
		}
		if err != nil {
			return request, base, err
		}
	}
	request = base.request()
	known := request.Search.Failures
	// JSON would fill the template's points in place, and so complete a point that lacks a parameter.
	request.Search.Failures = nil
	err = readJSON(r, &request)
	if request.Search.Failures == nil {
		request.Search.Failures = known
	}
	return request, base, err
}

// showRepeat gives the request that runs a campaign again.
func (h *Handler) showRepeat(_ *http.Request, c store.Campaign) (startRequest, error) {
	base, err := h.repeatOf(c)
	return base.request(), err
}
