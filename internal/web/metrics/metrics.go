// Package metrics shows a campaign controller to Prometheus.
//
// Counters belong to the process and start at zero, so a restart never looks like a new failure.
// What belongs to the campaign is a gauge, read from the controller at each scrape.
package metrics

import (
	"net/http"
	"runtime"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"edrbench/internal/campaign"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

const prefix = "edrbench_"

// Metrics is an observer of one controller, with a registry of its own.
type Metrics struct {
	registry *prometheus.Registry
	source   atomic.Pointer[func() campaign.Status]

	trials, failures, recoveries, incidents *prometheus.CounterVec
	rigTrials, rigIncidents                 *prometheus.CounterVec
	phases, sendError                       *prometheus.HistogramVec
}

// New returns metrics with every series at zero. Pass it to campaign.NewController.
func New(version string) *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.Watch(func() campaign.Status { return campaign.Status{State: campaign.StateStarting} })
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.CollectorFunc(m.collectStatus))

	factory := promauto.With(m.registry)
	factory.NewGauge(prometheus.GaugeOpts{
		Name: prefix + "build_info", Help: "Always 1. The labels give the version.",
		ConstLabels: prometheus.Labels{"version": version, "goversion": runtime.Version()},
	}).Set(1)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	}
	m.trials = counter("trials_total", "Trials committed, including reruns and control trials.", "kind", "verdict", "reason")
	m.failures = counter("failures_total", "Proposed tests that failed and were confirmed.", "reason")
	m.recoveries = counter("recoveries_total", "Remedies applied to the ECU.", "remedy", "result")
	m.incidents = counter("incidents_total", "Spells of trouble that began.", "kind")
	m.rigTrials = counter("rig_trials_total", "Trials committed from each rig of a fleet.", "rig", "verdict")
	m.rigIncidents = counter("rig_incidents_total", "Spells of trouble that began on each rig of a fleet.", "rig", "kind")
	m.phases = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name: prefix + "trial_phase_duration_seconds", Help: "Rig time of each phase of a trial, on the bus's clock.",
		Buckets: []float64{.01, .03, .1, .3, 1, 3, 5, 6, 7, 10, 30, 100},
	}, []string{"phase"})
	m.sendError = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name: prefix + "send_error_seconds", Help: "How far a trial's frames left from their planned times.",
		Buckets: []float64{1e-6, 5e-6, 25e-6, 1e-4, 25e-5, 5e-4, 1e-3, 2.5e-3, 1e-2, .1},
	}, []string{"statistic"})
	m.createSeries()
	return m
}

// createSeries makes every series exist from the start, or its first increase would go unseen.
func (m *Metrics) createSeries() {
	for _, verdict := range verdicts() {
		for _, reason := range verdict.Reasons() {
			for _, kind := range store.Kinds() {
				m.trials.WithLabelValues(string(kind), string(verdict), string(reason))
			}
		}
	}
	for _, reason := range trial.Fail.Reasons() {
		m.failures.WithLabelValues(string(reason))
	}
	for _, remedy := range []trial.Remedy{trial.RemedyErase, trial.RemedyReset, trial.RemedyPowerCycle} {
		m.recoveries.WithLabelValues(string(remedy), "ok")
		m.recoveries.WithLabelValues(string(remedy), "error")
	}
	for _, kind := range trial.IncidentKinds() {
		m.incidents.WithLabelValues(string(kind))
	}
	for _, phase := range []string{"prepare", "play", "readback"} {
		m.phases.WithLabelValues(phase)
	}
	for _, statistic := range []string{"median", "p99", "max"} {
		m.sendError.WithLabelValues(statistic)
	}
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// Watch sets where the gauges are read from. campaign.NewController calls it.
func (m *Metrics) Watch(status func() campaign.Status) { m.source.Store(&status) }

// Observe counts an event.
func (m *Metrics) Observe(event campaign.Event) {
	switch {
	case event.Trial != nil:
		m.countTrial(*event.Trial, event.Revised)
	case event.Incident != nil:
		m.incidents.WithLabelValues(string(event.Incident.Kind)).Inc()
		if rig := event.Incident.Rig; rig != "" {
			m.rigIncidents.WithLabelValues(rig, string(event.Incident.Kind)).Inc()
		}
	case event.Remedy != nil && event.Remedy.Error != "":
		m.recoveries.WithLabelValues(string(event.Remedy.Remedy), "error").Inc()
	case event.Remedy != nil:
		m.recoveries.WithLabelValues(string(event.Remedy.Remedy), "ok").Inc()
	}
}

func (m *Metrics) countTrial(t store.Trial, revised bool) {
	m.trials.WithLabelValues(string(t.Kind), string(t.Verdict), string(t.Reason)).Inc()
	if t.Rig != "" {
		m.rigTrials.WithLabelValues(t.Rig, string(t.Verdict)).Inc()
	}
	if t.Kind == store.KindSearch && t.Verdict == trial.Fail {
		m.failures.WithLabelValues(string(t.Reason)).Inc()
	}
	if revised || t.Phases.Total() == 0 {
		return
	}
	m.phases.WithLabelValues("prepare").Observe(t.Phases.Prepare.Seconds())
	m.phases.WithLabelValues("play").Observe(t.Phases.Play.Seconds())
	m.phases.WithLabelValues("readback").Observe(t.Phases.Readback.Seconds())
	// A trial with late frames does not count as stimulated, and is the one that matters most here.
	if t.Stimulated || t.SendError.Max > 0 {
		m.sendError.WithLabelValues("median").Observe(t.SendError.Median.Abs().Seconds())
		m.sendError.WithLabelValues("p99").Observe(t.SendError.P99.Abs().Seconds())
		m.sendError.WithLabelValues("max").Observe(t.SendError.Max.Abs().Seconds())
	}
}
