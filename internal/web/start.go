package web

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"edrbench/internal/campaign"
	"edrbench/internal/report"
	"edrbench/internal/search"
	"edrbench/internal/store"
)

// Checker plans conformance checks for the daemon's bench.
type Checker interface {
	Topics() []string
	// Plan turns a search's setup into that of a check. It also returns the most record slots that the check may lock.
	Plan(setup campaign.Setup, only []string, allowLocking bool) (check campaign.Setup, slotsLocked int, err error)
}

// checkOffer is what a request for a conformance check can choose from.
type checkOffer struct {
	Topics        []string `json:"topics"`
	AllowsLocking bool     `json:"allows_locking"`
}

// proposal is a campaign that is asked for, with its errors and warnings.
type proposal struct {
	campaign.Request
	problems []search.Problem
}

func (p *proposal) note(key string, err error) {
	p.problems = append(p.problems, search.ProblemOf(key, err)...)
}

func (p *proposal) warn(key, format string, arguments ...any) {
	p.problems = append(p.problems, search.Problem{Key: key, Message: fmt.Sprintf(format, arguments...), Warning: true})
}

func (h *Handler) readProposal(r *http.Request) (p proposal, err error) {
	request, base, err := h.readStartRequest(r)
	if err != nil {
		return p, err
	}
	p.Request = campaign.Request{After: request.After, Name: request.Name, Budget: request.Budget, Mode: request.Mode, Paused: request.Paused}
	if p.Search, err = request.Search.settings(); err != nil {
		return p, err
	}
	if len(p.Search.Parameters) > 0 || !reflect.ValueOf(p.Search.Episode).IsZero() || len(p.Search.Path.Graph) > 0 {
		return p, refuse(http.StatusBadRequest, "search.parameters, search.episode and search.path.graph are bound to the bench, and only the bench file can set them")
	}
	if request.Conformance != nil {
		h.planCheck(&p, *request.Conformance)
	} else {
		h.planSearch(&p, base)
	}
	if base.ID != 0 {
		h.compareWithEarlier(&p, base)
	}
	p.problems = append(p.problems, campaign.RequestProblems(p.Name, p.Budget, p.Mode)...)
	return p, nil
}

// planSearch completes a search with what only the bench or the template can give, and checks it.
func (h *Handler) planSearch(p *proposal, base template) {
	bound := h.options.Setup.Search
	p.Search.Parameters, p.Search.Episode, p.Search.Path.Graph = bound.Parameters, bound.Episode, bound.Path.Graph
	if p.Search.Strategy == search.Listed && len(p.Search.Suite.Tests) == 0 {
		p.Search.Suite = base.Search.Suite
		if i := slices.IndexFunc(base.Provenance.Files, func(f store.File) bool { return f.Role == store.RoleSuite }); i >= 0 {
			p.SuiteFile = &base.Provenance.Files[i]
		}
	}
	for _, problem := range p.Search.Problems() {
		problem.Key = "search." + problem.Key
		p.problems = append(p.problems, problem)
	}
	if p.Search.Strategy == search.PathGA && bound.Episode.Steps == 0 && !slices.Contains(h.strategies(), search.PathGA) {
		p.note("search.strategy", errors.New("path-ga needs "+report.StateSignalKey+" in the bench file"))
	}
	if space := p.Search.Space; p.Mode == store.ModeRig && space != bound.Space && space.Validate() == nil {
		if err := h.options.CheckSpace(space); err != nil {
			p.note("search.T_Start", fmt.Errorf("this bench cannot play that space: %w", err))
		}
	}
}

// planCheck puts the regulation's tests in the place of the search and its budget. Only the seed stays.
func (h *Handler) planCheck(p *proposal, wanted checkRequest) {
	const lockingKey = "conformance.allow_locking"
	setup := h.options.Setup
	if p.Mode != store.ModeRig {
		p.note("mode", errors.New("a conformance check takes its verdicts from the rig"))
	}
	if wanted.AllowLocking && !setup.AllowLocking {
		p.note(lockingKey, errors.New("locking spends the ECU, so the daemon must be started with --allow-locking"))
	}
	setup.Search.Seed = p.Search.Seed
	check, slots, err := h.options.Checker.Plan(setup, wanted.Only, wanted.AllowLocking)
	p.note("conformance.only", err)
	if slots > 0 {
		p.warn(lockingKey, "the locking tests run last, and may lock up to %d of the ECU's record slots for good", slots)
	}
	p.Search, p.Budget, p.Conformance = check.Search, check.Settings.Budget(), check.Conformance
}

// compareWithEarlier says where the daemon's bench keeps a campaign from being run again as it was.
func (h *Handler) compareWithEarlier(p *proposal, earlier template) {
	setup := h.options.Setup
	if p.Conformance == nil && !slices.Equal(earlier.Search.ValueNames(), setup.Search.ValueNames()) {
		p.note("like", fmt.Errorf("campaign %d had another scenario than this daemon's bench, so it cannot be run again here", earlier.ID))
	} else if differences := setup.Differences(earlier.Plan); len(differences) > 0 && p.Mode == store.ModeRig {
		p.warn("like", "the bench's settings are not those of campaign %d; %d differ, such as %v", earlier.ID, len(differences), differences[0])
	}
}

type problemList struct {
	Problems []search.Problem `json:"problems"`
}

func (h *Handler) checkCampaign(r *http.Request) (problemList, error) {
	p, err := h.readProposal(r)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Problems != nil {
		return problemList{failure.Problems}, nil
	}
	return problemList{append([]search.Problem{}, p.problems...)}, err
}

func (h *Handler) startCampaign(r *http.Request) (campaign.Status, error) {
	p, err := h.readProposal(r)
	if err != nil {
		return campaign.Status{}, err
	}
	if err := search.Errors(p.problems); err != nil {
		return campaign.Status{}, &Error{Status: http.StatusBadRequest, Message: err.Error(), Problems: p.problems}
	}
	return h.options.Controller.Start(p.Request)
}
