package capture

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"edrbench/internal/localize/symbols"
	"edrbench/internal/trial"
)

const (
	description   = `/begin MEASUREMENT state "" UWORD C 0 0 0 1 ECU_ADDRESS 0x100 /end MEASUREMENT`
	validManifest = `{"format": 1, "period_ms": 2.5, "byte_order": "big", "symbols": "ecu.a2l",
"regions": [{"address": "0x100", "size": 2}, {"address": 16, "size": 1}],
"runs": [{"file": "a.bin", "role": "failing", "zero": 1, "inputs": [{"name": "go", "frame": 2}], "unstable": [{"address": 16, "size": 1}]},
{"file": "b.bin", "role": "neighbour"}]}`
)

func folder(t testing.TB, manifest string) string {
	dir := t.TempDir()
	for name, content := range map[string]string{ManifestName: manifest, "a.bin": "abcdefghi", "b.bin": "abcdef", "odd.bin": "abcdefg", "ecu.a2l": description} {
		if err := writeFile(filepath.Join(dir, name), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestLoadThenSaveKeepsEverything(t *testing.T) {
	set, err := Load(folder(t, "\uFEFF"+strings.ReplaceAll(validManifest, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	if offset, _ := set.Offset(16); set.Period != 2500*time.Microsecond || set.Frames(&set.Runs[0]) != 3 || offset != 2 {
		t.Fatalf("got %+v", set)
	}
	set.Origin = Origin{Bench: trial.Target{Bus: trial.BusSim, Simulated: true}, Campaign: 3, Finding: 2}
	set.Notes = []string{"Some memory is left out."}
	set.Runs[0].Tuple, set.Runs[1].File = &trial.Point{Start: -9, End: -2}, ""
	dir := filepath.Join(t.TempDir(), "new")
	if err := set.Save(dir); err != nil {
		t.Fatal(err)
	}
	again, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	set.Runs[1].File = "02-neighbour.bin"
	if diff := cmp.Diff(set, again, cmpopts.IgnoreTypes(&symbols.Table{}), cmpopts.EquateComparable(trial.Point{})); diff != "" {
		t.Error(diff)
	}
	if _, found := again.Symbols.Named("state"); !found {
		t.Error("the symbols were lost")
	}
	if err := set.Save(dir); err == nil {
		t.Error("a capture was overwritten")
	}
}

func TestBadManifestsNameTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{`"format": 1`, `"format": 2, "novelty": 1`, "format 2 is newer"},
		{`"format": 1,`, ``, "format must be 1"},
		{`2.5`, `0`, "period_ms must be"},
		{`2.5`, `1e300`, "period_ms must be"},
		{`2.5`, `"2.5"`, `line 1: "period_ms" cannot take this string`},
		{`"big"`, `"intel"`, `byte_order must be "little" or "big"`},
		{`"period_ms"`, `"period"`, `unknown field "period"`},
		{`"0x100"`, `"100h"`, `the address "100h" is neither`},
		{`"size": 2`, `"size": 0`, "regions[0]: 0 bytes"},
		{`"size": 2`, `"size": 300000`, "limit of 256 KiB"},
		{`"0x100"`, `"0xF"`, "regions[1] overlaps regions[0]"},
		{`"0x100"`, `"0xFFFFFFFFFFFFFFFF"`, "no range of memory"},
		{`"neighbour"`, `"neighbor"`, `did you mean "neighbour"`},
		{`"failing"`, `"passing"`, `none has the role "failing"`},
		{`"neighbour"`, `"passing"`, "nothing to compare"},
		{`"neighbour"`, `"single"`, "needs the name of its function"},
		{`"neighbour"`, `"single", "function": "f"`, "needs its inputs"},
		{`"zero": 1`, `"zero": 3`, "zero is 3, but the frames are 0 to 2"},
		{`"frame": 2`, `"frame": -1`, "inputs[0]: frame is -1"},
		{`"unstable": [{"address": 16`, `"unstable": [{"address": 17`, "unstable[0]"},
		{`b.bin`, `odd.bin`, "runs[1] (odd.bin): 7 bytes are not a whole number of frames of 3 bytes"},
		{`b.bin`, `gone.bin`, "no such file"},
		{`b.bin`, `../b.bin`, "not the name of a file within the folder"},
		{`b.bin`, `.`, "not a plain file"},
		{`ecu.a2l`, `a.bin`, "neither an ELF nor an A2L file"},
		{`"neighbour"}]}`, `"neighbour"},]}`, "line 4: invalid character"},
		{`"neighbour"}]}`, `"neighbour"}`, "cut short"},
		{`"neighbour"}]}`, `"neighbour"}]}{}`, "more after the closing brace"},
	} {
		if _, err := Load(folder(t, strings.Replace(validManifest, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %q", c[1], err, c[2])
		}
	}
	if _, err := Load(t.TempDir()); err == nil || !strings.Contains(err.Error(), "has no manifest.json") {
		t.Errorf("an empty folder: %v", err)
	}
}

func TestDumpsPastTheLimitAreRefusedUnread(t *testing.T) {
	dir := folder(t, validManifest)
	if err := os.Truncate(filepath.Join(dir, "b.bin"), 64*MaxTotalSize); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), "limit of 1024 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestTheDocumentedManifestIsValid(t *testing.T) {
	page, err := os.ReadFile("../../../docs/localisation.md")
	if err != nil {
		t.Fatal(err)
	}
	dir := folder(t, string(regexp.MustCompile("(?s)```json(.*?)```").FindSubmatch(page)[1]))
	dump := make([]byte, 400*4096)
	for name, content := range map[string][]byte{"symbols.a2l": []byte(strings.Replace(description, "0x100", "0x20000000", 1)), "wake-1.bin": dump, "failing.bin": dump, "neighbour.bin": dump} {
		if err := writeFile(filepath.Join(dir, name), content); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := Load(dir); err != nil {
		t.Error(err)
	}
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(validManifest))
	dir := folder(f, "")
	f.Fuzz(func(t *testing.T, data []byte) {
		set, err := load(dir, data)
		if err != nil {
			return
		}
		for i := range set.Runs {
			if run := &set.Runs[i]; set.Frames(run)*set.FrameSize() != len(run.Dump) || run.Zero >= set.Frames(run) {
				t.Errorf("accepted %+v", run)
			}
		}
	})
}
