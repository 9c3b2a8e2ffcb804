package edr

import (
	"bytes"
	"strings"
	"testing"

	"edrbench/configs"
)

func exampleLayout(t testing.TB) (*LogLayout, []byte) {
	t.Helper()
	text, err := configs.Shipped.ReadFile("layouts/dssad-example.yaml")
	if err != nil {
		t.Fatal(err)
	}
	layout, err := ParseLogLayout("example", text)
	if err != nil {
		t.Fatal(err)
	}
	return layout, text
}

func TestALogIsCutAndDecoded(t *testing.T) {
	layout, _ := exampleLayout(t)
	used := append([]byte{2, 3, 30, 1, 2, 3, 4, 5}, "SWIN0001"...)
	entries, err := layout.Split(append(used, bytes.Repeat([]byte{0xFF}, 16)...))
	if err != nil || len(entries) != 1 {
		t.Fatalf("got %x, %v", entries, err)
	}
	// date -u -d '2030-01-02 03:04:05' +%s
	if got := layout.Decode(entries[0]); *got.Flag != 2 || *got.Reason != 3 || *got.Seconds != 1893553445 {
		t.Errorf("got %v, %v, %v", *got.Flag, *got.Reason, *got.Seconds)
	}
	if _, err := layout.Split(used[:15]); err == nil || !strings.Contains(err.Error(), "15 bytes") {
		t.Errorf("a cut log gave %v", err)
	}
}

func TestALogLayoutNeedsAFlagAndATime(t *testing.T) {
	for fields, want := range map[string]string{
		"{name: timestamp, byte: 1, size: 4}":                 "named flag",
		"{name: flag, byte: 0}, {name: year, byte: 1}":        "named month",
		"{name: flag, byte: 0}, {name: timestamp, byte: 900}": "timestamp",
	} {
		if _, err := ParseLogLayout("log.yaml", []byte("{size: 8, dids: [1], fields: ["+fields+"]}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", fields, err, want)
		}
	}
}

func FuzzLogLayout(f *testing.F) {
	_, text := exampleLayout(f)
	f.Add(text, bytes.Repeat([]byte{1}, 32))
	f.Add([]byte("{size: 5, header: 2, dids: [1], fields: [{name: flag, byte: 0}, {name: timestamp, byte: 1, size: 4}]}"), []byte("hhentry"))
	f.Fuzz(func(t *testing.T, text, log []byte) {
		layout, err := ParseLogLayout("fuzz", text)
		if err != nil {
			return
		}
		entries, _ := layout.Split(log)
		for _, data := range entries {
			if layout.Decode(data); len(data) != layout.Size {
				t.Fatalf("an entry of %d bytes, in a layout of %d", len(data), layout.Size)
			}
		}
	})
}
