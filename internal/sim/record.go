package sim

import (
	"bytes"
	"math"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/edr"
)

// capture is what the firmware hands over to be recorded.
type capture struct {
	duration         int
	preCrash         snapshot
	deltaV           []float64
	locked, complete bool
}

// write turns a capture into a record and hands it to the store.
func (e *ECU) write(crash capture) {
	done := time.Duration(e.tick)*time.Millisecond + e.build.WriteTime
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
	deltaV := func(t int) float64 {
		if t < 0 || t >= len(crash.deltaV) {
			return math.NaN()
		}
		return crash.deltaV[t]
	}
	peak := 0
	for t, value := range crash.deltaV {
		if math.Abs(value) > math.Abs(crash.deltaV[peak])+1e-9 {
			peak = t
		}
	}
	p.put(edr.FieldDeltaV, deltaV)
	p.set(edr.FieldMaxDeltaV, deltaV(peak))
	p.set(edr.FieldTimeOfMax, float64(peak))
	p.put("acceleration_x", func(t int) float64 { return (deltaV(t+1) - deltaV(t)) / edr.SpeedPerG })
	p.set("end_of_event", float64(crash.duration))
	p.set("sync_timer", float64(crash.preCrash.age))
	p.set("power_cycle_at_event", float64(e.store.powerCycles))
	p.set(edr.FieldLocked, 0)
	if crash.locked {
		// A time of 0 would mean that the airbag did not fire.
		p.set(edr.FieldLocked, 1)
		p.set("driver_front_stage_1_time", float64(max(peak/2, 1)))
	}
	p.text("vin", vin)
	p.text("software_number", e.identity)
	for i, drive := range e.build.Wiring.Elements() {
		p.put(drive.Element.Field.Name, func(t int) float64 { return crash.preCrash.at(i, t) })
	}
	return p.data
}

// readOut is a slot as a tester sees it now.
func (e *ECU) readOut(stored slot, now time.Duration) []byte {
	layout := e.build.Layout
	p := page{layout, slices.Clone(stored.data)}
	p.set("power_cycle_at_readout", float64(e.store.powerCycles))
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
