package edr

import (
	"fmt"
	"strconv"
)

// Text words the range.
func (r Range) Text(unit string) string {
	round := func(value float64) string {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	if round(r.Low) == round(r.High) {
		return round(r.Low) + " " + unit
	}
	return fmt.Sprintf("%s to %s %s", round(r.Low), round(r.High), unit)
}

// LevelText words the level at which the algorithm starts.
func (d Detector) LevelText() string {
	if d.Kind == WakeUp {
		return d.Level.Text("g")
	}
	return fmt.Sprintf("%s within %d ms", d.Level.Text("km/h"), d.Window)
}

// Fact is one line of a model's description.
type Fact struct{ Name, Value string }

// Facts words the model, each value with its uncertainty.
func (m *Model) Facts() []Fact {
	level, zero := m.LevelText()+": the regulation's level, with the sensor's accuracy", string(m.TimeZero)
	if m.Kind == WakeUp {
		level, zero = fmt.Sprintf("%s, after gathering %s above it", m.LevelText(), m.Gather.Text("km/h")), "when the algorithm wakes"
	}
	filter := fmt.Sprintf("none seen; if any, above %.0f Hz", CutoffOf(m.Lag.High))
	if m.Lag.Low > 0 {
		filter = "like a second-order low-pass of " + Range{CutoffOf(m.Lag.High), CutoffOf(m.Lag.Low)}.Text("Hz")
	}
	offset := "none seen"
	if rate := m.OffsetRate; rate.Low > 0 {
		offset = "with a time constant of " + Range{1 / rate.High, 1 / rate.Low}.Text("s")
	} else if rate.High >= 1 {
		offset = "not known, since the probe got no record"
	} else if rate.High > 0 {
		offset += "; if any, with a time constant above " + Exactly(1/rate.High).Text("s")
	}
	store := fmt.Sprintf("%d; a full store %s", m.Slots, map[bool]string{true: "is overwritten", false: "drops a new event"}[m.Overwrites])
	if m.RecordsTrivial {
		store += "; trivial events are recorded too"
	}
	least, _ := m.LeastLevel(m.Trivial, 10*max(m.Trivial.Period, wakingTime))
	trivial := fmt.Sprintf("%s, %.2g g and the margin", m.Trivial.Waveform, least*m.Trivial.Boost)
	if m.Trivial.Period > 0 {
		trivial += fmt.Sprintf(", with a period of %d ms", m.Trivial.Period)
	}
	facts := []Fact{
		{"algorithm", string(m.Kind)}, {"wake-up level", level}, {"time zero", zero},
		{"end of an event", "after " + m.Hold.Text("ms") + " below that level"},
		{"input filter", filter}, {"delay of the filter", m.Lag.Text("ms")}, {"offset removal", offset},
		{"write time", m.WriteTime.Text("ms") + " after the pulse"}, {"slots", store}, {"trivial event", trivial},
		{"lead-in", map[bool]string{true: "may overlap the trial before", false: "whole in every trial"}[m.ReadyAgain]},
		{"probes", fmt.Sprintf("%d, of which the model does not explain %d", m.Probes, m.Unexplained)},
	}
	for _, defect := range m.Defects {
		facts = append(facts, Fact{"fails with the crash alone", defect.Detail})
	}
	return facts
}
