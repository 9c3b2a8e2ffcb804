package conform

import (
	"fmt"
	"math"
	"slices"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/input/unit"
	"edrbench/internal/trial"
)

const (
	// powerCycles is enough to tell a counter that stands still from one that is off by its accuracy.
	powerCycles = 3
	offTime     = time.Second
)

func cutPower() []trial.Action {
	return []trial.Action{{Kind: trial.ActionPowerOff}, trial.Wait(offTime), {Kind: trial.ActionPowerOn}}
}

func counterTests() []test {
	return []test{{
		name: fmt.Sprintf("two crashes with %d power cycles between them", powerCycles), clauses: []string{"counters.at_event", "counters.at_readout"}, power: true,
		actions: func(p *play) []trial.Action {
			return slices.Concat(p.crash(p.plainCrash()), slices.Repeat(cutPower(), powerCycles), p.crash(p.plainCrash()), []trial.Action{trial.Read()})
		},
		check: checkCounters,
	}}
}

func checkCounters(o *outcome) {
	first, second := o.matches[0].Record, o.matches[len(o.matches)-1].Record
	if second == nil {
		o.note("trigger.frontal", false, "the crash after the power cycles has no record")
		return
	}
	// Each reset before a reading may count as a cycle.
	accuracy, resets := o.Profile.Conformance.CounterAccuracy, 0.0
	if o.resetsToRead {
		resets = float64(len(o.recording.Snapshots))
	}
	later := func(before float64) edr.Range {
		return edr.Range{Low: before + powerCycles - accuracy, High: before + powerCycles + accuracy + resets}
	}
	for _, counter := range [][2]string{{"counters.at_event", fieldAtEvent}, {"counters.at_readout", fieldAtReadout}} {
		id, name := counter[0], counter[1]
		before := o.value(first, name)
		if before == nil {
			o.expect(id, name, "of the first crash", nil, edr.Range{High: math.MaxUint16})
			continue
		}
		o.expect(id, name, fmt.Sprintf("after %d power cycles", powerCycles), o.value(second, name), later(*before))
	}
	// A counter that is stored with the record looks right in each new one, but not in the first when it is read again.
	if before, again := o.value(first, fieldAtReadout), o.readAfterCut(first); before != nil && again != nil {
		o.expect("counters.at_readout", fieldAtReadout, fmt.Sprintf("of the first crash, %d power cycles later", powerCycles),
			o.value(again, fieldAtReadout), later(*before))
	}
	if atEvent := o.value(second, fieldAtEvent); atEvent != nil {
		o.expect("counters.at_readout", fieldAtReadout, "in the cycle of the crash", o.value(second, fieldAtReadout),
			edr.Range{Low: *atEvent - accuracy, High: *atEvent + accuracy + resets})
	}
}

// readAfterCut is a record as it was first read after the first power cut, or nil.
func (o *outcome) readAfterCut(record []byte) []byte {
	for _, snapshot := range o.recording.Snapshots {
		for _, slot := range snapshot.Records() {
			if record != nil && snapshot.Began > o.cutAt() && o.Layout.Identity(slot.Data) == o.Layout.Identity(record) {
				return slot.Data
			}
		}
	}
	return nil
}

// multiEventTests give the crashes' times as shares of the profile's multi-event window.
func multiEventTests() (all []test) {
	for _, plan := range []struct {
		name   string
		shares []float64
	}{
		{"two crashes close together", []float64{0, 0.1}},
		{"as many crashes as the store must hold", []float64{0, 0.34, 0.86}},
		{"two crashes at the end of the multi-event window", []float64{0, 0.98}},
		{"two crashes beyond the multi-event window", []float64{0, 1.12}},
	} {
		times := func(p *play) (at []int) {
			for _, share := range plan.shares[:min(len(plan.shares), max(2, min(p.Profile.Conformance.Events, p.model.Slots)))] {
				at = append(at, int(share*float64(edr.Millis(p.Profile.Conformance.MultiEvent))))
			}
			return at
		}
		all = append(all, test{
			name: plan.name, clauses: []string{"multi_event.records", "multi_event.number", "multi_event.gap"},
			// With too few slots, it is the first record that is lost.
			firstMayBeLost: true,
			actions: func(p *play) []trial.Action {
				var pulses []trial.Pulse
				for i, at := range times(p) {
					// Each crash differs from the others, so that no record can pass for another.
					pulse := rectangle(directions()[i%2], p.strength()+float64(i/2), p.steepTime())
					pulse.At = at
					pulses = append(pulses, pulse)
				}
				return p.crash(script(pulses...))
			},
			check: func(o *outcome) { o.checkEvents(times(o.play)) },
		})
	}
	return all
}

func (o *outcome) checkEvents(times []int) {
	const records, number, gap = "multi_event.records", "multi_event.number", "multi_event.gap"
	if len(o.matches) < len(times) {
		for _, id := range []string{records, number, gap} {
			o.skip(id, "an ECU whose event has ended before the next crash")
		}
		return
	}
	rules := o.Profile.Conformance
	for i, match := range o.matches {
		which := fmt.Sprintf("of the crash at %d ms", times[i])
		if match.Record == nil {
			o.note(records, false, "the crash at %d ms has no record", times[i])
			continue
		}
		place := float64(i + 1)
		if times[i] > edr.Millis(rules.MultiEvent) {
			place = 1
		}
		o.expect(number, fieldEventNumber, which, o.value(match.Record, fieldEventNumber), edr.Exactly(place))
		if field := o.Layout.Find(fieldGap); field != nil && i > 0 && place > 1 {
			perMs, err := unit.Factor("ms", field.Unit)
			if err != nil {
				perMs = 1e-3
			}
			// The ECU's clock may be off by 1 %. The regulations name the gap from the first event, and the GB record that from the last.
			recorded, since := o.value(match.Record, fieldGap), perMs*float64(times[i]-times[i-1])
			if fromFirst := perMs * float64(times[i]); recorded != nil && math.Abs(*recorded-fromFirst) < math.Abs(*recorded-since) {
				since = fromFirst
			}
			margin := perMs*float64(edr.Millis(rules.GapAccuracy)) + field.Resolution()/2 + 0.01*since
			o.expect(gap, fieldGap, which, recorded, edr.Range{Low: since - margin, High: since + margin})
		}
	}
	o.note(records, true, "each of %d crashes has a record", len(times))
	o.skip(gap, "two records within the multi-event window")
}
