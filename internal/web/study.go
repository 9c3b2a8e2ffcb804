package web

import (
	"net/http"

	"edrbench/internal/findings"
	"edrbench/internal/report"
)

type studyView struct {
	Revision int             `json:"revision"`
	Title    string          `json:"title"`
	Facts    []findings.Fact `json:"facts"`
	findings.Study
}

func (h *Handler) showStudy(r *http.Request) (studyView, error) {
	c, err := h.named(r)
	if err != nil {
		return studyView{}, err
	}
	entry, err := h.studies.get(r.Context(), c.ID, revision(c), h.isRunning(c), func() (findings.Study, error) {
		return findings.StudyOf(h.options.Store, c)
	})
	study := entry.value
	return studyView{entry.revision, study.Title(), append([]findings.Fact{}, study.Facts()...), study}, err
}

func (h *Handler) drawGraph(w http.ResponseWriter, r *http.Request) error {
	view, err := h.showStudy(r)
	if err != nil {
		return err
	}
	if view.Paths == nil {
		return refuse(http.StatusNotFound, "this campaign has no scenario.state_signal, and so no graph")
	}
	w.Header().Set("Content-Type", "image/svg+xml")
	_ = report.WriteGraph(w, view.Paths) // a client that has left needs no answer
	return nil
}
