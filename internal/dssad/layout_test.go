package dssad

import (
	"bytes"
	"strings"
	"testing"

	"edrbench/configs"
)

func exampleLayout(t testing.TB) (*Layout, []byte) {
	t.Helper()
	text, err := configs.Shipped.ReadFile("layouts/dssad-example.yaml")
	if err != nil {
		t.Fatal(err)
	}
	layout, err := ParseLayout("example", text)
	if err != nil {
		t.Fatal(err)
	}
	return layout, text
}

func TestALogIsCutAndDecoded(t *testing.T) {
	layout, _ := exampleLayout(t)
	used := append([]byte{2, 3, 30, 1, 2, 3, 4, 5}, "SWIN0001"...)
	entries, err := layout.split(append(used, bytes.Repeat([]byte{0xFF}, 16)...))
	if err != nil || len(entries) != 1 {
		t.Fatalf("got %x, %v", entries, err)
	}
	// date -u -d '2030-01-02 03:04:05' +%s
	if got := layout.decode(entries[0]); *got.flag != 2 || *got.reason != 3 || *got.seconds != 1893553445 {
		t.Errorf("got %v, %v, %v", *got.flag, *got.reason, *got.seconds)
	}
	if _, err := layout.split(used[:15]); err == nil || !strings.Contains(err.Error(), "15 bytes") {
		t.Errorf("a cut log gave %v", err)
	}
}

func TestALayoutNeedsAFlagAndATime(t *testing.T) {
	for fields, want := range map[string]string{
		"{name: timestamp, byte: 1, size: 4}":                 "named flag",
		"{name: flag, byte: 0}, {name: year, byte: 1}":        "named month",
		"{name: flag, byte: 0}, {name: timestamp, byte: 900}": "timestamp",
	} {
		if _, err := ParseLayout("log.yaml", []byte("{size: 8, dids: [1], fields: ["+fields+"]}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", fields, err, want)
		}
	}
}

func TestNewEntriesFollowALogThatOverwrites(t *testing.T) {
	for _, test := range [][3]string{{"", "ab", "ab"}, {"ab", "ab", ""}, {"ab", "abc", "c"}, {"abc", "cde", "de"}, {"abc", "xyz", "xyz"}, {"ab", "", ""}} {
		log := func(text string) [][]byte { return bytes.Split([]byte(text), nil) }
		if got := string(bytes.Join(newEntries(log(test[0]), log(test[1])), nil)); got != test[2] {
			t.Errorf("%q then %q: got %q, want %q", test[0], test[1], got, test[2])
		}
	}
}

func FuzzLayout(f *testing.F) {
	_, text := exampleLayout(f)
	f.Add(text, bytes.Repeat([]byte{1}, 32))
	f.Add([]byte("{size: 5, header: 2, dids: [1], fields: [{name: flag, byte: 0}, {name: timestamp, byte: 1, size: 4}]}"), []byte("hhentry"))
	f.Fuzz(func(t *testing.T, text, log []byte) {
		layout, err := ParseLayout("fuzz", text)
		if err != nil {
			return
		}
		entries, _ := layout.split(log)
		for _, data := range entries {
			if layout.decode(data); len(data) != layout.Size {
				t.Fatalf("an entry of %d bytes, in a layout of %d", len(data), layout.Size)
			}
		}
	})
}
