package edr

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"edrbench/internal/input/strictyaml"
	"edrbench/internal/input/suggest"
	"edrbench/internal/trial"
)

// Limits of a layout.
const (
	MaxRecordSize = 65_000
	MaxSlots      = 32
	MaxFields     = 2000
)

// The fields that the judge finds by name. Only DeltaV is required.
const (
	FieldDeltaV          = "delta_v"
	FieldMaxDeltaV       = "max_delta_v"
	FieldTimeOfMax       = "time_of_max_delta_v"
	FieldDeltaVY         = "delta_v_y"
	FieldMaxDeltaVY      = "max_delta_v_y"
	FieldAccelerationX   = "acceleration_x"
	FieldAccelerationY   = "acceleration_y"
	FieldTimeOfMaxY      = "time_of_max_delta_v_y"
	FieldResultant       = "max_resultant_squared"
	FieldTimeOfResultant = "time_of_max_resultant"
	FieldComplete        = "complete"
)

// Layout says where an ECU keeps its records and what their bytes mean.
type Layout struct {
	Size      int       `json:"size"`
	DIDs      []uint16  `json:"dids"`
	ByteOrder ByteOrder `json:"byte_order"`
	// CompleteValue is the raw value of the field "complete" once the record is written.
	CompleteValue uint32  `json:"complete_value"`
	Fields        []Field `json:"fields"`
	// Slots is the number of slots that are read, if the bench file gives it.
	Slots int `json:"-"`
}

// SlotCount is how many records the ECU holds.
func (l *Layout) SlotCount() int { return cmp.Or(l.Slots, len(l.DIDs)) }

// ParseLayout reads and checks a layout file.
func ParseLayout(name string, data []byte) (*Layout, error) {
	layout := Layout{ByteOrder: BigEndian, CompleteValue: 1}
	if err := strictyaml.Decode(name, data, &layout); err != nil {
		return nil, err
	}
	if err := cmp.Or(layout.Resolve(), layout.checkJudgedFields()); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &layout, nil
}

// Resolve fills in the fields' defaults, and checks that they fit without overlapping.
func (l *Layout) Resolve() error {
	switch {
	case l.Size < 1 || l.Size > MaxRecordSize:
		return fmt.Errorf("size must be from 1 to %d bytes", MaxRecordSize)
	case len(l.DIDs) > MaxSlots:
		return fmt.Errorf("dids must list 1 to %d record slots, such as [0xFA13, 0xFA14]", MaxSlots)
	case len(l.Fields) > MaxFields:
		return fmt.Errorf("more than the limit of %d fields", MaxFields)
	}
	owners := make([][8]*Field, l.Size)
	for i := range l.Fields {
		field := &l.Fields[i]
		field.Name = strings.ToLower(field.Name)
		field.Locks = field.Locks || namesLock(field.Name)
		err := field.resolve(l.Size, l.ByteOrder)
		if err == nil && l.Find(field.Name) != field {
			err = errors.New("the name is used twice")
		}
		if err == nil {
			err = field.claim(owners)
		}
		if err != nil {
			return fmt.Errorf("fields[%d] (%s): %w", i, field.Name, err)
		}
	}
	return nil
}

func (l *Layout) checkJudgedFields() error {
	series, err := l.Field(FieldDeltaV)
	if err != nil {
		return fmt.Errorf("fields: the judge needs the delta-V series: %w", err)
	}
	if series.Count < 2 || series.firstTime() < 0 {
		return fmt.Errorf("fields: %s must be a series from time zero on, with count and interval", FieldDeltaV)
	}
	for name, unit := range map[string]string{FieldDeltaV: "km/h", FieldMaxDeltaV: "km/h", FieldTimeOfMax: "ms", FieldComplete: ""} {
		switch field := l.Find(name); {
		case field == nil:
		case field.Type == Text:
			return fmt.Errorf("fields: %s must be a number, not text", name)
		case unit != "" && !strings.EqualFold(cmp.Or(field.Unit, unit), unit):
			return fmt.Errorf("fields: %s must be in %s, not %s; convert it with scale and offset", name, unit, field.Unit)
		}
	}
	return nil
}

