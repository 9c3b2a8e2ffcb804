package web

import (
	"net/http"
	"strconv"

	"edrbench/internal/finding"
	"edrbench/internal/localize"
	"edrbench/internal/report"
	"edrbench/internal/store"
)

// leadingSymbols is how many candidates the list of findings names.
const leadingSymbols = 3

// lead is the gist of a finding's localisation.
type lead struct {
	Finding int      `json:"finding"`
	Symbols []string `json:"symbols"`
}

func (h *Handler) leads(c store.Campaign, found finding.Report) []lead {
	// A damaged result must not hide the findings. Its own route reports it.
	results, _ := report.Localized(h.options.Store, c, found)
	leads := []lead{}
	for _, f := range found.Findings {
		if result, found := results[f.ID]; found {
			gist := lead{f.ID, []string{}}
			for _, candidate := range result.Candidates[:min(len(result.Candidates), leadingSymbols)] {
				gist.Symbols = append(gist.Symbols, candidate.Symbol)
			}
			leads = append(leads, gist)
		}
	}
	return leads
}

type localizationView struct {
	localize.Result
	Rule    string   `json:"rule"`
	Remarks []string `json:"remarks"`
}

func (h *Handler) showLocalization(r *http.Request) (localizationView, error) {
	entry, err := h.summary(r)
	if err != nil {
		return localizationView{}, err
	}
	explained := entry.value
	results, err := report.Localized(h.options.Store, explained.Campaign, explained.Report)
	for _, f := range explained.Findings {
		if result, found := results[f.ID]; found && strconv.Itoa(f.ID) == r.PathValue("finding") {
			return localizationView{result, f.Rule, append([]string{}, result.Remarks()...)}, nil
		}
	}
	if err != nil {
		return localizationView{}, err
	}
	return localizationView{}, refuse(http.StatusNotFound, "finding %.20s has not been localised; edrbench localize does that", r.PathValue("finding"))
}

func (h *Handler) drawUpdates(w http.ResponseWriter, r *http.Request) error {
	view, err := h.showLocalization(r)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "image/svg+xml")
	_ = view.WriteSVG(w) // a client that has left needs no answer
	return nil
}
