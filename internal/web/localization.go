package web

import (
	"net/http"
	"strconv"

	"edrbench/internal/localize"
	"edrbench/internal/report"
)

// leadingSymbols is how many candidates the list of findings names.
const leadingSymbols = 3

// lead is a short summary of a finding's localisation.
type lead struct {
	Finding int      `json:"finding"`
	Symbols []string `json:"symbols"`
}

func (h *Handler) leads(summary report.Summary) []lead {
	// A damaged result must not hide the findings. Its own route reports it.
	results, _ := summary.Localized(h.options.Store)
	leads := []lead{}
	for _, f := range summary.Findings {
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
	results, err := explained.Localized(h.options.Store)
	for _, f := range explained.Findings {
		if result, found := results[f.ID]; found && strconv.Itoa(f.ID) == r.PathValue("finding") {
			return localizationView{*result, f.Rule, append([]string{}, result.Remarks()...)}, nil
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
