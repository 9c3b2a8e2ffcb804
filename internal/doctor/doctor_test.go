package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/bench"
	"edrbench/internal/can/socketcan"
	"edrbench/internal/config"
	"edrbench/internal/trial"
)

func compile(t *testing.T, benchFile string) *bench.Bench {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bench.yaml")
	if err := os.WriteFile(path, []byte(benchFile), 0o666); err != nil {
		t.Fatal(err)
	}
	settings, err := config.Load(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := bench.Compile(settings)
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func TestExamine(t *testing.T) {
	const inProcess = "bus: {kind: sim}\n"
	for name, c := range map[string]struct {
		benchFile string
		ready     bool
		want      []string
	}{
		"sound":             {inProcess, true, []string{"SIMULATED", "FA13 is empty (NRC 0x31)", "ok    control trial"}},
		"missing interface": {"bus: {interface: vcan99}", false, []string{"FAIL  link", "sudo ip link add vcan99 type vcan"}},
		"no interface":      {"bus: {kind: socketcan}", false, []string{"FAIL  bus", "--interface"}},
		"unknown refusal":   {inProcess + "ecu: {empty_slot_nrcs: [0x22]}", false, []string{"FAIL  ECU", "ecu.empty_slot_nrcs"}},
		"slow write":        {inProcess + "sim: {write_time: 30s}", false, []string{"incomplete_record", "raise ecu.write_timeout"}},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			ready := Examine(t.Context(), compile(t, c.benchFile), zap.NewNop(), &out)
			if ready != c.ready || strings.Contains(out.String(), "The bench is ready.") != c.ready {
				t.Errorf("ready is %t:\n%s", ready, &out)
			}
			for _, text := range c.want {
				if !strings.Contains(out.String(), text) {
					t.Errorf("%q is missing:\n%s", text, &out)
				}
			}
		})
	}
}

func TestGradeLink(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*socketcan.Link)
		// An empty remedy means that all is good.
		grade  grade
		remedy string
	}{
		"sound":           {func(*socketcan.Link) {}, good, ""},
		"unknown bitrate": {func(l *socketcan.Link) { l.Bitrate = 0 }, good, ""},
		"down":            {func(l *socketcan.Link) { l.Up = false }, failure, "can0 up type can bitrate 500000"},
		"bus-off":         {func(l *socketcan.Link) { l.State = socketcan.StateBusOff }, failure, "terminators"},
		"passive":         {func(l *socketcan.Link) { l.State = socketcan.StatePassive }, warning, "has power"},
		"other bitrate":   {func(l *socketcan.Link) { l.Bitrate = 250_000 }, warning, "bus.bitrate is 500000"},
		"short queue":     {func(l *socketcan.Link) { l.QueueLength = 9 }, warning, "txqueuelen"},
		"no restart":      {func(l *socketcan.Link) { l.RestartMs = 0 }, warning, "restart-ms 100"},
	} {
		link := socketcan.Link{Name: "can0", Up: true, State: socketcan.StateActive, Bitrate: 500_000, QueueLength: 10, RestartMs: 100}
		c.change(&link)
		worst := finding{grade: good}
		for _, f := range gradeLink(link, 500_000, true) {
			if f.grade != good && worst.grade != good {
				t.Errorf("%s: both %v and %v", name, worst, f)
			} else if f.grade != good {
				worst = f
			}
		}
		if worst.grade != c.grade || !strings.Contains(worst.remedy, c.remedy) {
			t.Errorf("%s: got %v, want %s with %q", name, worst, c.grade, c.remedy)
		}
	}
}

func TestGradeJitter(t *testing.T) {
	const tolerance = time.Millisecond
	for spread, want := range map[trial.Spread]grade{
		{P99: tolerance, Max: tolerance}:         good,
		{P99: tolerance, Max: tolerance + 1}:     warning,
		{P99: tolerance + 1, Max: tolerance + 1}: failure,
	} {
		if got := gradeJitter(spread, tolerance).grade; got != want {
			t.Errorf("%+v is graded %s, want %s", spread, got, want)
		}
	}
}
