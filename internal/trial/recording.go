package trial

import (
	"fmt"
	"math"
	"sort"
)

// Recording is what a rig saw during a Procedure. It is all that the judge gets. Times are in
// milliseconds from the origin of the first script.
type Recording struct {
	// ECU is the ECU's own identification, if it was read.
	ECU string `json:"ecu,omitempty"`
	// Point is nil for the crash alone. Only the user's pass conditions read it.
	Point *Point `json:"point,omitempty"`
	// Played runs from the first lead-in until the data of the last record have been sent.
	Played Span `json:"played"`
	// RanOn is set if the lead-in had begun before Played, during the trial before. Signals covers that time too.
	RanOn bool `json:"ran_on,omitempty"`
	// Drive, unless 0, is the variation that was played in place of the Procedure's.
	Drive uint64 `json:"drive,omitempty"`
	// Uncertainty is how far the ECU may have seen a change of acceleration from its time here.
	Uncertainty int `json:"uncertainty_ms"`
	// Acceleration is in g. An axis that the bench does not drive has no values.
	Acceleration Axes[Signal] `json:"acceleration"`
	Signals      []Signal     `json:"signals,omitempty"`
	Snapshots    []Snapshot   `json:"snapshots,omitempty"`
	// Done lists the resets, erasures and switchings of the power.
	Done []DoneAction `json:"done,omitempty"`
	// Stimulated is set once a script has been played whole and in time.
	Stimulated bool `json:"stimulated"`
	// Fault is set if the Procedure could not be carried out as asked.
	Fault     *Fault `json:"fault,omitempty"`
	Phases    Phases `json:"phases"`
	SendError Spread `json:"send_error"`
}

// DoneAction is an action that changed the ECU's state, and the time at which it began.
type DoneAction struct {
	Kind ActionKind `json:"kind"`
	Time float64    `json:"t"`
	// Snapshots counts those that came before it. In virtual time, one before and one after can have the same time.
	Snapshots int `json:"snapshots"`
}

// Fault is trouble of the rig. Its reason belongs to Inconclusive or to Error.
type Fault struct {
	Reason Reason `json:"reason"`
	Detail string `json:"detail"`
}

func (f *Fault) Error() string { return f.Detail }

// Signal is a quantity as it was on the wire. Each value holds from its time until the next.
type Signal struct {
	// Name is Message.Signal.
	Name string `json:"name,omitempty"`
	// Element is the record field that must show the signal. The values are then in that field's unit.
	Element string `json:"element,omitempty"`
	// Cycle is the time between two frames.
	Cycle  int       `json:"cycle_ms,omitempty"`
	Times  []float64 `json:"times,omitempty"`
	Values []float64 `json:"values,omitempty"`
}

// Add notes a value if it is finite and differs from the last one.
func (s *Signal) Add(time, value float64) {
	if n := len(s.Values); !math.IsNaN(value-value) && (n == 0 || value != s.Values[n-1]) {
		s.Times, s.Values = append(s.Times, time), append(s.Values, value)
	}
}

// IndexAt is the index of the value in force at time t, or of the first.
func (s *Signal) IndexAt(t float64) int {
	return max(sort.Search(len(s.Times), func(i int) bool { return s.Times[i] > t })-1, 0)
}

// TimedValues lists the values with their times.
func (s *Signal) TimedValues() []TimedValue {
	var values []TimedValue
	for i, t := range s.Times {
		values = append(values, TimedValue{Time: t, Value: s.Values[i]})
	}
	return values
}

// Signal finds a signal that was watched. It returns nil if none of its values was seen.
func (r *Recording) Signal(name string) *Signal {
	for i := range r.Signals {
		if s := &r.Signals[i]; s.Name == name && s.Element == "" && len(s.Values) > 0 {
			return s
		}
	}
	return nil
}

// Shift moves the snapshots and actions that were noted before the origin was known.
func (r *Recording) Shift(by float64) {
	for i := range r.Snapshots {
		r.Snapshots[i].Began += by
		r.Snapshots[i].Ended += by
	}
	for i := range r.Done {
		r.Done[i].Time += by
	}
}

// UntilErased counts the snapshots that come before the first erasure after a time.
func (r *Recording) UntilErased(after float64) int {
	for _, done := range r.Done {
		if done.Kind == ActionErase && done.Time > after {
			return done.Snapshots
		}
	}
	return len(r.Snapshots)
}

// LastMotion is the time of the last change of acceleration up to time t.
func (r *Recording) LastMotion(t float64) float64 {
	last := float64(r.Played.Start)
	for axis := range r.Acceleration {
		if signal := &r.Acceleration[axis]; len(signal.Times) > 0 {
			last = max(last, signal.Times[signal.IndexAt(t)])
		}
	}
	return last
}

// Snapshot is one reading of the ECU's record store and, if it has one, of its DSSAD log.
type Snapshot struct {
	Began float64 `json:"began"`
	Ended float64 `json:"ended"`
	Slots []Slot  `json:"slots"`
	Log   []Slot  `json:"log,omitempty"`
	// Whole is false if the reading was ended early.
	Whole bool `json:"whole"`
}

// Slot is one place in the ECU's record store.
type Slot struct {
	// A slot that is not read from a DID has a Number, counted from 1.
	DID    uint16 `json:"did,omitempty"`
	Number int    `json:"number,omitempty"`
	Data   []byte `json:"data,omitempty"`
	// Empty says how the ECU told that there is no record, or is "".
	Empty string `json:"empty,omitempty"`
}

// Name is how messages call the slot, as in "FA13" or "slot 2".
func (s Slot) Name() string {
	if s.Number > 0 {
		return fmt.Sprint("slot ", s.Number)
	}
	return fmt.Sprintf("%04X", s.DID)
}

// Records lists the slots that hold a record.
func (s *Snapshot) Records() []Slot {
	var records []Slot
	for _, slot := range s.Slots {
		if slot.Empty == "" {
			records = append(records, slot)
		}
	}
	return records
}
