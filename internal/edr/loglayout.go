package edr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/input/strictyaml"
)

// The fields of an entry. Its time is either FieldTimestamp, in seconds since 1970, or all of CalendarFields in UTC.
const (
	FieldFlag      = "flag"
	FieldReason    = "reason"
	FieldTimestamp = "timestamp"
)

// CalendarFields lists the parts of a date and time, the largest first.
func CalendarFields() []string { return []string{"year", "month", "day", "hour", "minute", "second"} }

// LogLayout describes the log of a DSSAD: each DID holds a header and then entries of Size bytes.
type LogLayout struct {
	Layout
	Header      int  `json:"header"`
	NewestFirst bool `json:"newest_first"`
}

// ParseLogLayout reads and checks a log's layout file.
func ParseLogLayout(name string, data []byte) (*LogLayout, error) {
	layout := LogLayout{Layout: Layout{ByteOrder: BigEndian}}
	if err := strictyaml.Decode(name, data, &layout); err != nil {
		return nil, err
	}
	if err := cmp.Or(layout.Resolve(), layout.check()); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &layout, nil
}

func (l *LogLayout) check() error {
	if len(l.DIDs) == 0 {
		return errors.New("dids must list where the log is read, such as [0xFA20]")
	}
	if l.Header < 0 {
		return errors.New("header must not be negative")
	}
	needed := []string{FieldFlag, FieldTimestamp}
	if l.Find(FieldTimestamp) == nil {
		needed = append(needed[:1], CalendarFields()...)
	}
	if l.Find(FieldReason) != nil {
		needed = append(needed, FieldReason)
	}
	for _, name := range needed {
		if field := l.Find(name); field == nil || field.Type == Text {
			return fmt.Errorf("fields: an entry needs a number named %s", name)
		}
	}
	return nil
}

// Split cuts a DID's data into its entries that are in use.
func (l *LogLayout) Split(data []byte) ([][]byte, error) {
	if l.Empty(data) != "" && len(data) != l.Header {
		return nil, nil
	}
	if len(data) < l.Header || (len(data)-l.Header)%l.Size != 0 {
		return nil, fmt.Errorf("the DSSAD's log has %d bytes, which is no header of %d and entries of %d", len(data), l.Header, l.Size)
	}
	entries := slices.Collect(slices.Chunk(data[l.Header:], l.Size))
	return slices.DeleteFunc(entries, func(entry []byte) bool { return l.Empty(entry) != "" }), nil
}

// LogEntry is one decoded line of the log. A nil value is a fill value or no date.
type LogEntry struct {
	Flag, Reason, Seconds *float64
}

// Decode reads one entry of Split.
func (l *LogLayout) Decode(data []byte) LogEntry {
	value := func(name string) *float64 {
		if field := l.Find(name); field != nil {
			return field.Value(data, 0)
		}
		return nil
	}
	e := LogEntry{Flag: value(FieldFlag), Reason: value(FieldReason), Seconds: value(FieldTimestamp)}
	if l.Find(FieldTimestamp) != nil {
		return e
	}
	var parts []int
	for _, name := range CalendarFields() {
		part := value(name)
		if part == nil {
			return e
		}
		parts = append(parts, int(*part))
	}
	minute := time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], 0, 0, time.UTC)
	e.Seconds = new(float64(minute.Unix()) + *value("second"))
	return e
}
