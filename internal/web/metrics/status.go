package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"edrbench/internal/campaign"
	"edrbench/internal/trial"
)

const msPerSecond = 1000

// sink takes the series of one request for the metrics.
type sink chan<- prometheus.Metric

// collectStatus reads every gauge from one snapshot.
func (m *Metrics) collectStatus(series chan<- prometheus.Metric) {
	out, s := sink(series), (*m.source.Load())()
	var problem trial.IncidentKind
	if s.Problem != nil {
		problem = s.Problem.Kind
	}
	oneOf(out, "campaign_state", "1 for what the controller is doing.", "state", s.State, campaign.States()...)
	oneOf(out, "campaign_problem", "1 for the trouble that holds the campaign up, if any.", "kind", problem, trial.IncidentKinds()...)
	out.gauge("campaign_id", "The current campaign, or 0.", float64(s.Campaign))
	out.gauge("campaign_trials", "Proposed tests with a pass or a fail.", float64(s.Tested))
	out.gauge("campaign_cycles", "Cycles proposed.", float64(s.Cycle))
	out.gauge("campaign_running_seconds", "Running time, summed over resumes.", s.Running.Seconds())
	out.gauge("campaign_budget_trials", "The trial budget, or 0 for none.", float64(s.Budget.Trials))
	out.gauge("campaign_budget_cycles", "The cycle budget, or 0 for none.", float64(s.Budget.Cycles))
	out.gauge("campaign_budget_seconds", "The running time budget, or 0 for none.", s.Budget.Duration.Seconds())
	out.gauge("campaign_progress_ratio", "The used share of the nearest budget.", s.Fraction())
	out.gauge("campaign_failures", "Tested points that failed or were marked as failed.", float64(s.Failures))
	out.gauge("campaign_left_out", "Proposed tests that the rig could not decide.", float64(s.LeftOut))
	out.gauge("campaign_outlining", "1 while the findings' edges are tested, after the search's budget.", flag(s.Outlining))
	out.gauge("campaign_outline_trials", "Tests of the findings' edges with a pass or a fail.", float64(s.Outlined))
	out.gauge("search_sigma_seconds", "The mutation step of the current cycle, or 0 if the strategy has none.", s.Sigma/msPerSecond)
	out.gauge("search_largest_gap_seconds", "The distance from the least covered point to the nearest tested one.",
		s.LargestGap/msPerSecond)
	out.gauge("last_result_timestamp_seconds", "When a proposed test last got a pass or a fail, or 0.",
		float64(max(0, s.LastResult.UnixMilli()))/msPerSecond)
	out.gauge("simulated", "1 if the ECU is the simulated one.", flag(s.Bench.Simulated))
	out.gauge("realtime_priority", "1 if the sending thread has real-time priority, or needs none.", flag(s.Health.RealTime))
	out.gauge("disk_free_bytes", "Room left on the data folder's file system.", float64(s.DiskFreeBytes))
	out.gauge("evidence_bytes", "Checks, stimuli and traces that count toward the evidence cap.", float64(s.EvidenceBytes))
	oneOf(out, "bus_info", "1 for the kind of bus.", "bus", s.Bench.Bus, trial.BusSocketCAN, trial.BusSim, trial.BusProcess, trial.BusManual)
	oneOf(out, "bus_state", "1 for the error state of the CAN controller.", "state", s.Health.State, busStates()...)
	m.collectRigs(out, s.Rigs)
	out <- prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+"bus_error_frames_total", "Error frames seen on the bus.", nil, nil),
		prometheus.CounterValue, float64(s.Health.ErrorFrames))
}

func (out sink) gauge(name, help string, value float64) {
	out <- prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+name, help, nil, nil), prometheus.GaugeValue, value)
}

// oneOf sends a series for each choice. That of the current choice is 1.
func oneOf[T ~string](out sink, name, help, label string, current T, choices ...T) {
	desc := prometheus.NewDesc(prefix+name, help, []string{label}, nil)
	for _, choice := range choices {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, flag(choice == current), string(choice))
	}
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
