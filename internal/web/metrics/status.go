package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"edrbench/internal/campaign"
	"edrbench/internal/trial"
)

const msPerSecond = 1000

// reading is one series that follows from the status.
type reading struct {
	desc  *prometheus.Desc
	kind  prometheus.ValueType
	value func(campaign.Status) float64
}

// statusCollector reads every gauge from one snapshot.
type statusCollector struct {
	status   func() campaign.Status
	readings []reading
}

func newStatusCollector(status func() campaign.Status) *statusCollector {
	c := &statusCollector{status: status}
	c.addCampaign()
	c.addRig()
	c.gauge("disk_free_bytes", "Room left on the data folder's file system.",
		func(s campaign.Status) float64 { return float64(s.DiskFreeBytes) })
	c.gauge("evidence_bytes", "Checks, stimuli and traces that count toward the evidence cap.",
		func(s campaign.Status) float64 { return float64(s.EvidenceBytes) })
	return c
}

func (c *statusCollector) addCampaign() {
	oneOf(c, "campaign_state", "1 for what the controller is doing.", "state", campaign.States(),
		func(s campaign.Status) campaign.State { return s.State })
	oneOf(c, "campaign_problem", "1 for the trouble that holds the campaign up, if any.", "kind", trial.IncidentKinds(),
		func(s campaign.Status) trial.IncidentKind {
			if s.Problem == nil {
				return ""
			}
			return s.Problem.Kind
		})
	c.gauge("campaign_id", "The current campaign, or 0.",
		func(s campaign.Status) float64 { return float64(s.Campaign) })
	c.gauge("campaign_trials", "Proposed tests with a pass or a fail.",
		func(s campaign.Status) float64 { return float64(s.Tested) })
	c.gauge("campaign_cycles", "Cycles proposed.",
		func(s campaign.Status) float64 { return float64(s.Cycle) })
	c.gauge("campaign_running_seconds", "Running time, summed over resumes.",
		func(s campaign.Status) float64 { return s.Running.Seconds() })
	c.gauge("campaign_budget_trials", "The trial budget, or 0 for none.",
		func(s campaign.Status) float64 { return float64(s.Budget.Trials) })
	c.gauge("campaign_budget_cycles", "The cycle budget, or 0 for none.",
		func(s campaign.Status) float64 { return float64(s.Budget.Cycles) })
	c.gauge("campaign_budget_seconds", "The running time budget, or 0 for none.",
		func(s campaign.Status) float64 { return s.Budget.Duration.Seconds() })
	c.gauge("campaign_progress_ratio", "The used share of the nearest budget.", campaign.Status.Fraction)
	c.gauge("campaign_failures", "Tested points that failed or were marked as failed.",
		func(s campaign.Status) float64 { return float64(s.Failures) })
	c.gauge("campaign_left_out", "Proposed tests that the rig could not decide.",
		func(s campaign.Status) float64 { return float64(s.LeftOut) })
	c.gauge("search_sigma_seconds", "The mutation step of the current cycle, or 0 if the strategy has none.",
		func(s campaign.Status) float64 { return s.Sigma / msPerSecond })
	c.gauge("search_largest_gap_seconds", "The distance from the least covered point to the nearest tested one.",
		func(s campaign.Status) float64 { return s.LargestGap / msPerSecond })
	c.gauge("last_result_timestamp_seconds", "When a proposed test last got a pass or a fail, or 0.",
		func(s campaign.Status) float64 { return float64(max(0, s.LastResult.UnixMilli())) / msPerSecond })
}

func (c *statusCollector) addRig() {
	oneOf(c, "bus_info", "1 for the kind of bus.", "bus",
		[]trial.BusKind{trial.BusSocketCAN, trial.BusSim, trial.BusManual},
		func(s campaign.Status) trial.BusKind { return s.Bench.Bus })
	oneOf(c, "bus_state", "1 for the error state of the CAN controller.", "state",
		[]trial.BusState{trial.BusActive, trial.BusWarning, trial.BusPassive, trial.BusOff, trial.BusDown},
		func(s campaign.Status) trial.BusState { return s.Health.State })
	c.gauge("simulated", "1 if the ECU is the simulated one.",
		func(s campaign.Status) float64 { return flag(s.Bench.Simulated) })
	c.gauge("realtime_priority", "1 if the sending thread has real-time priority, or needs none.",
		func(s campaign.Status) float64 { return flag(s.Health.RealTime) })
	c.readings = append(c.readings, reading{
		prometheus.NewDesc(prefix+"bus_error_frames_total", "Error frames seen on the bus.", nil, nil), prometheus.CounterValue,
		func(s campaign.Status) float64 { return float64(s.Health.ErrorFrames) },
	})
}

func (c *statusCollector) gauge(name, help string, value func(campaign.Status) float64) {
	c.readings = append(c.readings, reading{prometheus.NewDesc(prefix+name, help, nil, nil), prometheus.GaugeValue, value})
}

// oneOf adds a series for each choice, which is 1 while that is the current one.
func oneOf[T ~string](c *statusCollector, name, help, label string, choices []T, current func(campaign.Status) T) {
	for _, choice := range choices {
		c.readings = append(c.readings, reading{
			prometheus.NewDesc(prefix+name, help, nil, prometheus.Labels{label: string(choice)}), prometheus.GaugeValue,
			func(s campaign.Status) float64 { return flag(current(s) == choice) },
		})
	}
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// Describe implements prometheus.Collector.
func (c *statusCollector) Describe(descs chan<- *prometheus.Desc) {
	for _, r := range c.readings {
		descs <- r.desc
	}
}

// Collect implements prometheus.Collector.
func (c *statusCollector) Collect(metrics chan<- prometheus.Metric) {
	status := c.status()
	for _, r := range c.readings {
		metrics <- prometheus.MustNewConstMetric(r.desc, r.kind, r.value(status))
	}
}
