//go:build peers

package canlog_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"edrbench/internal/can/canlog"
)

func pipe(t *testing.T, input, program string, arguments ...string) string {
	t.Helper()
	command := exec.Command(program, arguments...)
	var complaints strings.Builder
	command.Stdin, command.Stderr, command.Env = strings.NewReader(input), &complaints, append(os.Environ(), "TZ=UTC")
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, &complaints)
	}
	return string(output)
}

func TestPythonCANReadsBothFormats(t *testing.T) {
	log := logOf(t, sample())
	for kind, text := range map[string]string{"log": log, "asc": ascOf(t, log)} {
		got := entriesOf(t, pipe(t, text, "/usr/bin/python3", "testdata/relog.py", kind))
		if diff := cmp.Diff(sampleEntries(), got); diff != "" {
			t.Errorf("%s: %s", kind, diff)
		}
	}
}

// fromFirst makes times relative, because asc2log replaces the date with today's unless it has the locale en_US.
func fromFirst(entries []canlog.Entry) []canlog.Entry {
	for i := len(entries) - 1; i >= 0; i-- {
		entries[i].Time = time.Time{}.Add(entries[i].Time.Sub(entries[0].Time))
	}
	return entries
}

func TestCANUtilsReadBothFormats(t *testing.T) {
	log := logOf(t, sample())
	for kind, asc := range map[string]string{"log": pipe(t, log, "log2asc", "can0"), "asc": ascOf(t, log)} {
		got := entriesOf(t, pipe(t, asc, "asc2log"))
		if diff := cmp.Diff(fromFirst(sampleEntries()), fromFirst(got)); diff != "" {
			t.Errorf("%s: %s", kind, diff)
		}
	}
}

func TestScanReadsWhatOtherToolsWrite(t *testing.T) {
	folder, log := t.TempDir(), logOf(t, sample())
	if err := os.WriteFile(folder+"/in.log", []byte(log), 0o600); err != nil {
		t.Fatal(err)
	}
	written := map[string]string{"log2asc": pipe(t, log, "log2asc", "can0"), "log2asc -f": pipe(t, log, "log2asc", "-f", "can0")}
	for _, kind := range []string{"log", "asc", "blf", "trc"} {
		pipe(t, "", "/usr/bin/python3", "-m", "can.logconvert", folder+"/in.log", folder+"/out."+kind)
		file, err := os.ReadFile(folder + "/out." + kind)
		if err != nil {
			t.Fatal(err)
		}
		written[kind] = string(file)
	}
	for kind, file := range written {
		got, err := scan(file)
		// python-can writes no FD frames to a TRC file.
		want := slices.DeleteFunc(sampleEntries(), func(e canlog.Entry) bool { return kind == "trc" && e.Frame.FD })
		if err != nil || len(got) != len(want) {
			t.Fatalf("%s: %d of %d frames, %v", kind, len(got), len(want), err)
		}
		for i, e := range fromFirst(want) {
			if late := got[i].Time.Sub(got[0].Time) - e.Time.Sub(time.Time{}); got[i].Frame != e.Frame || late.Abs() > 2*time.Microsecond {
				t.Errorf("%s: frame %d is %+v, want %+v", kind, i, got[i], e)
				break
			}
		}
	}
}
