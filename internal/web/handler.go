// Package web is the daemon's HTTP side.
package web

import (
	"fmt"
	"net/http"

	"edrbench/internal/campaign"
)

// NewHandler serves the metrics and the health probes.
func NewHandler(controller *campaign.Controller, metrics http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if !controller.Alive() {
			http.Error(w, "the campaign's loop is stuck", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if status := controller.Status(); !status.Ready() {
			http.Error(w, string(status.State), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return mux
}
