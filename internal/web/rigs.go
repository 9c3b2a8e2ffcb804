package web

import (
	"errors"
	"net/http"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/report"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// rigView is one rig's part in a campaign. Outside a fleet there is one, without a name.
type rigView struct {
	store.RigCount
	// ECUs has more than one entry if the ECU was changed, or learnt again.
	ECUs []ecuView `json:"ecus"`
}

type ecuView struct {
	Bench trial.Target  `json:"bench"`
	Model *edr.Model    `json:"model,omitempty"`
	Facts []report.Fact `json:"model_facts,omitempty"`
}

type rigList struct {
	Rigs []rigView `json:"rigs"`
}

func ecuOf(bench trial.Target, model *edr.Model) ecuView {
	view := ecuView{Bench: bench, Model: model}
	if model != nil {
		for _, fact := range model.Facts() {
			view.Facts = append(view.Facts, report.Fact(fact))
		}
	}
	return view
}

func (h *Handler) listRigs(_ *http.Request, c store.Campaign) (rigList, error) {
	rigs, rigsErr := h.options.Store.Rigs(c.ID)
	counts, countsErr := h.options.Store.RigCounts(c.ID)
	if err := errors.Join(rigsErr, countsErr); err != nil {
		return rigList{}, err
	}
	if len(rigs) == 0 {
		count := store.RigCount{Tested: c.Tested + c.Outlined, Failures: c.Failures + c.OutlineFailures}
		return rigList{[]rigView{{count, []ecuView{ecuOf(c.Bench, c.Model)}}}}, nil
	}
	var views []rigView
	for i, rig := range rigs {
		if i == 0 || rig.Name != rigs[i-1].Name {
			count := store.RigCount{Name: rig.Name}
			if at := slices.IndexFunc(counts, func(other store.RigCount) bool { return other.Name == rig.Name }); at >= 0 {
				count = counts[at]
			}
			views = append(views, rigView{RigCount: count})
		}
		last := &views[len(views)-1]
		last.ECUs = append(last.ECUs, ecuOf(rig.Bench, rig.Model))
	}
	return rigList{views}, nil
}
