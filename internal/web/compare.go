package web

import (
	"cmp"
	"net/http"

	"edrbench/internal/report/compare"
)

// compareCampaigns takes the campaign {id} for the earlier one, and {other} for the later.
func (h *Handler) compareCampaigns(r *http.Request) (comparison compare.Comparison, err error) {
	forOther := r.Clone(r.Context())
	forOther.SetPathValue("id", r.PathValue("other"))
	earlier, earlierErr := h.summary(r)
	later, laterErr := h.summary(forOther)
	if err := cmp.Or(earlierErr, laterErr); err != nil {
		return comparison, err
	}
	err = h.heavy.do(r.Context(), func() error {
		before, beforeErr := compare.Read(h.options.Store, earlier.value)
		after, afterErr := compare.Read(h.options.Store, later.value)
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			return err
		}
		if comparison, err = compare.Runs(before, after); err != nil {
			return badRequest(err)
		}
		return nil
	})
	return comparison, err
}
