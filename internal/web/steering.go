package web

import (
	"net/http"
	"path/filepath"
	"slices"

	"edrbench/internal/campaign"
	"edrbench/internal/report"
	"edrbench/internal/search"
	"edrbench/internal/store"
	"edrbench/internal/suite/failurelist"
	"edrbench/internal/trial"
)

// Daemon is what stays the same while the daemon runs.
type Daemon struct {
	Version string `json:"version"`
	// Data is the absolute path of the data folder.
	Data              string       `json:"data"`
	Access            Access       `json:"access"`
	Simulated         bool         `json:"simulated"`
	TimingToleranceMs int          `json:"timing_tolerance_ms"`
	Strategies        []string     `json:"strategies"`
	Defaults          startRequest `json:"defaults"`
	Conformance       checkOffer   `json:"conformance"`
}

func (h *Handler) describeDaemon(*http.Request) (Daemon, error) {
	o := h.options
	data, err := filepath.Abs(o.Store.Dir())
	return Daemon{
		Version: o.Setup.Provenance.Version, Data: data, Access: o.Guard.Access(), Simulated: o.Simulated,
		TimingToleranceMs: o.Setup.ResolutionMs, Strategies: h.strategies(), Defaults: h.configured().request(),
		Conformance: checkOffer{Topics: o.Checker.Topics(), AllowsLocking: o.Setup.AllowLocking},
	}, err
}

// strategies lists those that can search the bench's scenario.
func (h *Handler) strategies() []string {
	setup := h.options.Setup
	return slices.DeleteFunc(setup.Search.Suitable(), func(name string) bool {
		return name == search.PathGA && setup.Provenance.Setting(report.StateSignalKey) == ""
	})
}

func (h *Handler) status(*http.Request) (campaign.Status, error) {
	return h.options.Controller.Status(), nil
}

// addressed names the campaign that a change is meant for. Without one, it is meant for campaign.Current.
type addressed struct {
	Campaign int64 `json:"campaign"`
}

// command makes a route of a command that takes only its campaign.
func (h *Handler) command(do func(*campaign.Controller, int64) error) func(*http.Request) (campaign.Status, error) {
	return func(r *http.Request) (campaign.Status, error) {
		var request addressed
		if err := readJSON(r, &request); err != nil {
			return campaign.Status{}, err
		}
		return h.statusAfter(do(h.options.Controller, request.Campaign))
	}
}

func (h *Handler) statusAfter(err error) (campaign.Status, error) {
	return h.options.Controller.Status(), err
}

func (h *Handler) step(r *http.Request) (campaign.Status, error) {
	request := struct {
		addressed
		Cycles int `json:"cycles"`
	}{Cycles: 1}
	if err := readJSON(r, &request); err != nil {
		return campaign.Status{}, err
	}
	return h.statusAfter(h.options.Controller.Step(request.Campaign, request.Cycles))
}

// givenPoint tells a parameter that was left out from one that is 0, since a failure cannot be taken back.
type givenPoint struct {
	Start  *int         `json:"t_start"`
	End    *int         `json:"t_end"`
	Params trial.Params `json:"parameters,omitzero"`
}

func wholePoints(given []givenPoint) ([]trial.Point, error) {
	points := make([]trial.Point, len(given))
	for i, p := range given {
		if p.Start == nil || p.End == nil {
			return nil, refuse(http.StatusBadRequest, "point %d needs both t_start and t_end", i+1)
		}
		points[i] = trial.Point{Start: *p.Start, End: *p.End, Params: p.Params}
	}
	return points, nil
}

func (h *Handler) enterVerdicts(r *http.Request) (campaign.Status, error) {
	var request struct {
		addressed
		Verdicts []struct {
			Point   givenPoint    `json:"point"`
			Verdict trial.Verdict `json:"verdict"`
		} `json:"verdicts"`
	}
	if err := readJSON(r, &request); err != nil {
		return campaign.Status{}, err
	}
	if len(request.Verdicts) == 0 {
		return campaign.Status{}, refuse(http.StatusBadRequest, "verdicts must list at least one point with its verdict")
	}
	given := make([]givenPoint, len(request.Verdicts))
	for i, entry := range request.Verdicts {
		given[i] = entry.Point
	}
	points, err := wholePoints(given)
	if err != nil {
		return campaign.Status{}, err
	}
	verdicts := make([]campaign.Verdict, len(points))
	for i, point := range points {
		verdicts[i] = campaign.Verdict{Point: point, Verdict: request.Verdicts[i].Verdict}
	}
	return h.statusAfter(h.options.Controller.Verdicts(request.Campaign, verdicts))
}

type additions struct {
	Additions []store.Addition `json:"additions"`
}

type failuresRequest struct {
	addressed
	Points []givenPoint `json:"points"`
	Text   string       `json:"text"`
}

func (h *Handler) addFailures(r *http.Request) (additions, error) {
	var request failuresRequest
	if err := readJSON(r, &request); err != nil {
		return additions{}, err
	}
	list, err := request.list()
	if err != nil {
		return additions{}, err
	}
	added, err := h.options.Controller.AddFailures(request.Campaign, list.Points)
	return additions{added}, list.Blame(err)
}

func (request failuresRequest) list() (list failurelist.List, err error) {
	switch {
	case (len(request.Points) == 0) == (request.Text == ""):
		return list, refuse(http.StatusBadRequest, `give either points, or text with one "t_start, t_end" to a line`)
	case request.Text != "":
		list, err = failurelist.Parse([]byte(request.Text))
	default:
		if list.Points, err = wholePoints(request.Points); err == nil {
			err = failurelist.CheckSize(len(list.Points))
		}
	}
	if err != nil {
		return list, badRequest(err)
	}
	return list, nil
}

type pointList struct {
	Points []trial.Point `json:"points"`
}

func (h *Handler) waitingFailures(*http.Request) (pointList, error) {
	points, err := h.options.Store.WaitingFailures()
	return pointList{points}, err
}
