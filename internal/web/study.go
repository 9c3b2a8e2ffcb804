package web

import (
	"net/http"

	"edrbench/internal/report"
)

type studyView struct {
	Revision int           `json:"revision"`
	Title    string        `json:"title"`
	Facts    []report.Fact `json:"facts"`
	report.Study
}

func (h *Handler) showStudy(r *http.Request) (studyView, error) {
	entry, err := h.summary(r)
	study := entry.value.Study
	if matrix := study.Matrix; matrix != nil {
		study.Facts = []report.Fact{{Name: "Regulation", Value: matrix.Regulation}, {Name: "Clauses", Value: matrix.Totals()}}
	}
	return studyView{entry.revision, study.Title, append([]report.Fact{}, study.Facts...), study}, err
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
