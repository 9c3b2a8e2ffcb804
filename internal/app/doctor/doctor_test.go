package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/app"
	"edrbench/internal/can"
	"edrbench/internal/can/socketcan"
	"edrbench/internal/trial"
)

func compile(t *testing.T, benchFile string) *app.Setup {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bench.yaml")
	if err := os.WriteFile(path, []byte(benchFile), 0o666); err != nil {
		t.Fatal(err)
	}
	settings, err := app.Load(path, nil)
	if err != nil {
		t.Fatal(err)
	}
	compiled, err := app.Compile(settings)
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
		"no relay":          {inProcess + "ecu: {power_cycle: {command: [/no/relay]}}", false, []string{"FAIL  files", "ecu.power_cycle.command", "/no/relay"}},
		"no other programs": {
			inProcess + "steps: {before_trial: [{command: [/no/a]}], after_trial: [{command: [/no/b]}], erase: [{wait: 1s}, {command: [/no/c]}]}\n" +
				"diagnostics: {security: {key_command: [/no/d]}}\nxcp: {key_command: [/no/e]}",
			false, []string{"/no/a", "/no/b", "steps.erase: step 2", "/no/c", "/no/d", "/no/e"},
		},
		"no symbols":  {inProcess + "xcp: {symbols: lost.elf}", false, []string{"FAIL  files", "lost.elf"}},
		"not symbols": {inProcess + "xcp: {symbols: bench.yaml}", false, []string{"FAIL  files", "xcp.symbols"}},
		"slow write":  {inProcess + "sim: {write_time: 30s}", false, []string{"incomplete_record", "raise ecu.write_timeout"}},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			ready := Examine(t.Context(), compile(t, c.benchFile), zap.NewNop(), &out, false)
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
		"no restart":      {func(l *socketcan.Link) { l.RestartMs = 0 }, warning, "CAP_NET_ADMIN"},
		"gs_usb restart":  {func(l *socketcan.Link) { l.Driver = "gs_usb" }, failure, "restart-ms 0"},
	} {
		link := socketcan.Link{Name: "can0", Up: true, State: socketcan.StateActive, Bitrate: 500_000, QueueLength: 10, RestartMs: 100}
		c.change(&link)
		worst := finding{grade: good}
		for _, f := range gradeLink(link, 500_000, true, false) {
			if f.grade != good && worst.grade != good {
				t.Errorf("%s: both %v and %v", name, worst, f)
			} else if f.grade != good {
				worst = f
			}
		}
		if worst.grade != c.grade || !strings.Contains(worst.remedy, c.remedy) || strings.Contains(worst.remedy, "restart-ms 1") {
			t.Errorf("%s: got %v, want %s with %q", name, worst, c.grade, c.remedy)
		}
	}
}

func TestJitterIsGradedByTheTrialsThatItSpoils(t *testing.T) {
	const ms = time.Millisecond
	stimulus := compile(t, "bus: {kind: sim}").Stimulus
	for name, c := range map[string]struct {
		// Of every so many frames of a message, the first few are late by that much.
		message, every, few int
		by                  time.Duration
		want                grade
	}{
		"within the tolerance":     {0, 3, 1, ms, good},
		"restbus within its limit": {1, 3, 1, 5 * ms, good},
		"one late frame":           {0, 10_000, 1, 2 * ms, warning},
		"one short burst":          {0, 10_000, 10, 2 * ms, warning},
		"one frame in a thousand":  {0, 1000, 1, 2 * ms, failure},
		"one long stall":           {1, 10_000, 1, 40 * ms, failure},
		"always far behind":        {0, 1, 1, 40 * ms, failure},
	} {
		var events []can.Event
		for n := range int(jitterTime / ms) {
			for i, message := range stimulus.Wiring.Cyclic[:2] {
				event := can.Event{Frame: message.Template, Played: true, Due: time.Duration(n) * ms, At: time.Duration(n) * ms}
				if i == c.message && n%c.every < c.few {
					event.At += c.by
				}
				events = append(events, event)
			}
		}
		if got := gradeJitter(trial.Spread{}, ms, stimulus.SpoiledShare(events)); got.grade != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

func TestTheDoctorSaysWhichAddressingAnswers(t *testing.T) {
	var out strings.Builder
	Examine(t.Context(), compile(t, "bus: {kind: sim}\ndiagnostics: {request_id: 0x720, response_id: 0x728}"), zap.NewNop(), &out, true)
	for _, want := range []string{"(7F1): no answer", "(7DF): 728 answers; use diagnostics: {request_id: 0x720,", "(18DBFFF1): no answer", "is ready"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}

func TestAnEarlyEchoIsNamedUnlessAMonitorListens(t *testing.T) {
	for link, early := range map[socketcan.Link]bool{
		{Driver: "peak_usb", DriverEchoes: true}:   true,
		{Driver: "gs_usb", DriverEchoes: true}:     true,
		{Name: "slcan0"}:                           true,
		{Driver: "mcp251xfd", DriverEchoes: true}:  false,
		{Driver: "kvaser_usb", DriverEchoes: true}: false,
		{Virtual: true}:                            false,
	} {
		found := gradeEcho(link, "")
		if warned := len(found) == 1 && found[0].grade == warning && strings.Contains(found[0].remedy, "bus.monitor_interface"); warned != early {
			t.Errorf("%+v: got %v", link, found)
		}
		if found := gradeEcho(link, "can1"); len(found) != 1 || found[0].grade != good {
			t.Errorf("%+v with a monitor: got %v", link, found)
		}
	}
}
