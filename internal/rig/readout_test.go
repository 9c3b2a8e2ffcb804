package rig

import (
	"testing"

	"edrbench/internal/edr"
)

func TestOnlyReadingByDIDNeedsDIDs(t *testing.T) {
	tool := []string{"tool", "{slot}"}
	for _, c := range []struct {
		readout Readout
		slots   int
	}{
		{Readout{Method: ByDID}, 0},
		{Readout{Method: ByCommand, Command: tool}, 0},
		{Readout{Method: ByCommand, Command: tool, Slots: 2}, 2},
		{Readout{Method: ByUpload, Slots: 1}, 1},
	} {
		layout, err := edr.ParseLayout("layout.yaml", []byte("size: 4\nfields: [{name: delta_v, byte: 0, count: 4, interval: 10ms}]"))
		if err != nil {
			t.Fatal(err)
		}
		if err := c.readout.Fit(layout); (err == nil) != (c.slots > 0) || layout.SlotCount() != c.slots {
			t.Errorf("%+v: %d slots, %v", c.readout, layout.SlotCount(), err)
		}
	}
}
