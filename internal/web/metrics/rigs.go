package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"edrbench/internal/campaign"
	"edrbench/internal/trial"
)

// collectRigs sends the series of each rig of a fleet.
func (m *Metrics) collectRigs(out sink, rigs []campaign.RigStatus) {
	for _, rig := range rigs {
		send := func(name, help string, kind prometheus.ValueType, value float64, label ...string) {
			labels := prometheus.Labels{"rig": rig.Name}
			if len(label) > 0 {
				labels["state"] = label[0]
			}
			out <- prometheus.MustNewConstMetric(prometheus.NewDesc(prefix+"rig_"+name, help, nil, labels), kind, value)
		}
		const gauge = prometheus.GaugeValue
		for _, state := range campaign.RigStates() {
			send("state", "1 for what the rig is doing.", gauge, flag(state == rig.State), string(state))
		}
		for _, state := range busStates() {
			send("bus_state", "1 for the error state of the rig's CAN controller.", gauge, flag(state == rig.Health.State), string(state))
		}
		send("campaign_trials", "Proposed tests to which the rig gave a pass or a fail.", gauge, float64(rig.Tested))
		send("campaign_failures", "Proposed tests that failed on the rig.", gauge, float64(rig.Failures))
		send("last_result_timestamp_seconds", "When the rig last gave a proposed test a pass or a fail, or 0.", gauge,
			float64(max(0, rig.LastResult.UnixMilli()))/msPerSecond)
		send("realtime_priority", "1 if the rig's sending thread has real-time priority, or needs none.", gauge, flag(rig.Health.RealTime))
		send("bus_error_frames_total", "Error frames seen on the rig's bus.", prometheus.CounterValue, float64(rig.Health.ErrorFrames))

		// A rig's counters exist from the first scrape after it has joined.
		for _, verdict := range verdicts() {
			m.rigTrials.WithLabelValues(rig.Name, string(verdict))
		}
		for _, kind := range trial.IncidentKinds() {
			m.rigIncidents.WithLabelValues(rig.Name, string(kind))
		}
	}
}

func verdicts() []trial.Verdict {
	return []trial.Verdict{trial.Pass, trial.Fail, trial.Inconclusive, trial.Error}
}

func busStates() []trial.BusState {
	return []trial.BusState{trial.BusActive, trial.BusWarning, trial.BusPassive, trial.BusOff, trial.BusDown}
}
