// Package web is the daemon's HTTP side: the console, its JSON API, the metrics and the health probes.
package web

import (
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"edrbench/internal/campaign"
	"edrbench/internal/report"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Prefix starts the path of every route of the API.
const Prefix = "/api/v1"

//go:embed console
var embedded embed.FS

// Options is what a Handler serves, and to whom.
type Options struct {
	Controller *campaign.Controller
	Store      *store.Store
	Metrics    http.Handler
	// Setup is the configured campaign, whose settings are the defaults of one that a request starts.
	Setup campaign.Setup
	// CheckSpace says why the rig cannot play every point of a search space.
	CheckSpace func(trial.Space) error
	Checker    Checker
	// Simulated is set if the rig is known to hold the simulated ECU before any ECU has answered.
	Simulated bool
	Guard     Guard
}

// Handler answers every request to the daemon.
type Handler struct {
	options     Options
	routes      *http.ServeMux
	summaries   *cache[int64, report.Summary]
	predictions *cache[predictionKey, prediction]
	// heavy lets one costly view be computed at a time, so that open consoles take one core at most.
	heavy     turnstile
	benchmark benchmarkJob
	answered  *answerLog
}

// NewHandler returns a handler, to be closed when the server has stopped.
func NewHandler(options Options) *Handler {
	h := &Handler{options: options, routes: http.NewServeMux(), heavy: make(turnstile, 1), answered: newAnswerLog()}
	h.summaries, h.predictions = newCache[int64, report.Summary](h.heavy), newCache[predictionKey, prediction](h.heavy)
	h.benchmark.view = benchmarkView{State: jobNone, Options: h.benchmarkDefaults()}
	console, _ := fs.Sub(embedded, "console") // the name is valid
	h.routes.Handle("GET /metrics", options.Metrics)
	h.routes.HandleFunc("GET /healthz", h.alive)
	h.routes.HandleFunc("GET /readyz", h.ready)
	guarded := http.NewServeMux()
	guarded.Handle("/api/", h.answered.once(h.api()))
	guarded.Handle("/", http.FileServerFS(console))
	h.routes.Handle("/", options.Guard.protect(guarded))
	return h
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) { h.routes.ServeHTTP(w, r) }

// Close ends a benchmark that is in progress.
func (h *Handler) Close() { h.benchmark.cancel() }

func (h *Handler) api() http.Handler {
	mux := http.NewServeMux()
	for route, handler := range map[string]endpoint{
		"GET /daemon":                     answer(h.describeDaemon),
		"GET /status":                     answer(h.status),
		"POST /pause":                     answer(h.command((*campaign.Controller).Pause)),
		"POST /resume":                    answer(h.command((*campaign.Controller).Resume)),
		"POST /stop":                      answer(h.command((*campaign.Controller).Stop)),
		"POST /step":                      answer(h.step),
		"POST /verdicts":                  answer(h.enterVerdicts),
		"POST /failures":                  answer(h.addFailures),
		"GET /failures/waiting":           answer(h.waitingFailures),
		"GET /campaigns":                  answer(h.listCampaigns),
		"POST /campaigns":                 answer(h.startCampaign),
		"DELETE /campaigns":               answer(h.clearHistory),
		"POST /campaigns/check":           answer(h.checkCampaign),
		"GET /campaigns/{id}":             answerAbout(h, h.showCampaign),
		"GET /campaigns/{id}/again":       answerAbout(h, h.showRepeat),
		"GET /campaigns/{id}/rigs":        answerAbout(h, h.listRigs),
		"GET /campaigns/{id}/map":         answerAbout(h, sinceCycle(h.options.Store.PlotSince)),
		"GET /campaigns/{id}/sigma":       answerAbout(h, sinceCycle(h.options.Store.SigmasSince)),
		"GET /campaigns/{id}/findings":    answer(h.showFindings),
		"GET /campaigns/{id}/prediction":  answerAbout(h, h.predict),
		"GET /campaigns/{id}/study":       answer(h.showStudy),
		"GET /campaigns/{id}/study/graph": h.drawGraph,
		"GET /campaigns/{id}/trials":      answerAbout(h, h.listTrials),
		"GET /campaigns/{id}/export":      h.exportTable,
		"GET /campaigns/{id}/report":      h.writeReport,
		"GET /campaigns/{id}/findings/{finding}/localization":         answer(h.showLocalization),
		"GET /campaigns/{id}/findings/{finding}/localization/picture": h.drawUpdates,
		"GET /campaigns/{id}/compare/{other}":                         answer(h.compareCampaigns),
		"GET /trials/{id}":                                            answer(h.showTrial),
		"GET /trials/{id}/trace":                                      h.downloadTrace,
		"GET /benchmark":                                              answer(h.showBenchmark),
		"POST /benchmark":                                             answer(h.startBenchmark),
		"DELETE /benchmark":                                           answer(h.cancelBenchmark),
	} {
		mux.Handle(strings.Replace(route, " ", " "+Prefix, 1), handler)
	}
	mux.Handle("/", endpoint(func(w http.ResponseWriter, r *http.Request) error { return noRoute(mux, w, r) }))
	return mux
}

// noRoute says in JSON what a ServeMux would say in plain text.
func noRoute(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete} {
		if _, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL}); pattern != "/" {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		return refuse(http.StatusNotFound, "the API has no route %.100q; see docs/operations.md", r.URL.Path)
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return refuse(http.StatusMethodNotAllowed, "this route takes %s", strings.Join(allowed, " or "))
}

func (h *Handler) alive(w http.ResponseWriter, _ *http.Request) {
	if !h.options.Controller.Alive() {
		http.Error(w, "the campaign's loop is stuck", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (h *Handler) ready(w http.ResponseWriter, _ *http.Request) {
	if status := h.options.Controller.Status(); !status.Ready() {
		http.Error(w, string(status.State), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
