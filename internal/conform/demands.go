package conform

import (
	"fmt"
	"slices"

	"edrbench/internal/edr"
)

// Fields that only the conformance tests read.
const (
	fieldClippingX   = "first_clipping_x"
	fieldClippingY   = "first_clipping_y"
	fieldAtEvent     = "power_cycle_at_event"
	fieldAtReadout   = "power_cycle_at_readout"
	fieldEventNumber = "event_number"
	fieldGap         = "time_since_previous_event"
)

const (
	needsLateral = "injection.acceleration.lateral_signal, or injection.rig.lateral in the mode command"
	needsPower   = "ecu.power_off.command and ecu.power_on.command"
)

// demand is a clause in words. needs says which field or signal the bench lacks for it.
type demand struct{ id, text, needs string }

// demands lists every clause that edrbench has a test for. The profile says which of them apply.
func demands(b Bench) []demand {
	p, rules := b.Profile, b.Profile.Conformance
	field := func(name string) string {
		if b.Layout.Find(name) == nil {
			return "the field " + name + " in the layout"
		}
		return ""
	}
	sideways := field(edr.FieldDeltaVY)
	if rules.LateralAlways {
		sideways = ""
	}
	recorded, accurate := fmt.Sprintf(" crash of %v is recorded", p.Recording), fmt.Sprintf(" is within %g %%", 100*p.Crash.Accuracy)
	timed := fmt.Sprintf(" is within %v", p.Crash.TimeOfMaxTolerance)
	all := []demand{
		{"trigger.frontal", "A frontal" + recorded, ""},
		{"trigger.rear", "A rear" + recorded, ""},
		{"trigger.left", "A left" + recorded, sideways},
		{"trigger.right", "A right" + recorded, sideways},
		{"trigger.threshold", "The real threshold is no higher; a record below it is lawful", ""},
		{"time_zero.x", "Time zero of a longitudinal crash is where the algorithm starts", ""},
		{"time_zero.y", "Time zero of a lateral crash is where the algorithm starts", field(edr.FieldDeltaVY)},
		{"delta_v.x", "Longitudinal delta-V" + accurate, ""},
		{"delta_v.y", "Lateral delta-V" + accurate, field(edr.FieldDeltaVY)},
		{"delta_v.max_x", "The longitudinal maximum" + accurate, field(edr.FieldMaxDeltaV)},
		{"delta_v.max_y", "The lateral maximum" + accurate, field(edr.FieldMaxDeltaVY)},
		{"delta_v.resultant", "The resultant's maximum" + accurate, field(edr.FieldResultant)},
		{"delta_v.time_of_max_x", "The time of the longitudinal maximum" + timed, field(edr.FieldTimeOfMax)},
		{"delta_v.time_of_max_y", "The time of the lateral maximum" + timed, field(edr.FieldTimeOfMaxY)},
		{"delta_v.time_of_resultant", "The time of the resultant's maximum" + timed, field(edr.FieldTimeOfResultant)},
		{"acceleration.x", "Longitudinal acceleration" + accurate, field(edr.FieldAccelerationX)},
		{"acceleration.y", "Lateral acceleration" + accurate, field(edr.FieldAccelerationY)},
		{"acceleration.clipping_x", "The record shows when the longitudinal sensor first clipped", field(fieldClippingX)},
		{"acceleration.clipping_y", "The record shows when the lateral sensor first clipped", field(fieldClippingY)},
	}
	elements := slices.Clone(rules.Elements)
	for _, signal := range b.Signals {
		if !slices.Contains(elements, signal.Element) {
			elements = append(elements, signal.Element)
		}
	}
	for _, name := range elements {
		needs := field(name)
		if needs == "" && !slices.ContainsFunc(b.Signals, func(s edr.Holdable) bool { return s.Element == name }) {
			needs = "a restbus signal in every frame, with element: " + name
		}
		if needs == "" && b.Untimed && slices.ContainsFunc(b.Signals, func(s edr.Holdable) bool { return s.Element == name && takesTurns(s) }) {
			needs = needsTiming
		}
		all = append(all, demand{"pre_crash." + name, "The element " + name + " is accurate across its range or states", needs})
	}
	stepped := ""
	if _, found := steppedSignal(b); !found {
		stepped = "a restbus signal with a sweep and an element"
	} else if b.Untimed {
		stepped = needsTiming
	}
	return append(all,
		demand{"pre_crash.sample_times", fmt.Sprintf("Samples are taken at most %v early and %v late", p.PreCrash.Early, p.PreCrash.Late), stepped},
		demand{"counters.at_event", "The ignition cycle at the event counts on", field(fieldAtEvent)},
		demand{"counters.at_readout", "The ignition cycle at readout counts on", field(fieldAtReadout)},
		demand{"multi_event.records", "Each of several crashes has its record", ""},
		demand{"multi_event.number", fmt.Sprintf("Crashes within %v are numbered", rules.MultiEvent), field(fieldEventNumber)},
		demand{"multi_event.gap", fmt.Sprintf("The time between them is within %v", rules.GapAccuracy), field(fieldGap)},
		demand{"overwrite.slots", fmt.Sprintf("The store holds at least %d records", rules.Events), ""},
		demand{"overwrite.empty_first", "An empty slot is used before a record is overwritten", ""},
		demand{"overwrite.order", "A full store overwrites its oldest record that is not locked", ""},
		demand{"overwrite.others_unchanged", "A new record leaves the others as they are", ""},
		demand{"power_loss.outlasts", "Records outlast a loss of power", ""},
		demand{"power_loss.during_write", "A cut before a record is written harms no other record", ""},
		demand{"locking.survives", "A locked record survives later crashes that do not lock", ""},
		demand{"locking.survives_locking", "A locked record survives a later crash that locks", ""},
		demand{"format.fields", "Each field has the interval, rate, range and resolution", ""},
		demand{"format.values", "The record has a value for every sample that is required", ""},
	)
}

// steppedSignal picks the first signal that is a quantity.
func steppedSignal(b Bench) (edr.Holdable, bool) {
	if i := slices.IndexFunc(b.Signals, func(s edr.Holdable) bool { return !s.IsState }); i >= 0 {
		return b.Signals[i], true
	}
	return edr.Holdable{}, false
}
