package web

import (
	"net/http"

	"edrbench/internal/report"
	"edrbench/internal/report/describe"
	"edrbench/internal/store"
)

type listedCampaign struct {
	store.Campaign
	store.Completeness
	Description describe.Description `json:"description"`
	Judged      int                  `json:"judged"`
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
		list[i] = listedCampaign{c, overview.Completeness, overview.Description, overview.Judged()}
	}
	return campaignList{list}, err
}

func (h *Handler) clearHistory(r *http.Request) (store.Cleared, error) {
	var request addressed
	if err := readJSON(r, &request); err != nil {
		return store.Cleared{}, err
	}
	return h.options.Controller.ClearHistory(request.Campaign)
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
	// Judged counts the tests with a verdict. In a log, that includes the crashes without a trivial event.
	Judged int `json:"judged"`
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
	return campaignDetail{overview, revision(c), overview.Judged()}, err
}