// Find returns the named field, or nil.
func (l *Layout) Find(name string) *Field {
	for i := range l.Fields {
		if strings.EqualFold(l.Fields[i].Name, name) {
			return &l.Fields[i]
		}
	}
	return nil
}

// Field returns the named field, or an error that names the nearest.
func (l *Layout) Field(name string) (*Field, error) {
	if field := l.Find(name); field != nil {
		return field, nil
	}
	names := make([]string, len(l.Fields))
	for i := range l.Fields {
		names[i] = l.Fields[i].Name
	}
	return nil, suggest.Unknown("record field", name, names)
}

// Complete reports whether the ECU has finished writing the record, and if not, why not.
func (l *Layout) Complete(record []byte) (complete bool, why string) {
	if len(record) < l.Size {
		return false, fmt.Sprintf("it has %d bytes, and the layout has %d", len(record), l.Size)
	}
	if flag := l.Find(FieldComplete); flag != nil && flag.Raw(record, 0) != l.CompleteValue {
		return false, fmt.Sprintf("its complete flag is 0x%02X, not 0x%02X", flag.Raw(record, 0), l.CompleteValue)
	}
	return true, ""
}

// Identity is the record without its volatile fields: equal for two readings of the same record.
func (l *Layout) Identity(record []byte) string { return string(l.identityIn(nil, record)) }

// identityIn overwrites a buffer with a record's Identity.
func (l *Layout) identityIn(buffer, record []byte) []byte {
	buffer = append(buffer[:0], record[:min(len(record), l.Size)]...)
	for i := 0; i < len(l.Fields) && len(buffer) == l.Size; i++ {
		if field := &l.Fields[i]; field.Volatile {
			field.Clear(buffer)
		}
	}
	return buffer
}

// NewRecords lists the records of a snapshot that none of some earlier ones holds.
func (l *Layout) NewRecords(earlier []trial.Snapshot, later *trial.Snapshot) []trial.Slot {
	var fresh trial.Snapshot
	for _, slot := range later.Records() {
		// A record that moves to the next slot during a reading is seen twice.
		holds := func(snapshot trial.Snapshot) bool { return l.Holds(&snapshot, slot.Data) }
		if !holds(fresh) && !slices.ContainsFunc(earlier, holds) {
			fresh.Slots = append(fresh.Slots, slot)
		}
	}
	return fresh.Slots
}

// Holds reports whether a record is in a snapshot.
func (l *Layout) Holds(snapshot *trial.Snapshot, record []byte) bool {
	identity := l.identityIn(nil, record)
	var other []byte
	for _, slot := range snapshot.Slots {
		if slot.Empty != "" {
			continue
		}
		if other = l.identityIn(other, slot.Data); bytes.Equal(other, identity) {
			return true
		}
	}
	return false
}

// longestEmptyReply is the most bytes that a short "nothing stored" reply is taken to have.
const longestEmptyReply = 4

// Empty says in what way a positive reply stands for an empty slot, or returns "" for a record.
func (l *Layout) Empty(reply []byte) string {
	switch {
	case len(reply) <= longestEmptyReply && len(reply) < l.Size:
		return "a short reply"
	case strings.Trim(string(reply), "\x00") == "":
		return "all 00"
	case !slices.ContainsFunc(reply, func(b byte) bool { return b != 0xFF }):
		return "all FF"
	}
	return ""
}

// PreCrashField returns a field that a signal can be compared with.
func (l *Layout) PreCrashField(name string, rules PreCrashRules) (*Field, error) {
	field, err := l.Field(name)
	if err != nil {
		return nil, err
	}
	earliest := field.firstTime()
	switch {
	case field.Type == Text || field.lastTime() > 0:
		return nil, fmt.Errorf("the record field %s is not pre-crash data: its samples must be numbers, at or before time zero", name)
	case earliest < -Millis(rules.Window):
		return nil, fmt.Errorf("the record field %s starts at %v, before the profile's window of %v",
			name, time.Duration(earliest)*time.Millisecond, rules.Window)
	}
	return field, nil
}
