package sim

import (
	"bytes"
	"math"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// capture is what the firmware hands over to be recorded.
type capture struct {
	// zero is time zero in ticks. The other times are milliseconds from it.
	zero, duration int
	// lastOfMaximum is the last time at which a maximum is sought.
	lastOfMaximum    int
	preCrash         snapshot
	deltaV           []sample
	fired            trial.Axes[int]
	locked, complete bool
}

// write turns a capture into a record and hands it to the store.
func (e *ECU) write(crash capture) {
	// The flash takes one record at a time.
	begin := time.Duration(e.tick) * time.Millisecond
	if e.store.writing(begin) {
		begin = e.store.records[0].done
	}
	done := begin + e.behaviour.WriteTime
	if !crash.complete {
		done = can.Never
	}
	e.store.add(slot{data: e.encode(crash), done: done, locked: crash.locked})
}

// page is a record in the making. What is not put stays FF, for "not available".
type page struct {
	layout *edr.Layout
	data   []byte
}

// put fills a field, if the layout has it, with a value for each sample's time.
func (p page) put(name string, value func(t int) float64) {
	field := p.layout.Find(name)
	if field == nil || field.Type == edr.Text {
		return
	}
	for i := range field.Count {
		if raw, fits := field.Encode(value(field.Time(i))); fits {
			field.PutRaw(p.data, i, raw)
		} else if len(field.Fill) > 0 {
			field.PutRaw(p.data, i, field.Fill[0])
		}
	}
}

func (p page) set(name string, value float64) { p.put(name, func(int) float64 { return value }) }

func (p page) text(name, value string) {
	if field := p.layout.Find(name); field != nil && field.Type == edr.Text {
		clear(field.Bytes(p.data, 0))
		copy(field.Bytes(p.data, 0), value)
	}
}

func (e *ECU) encode(crash capture) []byte {
	p := page{e.build.Layout, bytes.Repeat([]byte{0xFF}, e.build.Layout.Size)}
	p.putMotion(crash, e.firmware.flaws)
	p.putRestraints(crash)
	e.putPreCrash(p, crash.preCrash)
	p.set("end_of_event", float64(crash.duration))
	p.set("power_cycle_at_event", float64(e.store.powerCycles))
	number, gap := e.store.count(crash.zero)
	p.set("event_number", float64(number))
	if number > 1 {
		p.set("time_since_previous_event", float64(gap+e.firmware.flaws.adds(eventGap, eventGapBy))/1000)
	}
	p.text("vin", vin)
	p.text("software_number", e.identity)
	return p.data
}

// speed is the delta-V on an axis, or NaN outside the capture.
func (c capture) speed(axis trial.Axis, t int) float64 {
	if t < 0 || t >= len(c.deltaV) {
		return math.NaN()
	}
	return c.deltaV[t].speed[axis]
}

// peak is the first time at which a value is largest in size.
func (c capture) peak(value func(t int) float64) int {
	peak := 0
	for t := range c.lastOfMaximum + 1 {
		if math.Abs(value(t)) > math.Abs(value(peak))+1e-9 {
			peak = t
		}
	}
	return peak
}

func (p page) putMotion(crash capture, flaws flaw) {
	late := flaws.adds(lateMaximum, lateMaximumBy)
	for axis := range trial.Y + 1 {
		// The longitudinal fields of delta-V have no suffix.
		suffix, letter := pick(axis == trial.Y, "_y", ""), pick(axis == trial.Y, "_y", "_x")
		sign := pick(axis == trial.Y && flaws.has(lateralSign), -1.0, 1)
		deltaV := func(t int) float64 { return sign * crash.speed(axis, t) }
		peak := crash.peak(deltaV)
		p.put(edr.FieldDeltaV+suffix, deltaV)
		p.set(edr.FieldMaxDeltaV+suffix, deltaV(peak))
		p.set(edr.FieldTimeOfMax+suffix, float64(peak+late))
		p.put("acceleration"+letter, func(t int) float64 {
			from := t - flaws.adds(lateAcceleration, lateAccelerationBy)
			if from < 0 && t >= 0 {
				return 0
			}
			return (crash.speed(axis, from+1) - crash.speed(axis, from)) / edr.SpeedPerG
		})
		// A sample tells of the millisecond that ends with it.
		if t := slices.IndexFunc(crash.deltaV, func(s sample) bool { return s.clipped[axis] }); t >= 0 {
			p.set("first_clipping"+letter, float64(max(t-1, 0)))
		}
	}
	resultant := func(t int) float64 { return math.Hypot(crash.speed(trial.X, t), crash.speed(trial.Y, t)) }
	peak := crash.peak(resultant)
	p.set("max_resultant_squared", resultant(peak)*resultant(peak))
	p.set("time_of_max_resultant", float64(peak+late))
}

func (p page) putRestraints(crash capture) {
	p.set(edr.FieldLocked, pick(crash.locked, 1.0, 0))
	fire := func(axis trial.Axis, restraints ...string) {
		for _, restraint := range restraints {
			if at := crash.fired[axis]; at > 0 {
				p.set(restraint+"_time", float64(at))
			}
		}
	}
	fire(trial.X, "driver_pretensioner", "driver_front_stage_1", "passenger_pretensioner", "passenger_front_stage_1")
	// The driver sits on the left, and a blow from there pushes the car to the right.
	seat := pick(crash.speed(trial.Y, min(crash.fired[trial.Y], len(crash.deltaV)-1)) > 0, "driver", "passenger")
	fire(trial.Y, seat+"_side", seat+"_curtain")
}

func (e *ECU) putPreCrash(p page, rows snapshot) {
	flaws, window := e.firmware.flaws, edr.Millis(e.build.Rules.PreCrash.Window)
	p.set("sync_timer", float64(rows.age))
	for i, drive := range e.build.Wiring.Elements() {
		name := drive.Element.Field.Name
		p.put(name, func(t int) float64 {
			switch {
			case flaws.has(shortRecord) && -2*t > window:
				return math.NaN()
			case flaws.has(coarseSpeed) && name == "speed":
				return rows.at(i, t) + coarseSpeedBy
			}
			return rows.at(i, t)
		})
	}
}

// readOut is a slot as a tester sees it now.
func (e *ECU) readOut(stored slot, now time.Duration) []byte {
	layout := e.build.Layout
	p := page{layout, slices.Clone(stored.data)}
	powerCycles := e.store.powerCycles
	if e.store.flaws.has(staleReadout) {
		powerCycles = stored.powerCycles
	}
	p.set("power_cycle_at_readout", float64(powerCycles))
	switch flag := layout.Find(edr.FieldComplete); {
	case flag != nil && now >= stored.done:
		flag.PutRaw(p.data, 0, layout.CompleteValue)
	case flag != nil:
		flag.PutRaw(p.data, 0, layout.CompleteValue^1)
	case now < stored.done:
		return p.data[:layout.Size/2]
	}
	return p.data
}
