package edr

import (
	"bytes"
	"strings"
	"testing"
)

const layoutHead = "size: 16\ndids: [0xFA13]\nfields:\n  - {name: delta_v, byte: 0, count: 2, interval: 10ms}\n"

func TestTheShippedLayoutCoversAll772Bytes(t *testing.T) {
	layout, record := shipped(t, "layouts/gb39732", ParseLayout), bytes.Repeat([]byte{0xFF}, 772)
	for i := range layout.Fields {
		layout.Fields[i].Clear(record)
	}
	if layout.Size != 772 || layout.Empty(record) != "all 00" {
		t.Errorf("byte %d belongs to no field", bytes.IndexByte(record, 0xFF))
	}
}

func TestFieldsDecode(t *testing.T) {
	record := []byte{0, 0, 0x12, 0x34, 0xFF, 0xFE, 0xA5, 0x80, 0, 0, 0, 0, 0, 0, 0, 0}
	for field, want := range map[string]*float64{
		"byte: 2, size: 2":                           new(4660.0),
		"byte: 2, size: 2, byte_order: Little":       new(13330.0),
		"byte: 2, size: 2, scale: 0.1, offset: -300": new(166.0),
		"byte: 4, size: 2":                           nil,
		"byte: 4":                                    nil,
		"byte: 4, fill: []":                          new(255.0),
		"byte: 4, size: 2, type: signed":             new(-2.0),
		"byte: 7, type: signed, fill: [0x80]":        nil,
		"byte: 6, mask: 0x0C":                        new(1.0),
		"byte: 6, mask: 0xF0, type: signed":          new(-6.0),
		"byte: 2, size: 4":                           new(float64(0x1234FFFE)),
	} {
		layout, err := ParseLayout("l", []byte(layoutHead+"  - {name: x, "+field+"}"))
		if err != nil {
			t.Fatal(err)
		}
		x := layout.Find("X")
		got := x.Value(record, 0)
		if (got == nil) != (want == nil) || got != nil && *got != *want {
			t.Errorf("%s: got %v", field, got)
		} else if got != nil {
			raw, fits := x.Encode(*got)
			again := bytes.Clone(record)
			if x.PutRaw(again, 0, raw); !fits || !bytes.Equal(again, record) {
				t.Errorf("%s: encoded back as % X", field, again)
			}
		}
	}
}

func TestABadLayoutIsRefusedWithItsCause(t *testing.T) {
	for text, want := range map[string]string{
		layoutHead + "  - {name: x, byte: 1}":                             "fields[1] (x): it overlaps delta_v in byte 1",
		layoutHead + "  - {name: x, byte: 15, size: 2}":                   "does not fit",
		layoutHead + "  - {name: x, byte: 2, count: 3}":                   "needs an interval",
		layoutHead + "  - {name: x, byte: 2, count: 3, interval: 500}":    "with its unit",
		layoutHead + "  - {name: x}":                                      "a name and a byte",
		layoutHead + "  - {name: x, byte: 2, size: 5}":                    "1 to 4 bytes",
		layoutHead + "  - {name: x, byte: 2, mask: 5}":                    "adjacent bits",
		layoutHead + "  - {name: x, byte: 2, scale: 2,5}":                 "decimal comma",
		layoutHead + "  - {name: x, byte: 2, byteorder: big}":             `l:5: fields[1]: unknown key "byteorder"; did you mean "byte_order"?`,
		layoutHead + "  - {name: Delta_V, byte: 2}":                       "used twice",
		layoutHead + "  - {name: max_delta_v, byte: 2, unit: mph}":        "must be in km/h",
		"size: 2\ndids: [1]\nfields: [{name: deltav, byte: 0}]":           `did you mean "deltav"?`,
		"size: 99999\ndids: [1]":                                          "size must be",
		"size: 2\ndids: [FA13]":                                           "hex starts with 0x",
		layoutHead + "  - {name: x, byte: 2, count: 9223372036854775807}": "does not fit",
	} {
		if _, err := ParseLayout("l", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestTwoReadingsOfARecordHaveOneIdentity(t *testing.T) {
	layout, first := shipped(t, "layouts/gb39732", ParseLayout), bytes.Repeat([]byte{7}, 772)
	later, other := bytes.Clone(first), bytes.Clone(first)
	later[78], other[76] = 8, 8
	if layout.Identity(first) != layout.Identity(later) || layout.Identity(first) == layout.Identity(other) {
		t.Error("only the power cycle at readout may be left out of the identity")
	}
	for reply, want := range map[string]string{"": "a short reply", "\x00": "a short reply", strings.Repeat("\xff", 772): "all FF", string(first[:9]): ""} {
		if got := layout.Empty([]byte(reply)); got != want {
			t.Errorf("%d bytes: got %q, want %q", len(reply), got, want)
		}
	}
}

func FuzzParseLayout(f *testing.F) {
	f.Add([]byte(layoutHead + "  - {name: x, byte: 4, size: 2, count: 2, stride: 3, interval: -1s, mask: 0x3F0, type: signed}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		layout, err := ParseLayout("l", data)
		if err != nil {
			return
		}
		record := make([]byte, layout.Size)
		for _, field := range layout.Fields {
			if last := field.Count - 1; field.Type != Text {
				if field.PutRaw(record, last, 1); field.Raw(record, last) != 1 {
					t.Errorf("%s does not keep a value", field.Name)
				}
			}
		}
	})
}
