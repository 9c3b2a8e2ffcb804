package edr

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// FieldLocked is above 0 in a record that will never be overwritten.
const FieldLocked = "locked"

// deploymentFields lists the times at which the restraints of the GB 39732 record fired.
func deploymentFields() []string {
	var names []string
	for _, seat := range []string{"driver", "passenger"} {
		for _, restraint := range []string{"pretensioner", "front_stage_1", "front_stage_2", "side", "curtain"} {
			names = append(names, seat+"_"+restraint+"_time")
		}
	}
	return names
}

// namesLock reports whether a field of this name has a value above 0 only in a locked record.
func namesLock(name string) bool {
	return slices.Contains(append(deploymentFields(), FieldLocked, "deployed", "deployment"), name) || strings.HasSuffix(name, "deployment_time")
}

// Lock says how a record shows that it is locked or that a restraint fired, or returns "".
// A record that is still being written shows nothing, since its bytes may be anything.
func (l *Layout) Lock(record []byte) string {
	if complete, _ := l.Complete(record); !complete {
		return ""
	}
	for i := range l.Fields {
		field := &l.Fields[i]
		if !field.Locks || field.Type == Text {
			continue
		}
		// Some ECUs write 0 and others a fill value for a restraint that did not fire.
		if value := field.Value(record, 0); value != nil && *value > 0 {
			return fmt.Sprintf("%s is %s", field.Name, WithUnit(*value, field.Unit))
		}
	}
	return ""
}

// Severity is the largest change of speed, on either axis and within a window, that a whole record shows.
func (l *Layout) Severity(record []byte, window int) float64 {
	peak := 0.0
	for _, field := range []*Field{l.Find(FieldDeltaV), l.Find(FieldDeltaVY)} {
		for to := 0; field != nil && to < field.Count; to++ {
			for from := range to {
				a, b := field.Value(record, from), field.Value(record, to)
				if a != nil && b != nil && (to-from)*Millis(field.Interval.Abs()) <= window {
					peak = max(peak, math.Abs(*b-*a))
				}
			}
		}
	}
	return peak
}
