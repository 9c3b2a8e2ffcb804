package web

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"

	"edrbench/internal/can/canlog"
	"edrbench/internal/report"
	"edrbench/internal/report/export"
)

// reportPolicy allows the report its own style sheet, and nothing else.
const reportPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"

// sendFile makes the whole file first, so that an error cannot pass for a short file, and a slow
// client does not hold the turnstile.
func (h *Handler) sendFile(w http.ResponseWriter, r *http.Request, mediaType, disposition string, write func(io.Writer) error) error {
	var file bytes.Buffer
	if err := h.heavy.do(r.Context(), func() error { return write(&file) }); err != nil {
		return err
	}
	w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
	w.Header().Set("Content-Disposition", disposition)
	_, _ = file.WriteTo(w) // a client that has left needs no answer
	return nil
}

func (h *Handler) exportTable(w http.ResponseWriter, r *http.Request) error {
	c, campaignErr := h.named(r)
	table, tableErr := queryChoice(r, "table", export.Archive, export.Tables())
	format, formatErr := queryChoice(r, "format", export.CSV, export.Formats())
	if err := cmp.Or(campaignErr, tableErr, formatErr); err != nil {
		return err
	}
	mediaType := map[export.Format]string{export.CSV: "text/csv", export.JSON: "application/json"}[format]
	return h.sendFile(w, r, mediaType, fmt.Sprintf("attachment; filename=campaign-%d-%s.%s", c.ID, table, format),
		func(out io.Writer) error { return export.Write(out, h.options.Store, c, table, format) })
}

func (h *Handler) writeReport(w http.ResponseWriter, r *http.Request) error {
	c, campaignErr := h.named(r)
	format, formatErr := queryChoice(r, "format", report.HTML, report.Formats())
	if err := cmp.Or(campaignErr, formatErr); err != nil {
		return err
	}
	write := func(out io.Writer) error { return report.Write(out, h.options.Store, c, format) }
	if format == report.JUnit {
		return h.sendFile(w, r, "application/xml", fmt.Sprintf("attachment; filename=campaign-%d.xml", c.ID), write)
	}
	w.Header().Set("Content-Security-Policy", reportPolicy)
	return h.sendFile(w, r, "text/html", fmt.Sprintf("inline; filename=campaign-%d.html", c.ID), write)
}

func (h *Handler) downloadTrace(w http.ResponseWriter, r *http.Request) error {
	id, idErr := pathID(r)
	format, formatErr := queryChoice(r, "format", "candump", []string{"candump", "asc"})
	if err := cmp.Or(idErr, formatErr); err != nil {
		return err
	}
	log, err := h.options.Store.Trace(id)
	if err != nil {
		return err
	}
	extension, write := "log", func(out io.Writer) error {
		_, err := out.Write(log)
		return err
	}
	if format == "asc" {
		extension, write = "asc", func(out io.Writer) error { return canlog.ToASC(out, bytes.NewReader(log)) }
	}
	return h.sendFile(w, r, "text/plain", fmt.Sprintf("attachment; filename=trial-%d.%s", id, extension), write)
}
