package offline

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"edrbench/internal/can/canlog"
	"edrbench/internal/diag/uds"
	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// Limits of the files that records are read from.
const (
	MaxRecords    = 10_000
	MaxRecordFile = 8 * edr.MaxRecordSize
)

// Records lists each record that a log's tester read, once, and the ECU's identification. A record that was
// read while it was being written is left out, if a later reading of its slot has a complete one.
func Records(log io.Reader, r Readout) (slots []trial.Slot, ecu string, err error) {
	l, seen := newListener(r), map[string]bool{}
	l.onSlot = func(slot trial.Slot, _, _ float64) {
		identity := r.Layout.Identity(slot.Data)
		if slot.Empty != "" || seen[identity] {
			return
		}
		if n := len(slots); n > 0 && slots[n-1].Name() == slot.Name() {
			if complete, _ := r.Layout.Complete(slots[n-1].Data); !complete {
				slots = slots[:n-1]
			}
		}
		seen[identity], slots = true, append(slots, slot)
	}
	var epoch time.Time
	channels := make([]string, len(l.ids))
	err = canlog.Scan(log, func(e *canlog.Entry) error {
		role := slices.Index(l.ids[:], e.Frame.ID)
		if role < 0 {
			return nil
		}
		if epoch.IsZero() {
			epoch = e.Time
		}
		// A gateway repeats the frames on another channel.
		if channels[role] == "" {
			channels[role] = strings.Clone(e.Channel)
		}
		if e.Channel == channels[role] {
			l.take(role, float64(e.Time.Sub(epoch))/float64(time.Millisecond), &e.Frame)
		}
		if len(seen) > MaxRecords {
			return fmt.Errorf("the log has more than %d records", MaxRecords)
		}
		return nil
	})
	if err == nil && len(slots) == 0 {
		err = fmt.Errorf("the log has no record from the id %v; check diagnostics and readout in the bench file", l.ids[fromECU])
	}
	return slots, strings.Join(l.identity(), ", "), err
}

// ParseRecord reads a record as hex text or as its bytes. It may start with the head of the UDS reply that brought it.
func ParseRecord(file []byte, layout *edr.Layout) (trial.Slot, error) {
	slot := trial.Slot{Number: 1, Data: file}
	text := string(bytes.TrimPrefix(file, []byte("\uFEFF")))
	if isText := !strings.ContainsFunc(text, func(r rune) bool { return r > '~' || r < '\t' }); isText {
		var err error
		if slot.Data, err = uds.ParseHex(text); err != nil {
			return slot, fmt.Errorf("the text is no record in hex: %w", err)
		}
	}
	if data := slot.Data; len(data) >= layout.Size+3 && data[0] == uds.ServiceReadData+positive {
		if did := uint16(data[1])<<8 | uint16(data[2]); slices.Contains(layout.DIDs, did) {
			slot = trial.Slot{DID: did, Data: data[3:]}
		}
	}
	if len(slot.Data) != layout.Size {
		return slot, fmt.Errorf("the record has %d bytes, and the layout has %d", len(slot.Data), layout.Size)
	}
	if empty := layout.Empty(slot.Data); empty != "" {
		return slot, errors.New("the record is empty: " + empty)
	}
	return slot, nil
}
