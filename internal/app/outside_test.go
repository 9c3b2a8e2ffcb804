package app

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"edrbench/internal/can"
	"edrbench/internal/conform"
	"edrbench/internal/edr"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/trial"
)

// outsideRig is a node that plays the waveforms which its program hands over in a file.
type outsideRig struct {
	inbox   string
	signals trial.Axes[*wiring.Acceleration]
	marks   wiring.Moment
	// It starts after delay, sends the marker markers times, and plays what distort makes of each row.
	delay   time.Duration
	markers int
	distort func(ms, g float64) float64
	badCRC  bool
	// pause lists the rows that are not sent.
	pause    trial.Span
	queue    []can.Event
	nextLook time.Duration
}

func (*outsideRig) Receive(time.Duration, *can.Frame) {}

func (r *outsideRig) Due() time.Duration {
	if len(r.queue) > 0 {
		return r.queue[0].At
	}
	return r.nextLook
}

func (r *outsideRig) Step(now time.Duration, frame *can.Frame) bool {
	r.nextLook = now + 50*time.Millisecond
	if len(r.queue) > 0 {
		*frame, r.queue = r.queue[0].Frame, r.queue[1:]
		return true
	}
	text, err := os.ReadFile(r.inbox)
	if err != nil || os.Remove(r.inbox) != nil {
		return false
	}
	message := r.signals[trial.X].Message
	for i, line := range strings.Fields(string(text))[1:] {
		var ms, x, y float64
		_, _ = fmt.Sscanf(line, "%g,%g,%g", &ms, &x, &y)
		e := can.Event{At: now + r.delay + time.Duration(i)*time.Millisecond, Frame: message.Template}
		if r.marks == wiring.AtStart && i == 0 || r.marks == wiring.AtCrash && ms == 0 {
			r.queue = append(r.queue, slices.Repeat([]can.Event{{At: e.At, Frame: can.Frame{ID: can.ID{Value: 0x7F}}}}, r.markers)...)
		}
		for axis, g := range []float64{r.distort(ms, x), y} {
			raw, _ := r.signals[axis].Raw(g)
			r.signals[axis].Signal.Put(&e.Frame, raw)
		}
		if r.pause.Holds(ms) {
			continue
		}
		if !r.badCRC {
			message.Protection.Apply(&e.Frame, uint64(i))
		}
		r.queue = append(r.queue, e)
	}
	return false
}

// openOutside puts the simulated ECU and an outside rig on a virtual bus. The program runs script after the handover.
func openOutside(t *testing.T, rigKeys, script, sections string) (*Opened, *outsideRig) {
	t.Helper()
	inbox := filepath.Join(t.TempDir(), "inbox")
	b, err := Compile(mustLoad(t, fmt.Sprintf("data: %s\ninjection: {mode: command, rig: {command: [sh, -c, %q, %s], %s}}\n%s",
		t.TempDir(), `cp "$1" "$0"; `+script, inbox, rigKeys, sections)))
	if err != nil {
		t.Fatal(err)
	}
	ecu, err := b.NewECU()
	if err != nil {
		t.Fatal(err)
	}
	streamed := b.Config.Injection
	streamed.Mode = wiring.Stream
	wires, _ := b.newWiring(streamed)
	outside := &outsideRig{
		inbox: inbox, signals: wires.Axes, marks: streamed.Rig.Marks, delay: 300 * time.Microsecond, markers: 1,
		distort: func(_, g float64) float64 { return g },
	}
	opened := &Opened{Tester: b.newTester(Use{Log: zap.NewNop()}, InProcess(ecu, outside), trial.Target{Bus: trial.BusSim, Simulated: true})}
	opened.Rig.Salt, opened.Learner = 0, Learner{setup: b, tester: opened.Tester}
	opened.Learn = opened.ensure
	t.Cleanup(func() { opened.Close() })
	return opened, outside
}

const onCAN = "marker_id: 0x7F, mirror: can, lateral: true"

func TestAnOutsideRigIsJudgedAtItsRealMoment(t *testing.T) {
	for name, keys := range map[string]string{
		"mirror on CAN": onCAN, "marker at the start": onCAN + ", marks: start",
		"no mirror": "marker_id: 0x7F", "mirror in a file": "marker_id: 0x7F, mirror: file, lateral: true",
	} {
		t.Run(name, func(t *testing.T) {
			opened, outside := openOutside(t, keys+", uncertainty: 2500us", `cp "$1" "$2"`, `sim: {faults: ["window:-1000..-750:-1000..-100"]}`)
			for i, delay := range []time.Duration{0, 7_300_400 * time.Microsecond} {
				outside.delay = delay
				for point, want := range map[trial.Point]trial.Verdict{{Start: -900, End: -300}: trial.Fail, {Start: -600, End: -300}: trial.Pass} {
					result, err := opened.Run(t.Context(), trial.Request{Point: point, Variation: uint64(i - point.Start)})
					if err != nil || result.Verdict != want {
						t.Fatalf("%v, %v late: got %s (%s), %v; want %s", point, delay, result.Reason, result.Detail, err, want)
					}
					recording := result.Evidence.Recording
					if began := recording.Acceleration[trial.X].Times[1]; math.Abs(began-float64(point.Start)) > 1e-6 || recording.Uncertainty != 3 {
						t.Errorf("%v, %v late: the event began at %g ms, give or take %d", point, delay, began, recording.Uncertainty)
					}
				}
			}
		})
	}
}

func TestTheJudgeGetsWhatTheRigPlayed(t *testing.T) {
	opened, outside := openOutside(t, onCAN, "", "sim: {faults: [none]}")
	noise := rand.New(rand.NewPCG(1, 2))
	// By the plan, a right record of this pulse would be over 10 % off.
	outside.distort = func(_, g float64) float64 { return 1.14*g + 0.05*noise.NormFloat64() }
	result, err := opened.Run(t.Context(), trial.Request{Control: true})
	if err != nil || result.Verdict != trial.Pass {
		t.Fatalf("got %s (%s), %v", result.Reason, result.Detail, err)
	}
	if peak := slices.Min(result.Evidence.Recording.Acceleration[trial.X].Values); peak > 1.1*slices.Min(opened.Rig.Stimulus.Pulse) {
		t.Errorf("the judge got a peak of %g g, which is that of the plan", peak)
	}
}

func TestABadRigNeverFailsTheECU(t *testing.T) {
	const inFile, rigs = "marker_id: 0x7F, mirror: file", trial.ReasonRigCommand
	distorted := func(distort func(ms, g float64) float64) func(*outsideRig) {
		return func(r *outsideRig) { r.distort = distort }
	}
	for name, c := range map[string]struct {
		keys, script string
		spoil        func(*outsideRig)
		reason       trial.Reason
		detail       string
	}{
		"exits with 3":       {onCAN, `echo "no $0" >&2; exit 3`, nil, rigs, "no (hidden)"},
		"hangs":              {onCAN + ", timeout: 10ms", "sleep 60", nil, rigs, "timed out"},
		"is too late":        {onCAN, "", func(r *outsideRig) { r.delay = time.Minute }, rigs, "no marker"},
		"marks twice":        {onCAN, "", func(r *outsideRig) { r.markers = 2 }, rigs, "more than once"},
		"marks early":        {onCAN, "", func(r *outsideRig) { r.marks = wiring.AtStart }, rigs, "before it can have played"},
		"marks late":         {onCAN + ", marks: start", "", func(r *outsideRig) { r.marks = wiring.AtCrash }, trial.ReasonStimulusLevel, "did not play"},
		"has a bad CRC":      {onCAN, "", func(r *outsideRig) { r.badCRC = true }, rigs, "not valid"},
		"plays nothing":      {onCAN, "", distorted(func(_, _ float64) float64 { return 0 }), trial.ReasonStimulusLevel, "did not play"},
		"has the wrong sign": {onCAN, "", distorted(func(_, g float64) float64 { return -g }), trial.ReasonStimulusLevel, "did not play"},
		"pauses":             {onCAN, "", func(r *outsideRig) { r.pause = trial.Span{Start: -250, End: -186} }, trial.ReasonLateFrames, "no frame"},
		"writes no file":     {inFile, "", nil, rigs, "what it played"},
		"writes half a file": {inFile, `head -n 200 "$1" >"$2"`, nil, trial.ReasonStimulusLevel, "did not play"},
		"prints no moment":   {"marks: crash", "echo done", nil, rigs, "must print one line"},
		"prints its uptime":  {"marks: crash", "echo crash 12.5", nil, rigs, "long past"},
		"prints the future":  {"marks: crash", "echo crash 9999999999", nil, rigs, "beyond its timeout"},
		"is unsure":          {"marks: start", "echo start $(date +%s.%N) 80", nil, trial.ReasonLateFrames, "only to 80ms"},
	} {
		t.Run(name, func(t *testing.T) {
			opened, outside := openOutside(t, c.keys, c.script, "sim: {faults: [none]}")
			if c.spoil != nil {
				c.spoil(outside)
			}
			result, err := opened.Run(t.Context(), trial.Request{Point: trial.Point{Start: -300, End: -100}})
			if err != nil || result.Reason != c.reason || !strings.Contains(result.Detail, c.detail) {
				t.Errorf("got %s (%s), %v; want %s with %q", result.Reason, result.Detail, err, c.reason, c.detail)
			}
		})
	}
}

func TestARigsPrintedMomentMovesTheRecording(t *testing.T) {
	opened, _ := openOutside(t, "timeout: 2m", `echo crash $(($(date +%s) + 30)) 7`, "")
	result, err := opened.Run(t.Context(), trial.Request{Control: true})
	if err != nil {
		t.Fatal(err)
	}
	// The lead-in takes over 6 s, and the rig is at least 29 s late.
	if r := result.Evidence.Recording; r.Fault != nil || r.Played.Start > -35_000 || r.Uncertainty != 7 || r.Snapshots[1].Began < 0 {
		t.Errorf("got %v, played from %d ms, give or take %d", r.Fault, r.Played.Start, r.Uncertainty)
	}
}

func TestTimedSignalsFollowALateRig(t *testing.T) {
	opened, outside := openOutside(t, onCAN+", marks: start", "", "sim: {faults: [none]}")
	outside.delay = 3 * time.Second
	script := trial.Request{Control: true}.Script()
	script.Overrides = []trial.Override{{Span: trial.Span{Start: -2000, End: -1000}, Signal: trial.SignalRef{Name: "Wheels.VehicleSpeed"}, Value: 5}}
	result, err := opened.RunScript(t.Context(), trial.Request{Control: true}, script, nil)
	if err != nil || result.Verdict != trial.Pass {
		t.Fatalf("got %s (%s), %v", result.Reason, result.Detail, err)
	}
	speed := result.Evidence.Recording.Signals[0]
	if i := slices.IndexFunc(speed.Values, func(v float64) bool { return v < 6 }); i < 0 ||
		math.Abs(speed.Times[i]+1990) > 10 || math.Abs(speed.Times[i+1]+990) > 10 {
		t.Errorf("the speed was not held from -2000 to -1000 ms alone: %v", speed.TimedValues()[max(i, 0):][:2])
	}
}

func TestCharacterizeAndConformThroughAnOutsideRig(t *testing.T) {
	var model *edr.Model
	for _, marks := range []string{"crash", "start"} {
		opened, _ := openOutside(t, onCAN+", uncertainty: 1ms, marks: "+marks, "", "sim: {faults: [none], variant: 3}")
		if model != nil {
			if _, err := opened.Identify(t.Context()); err != nil || opened.UseModel(model) != nil {
				t.Fatal("the model cannot be used again: ", err)
			}
		}
		catalogue, err := opened.setup.Conformance(conform.Options{Only: []string{"delta_v", "pre_crash"}})
		if err != nil {
			t.Fatal(err)
		}
		bench := opened.ConformanceBench(catalogue)
		for i, point := range catalogue.Points() {
			if result, err := bench.Run(t.Context(), trial.Request{Point: point, Variation: uint64(i)}); err != nil || result.Verdict != trial.Pass {
				t.Fatalf("marks: %s, %v: got %s (%s), %v", marks, point, result.Reason, result.Detail, err)
			}
		}
		if model = opened.Model(); model == nil {
			t.Error("no model was learnt")
		}
		for _, clause := range catalogue.Clauses {
			if want := marks == "start" || clause.ID != "pre_crash.sample_times"; strings.Contains(clause.Needs, "injection") == want {
				t.Errorf("marks: %s, %s needs %q", marks, clause.ID, clause.Needs)
			}
		}
	}
}

func TestAnOutsideRigIsCheckedBeforehand(t *testing.T) {
	for keys, want := range map[string]string{
		"}}":                                              "injection.rig: command must name",
		"command: [/no/such, secret]}}":                   "injection.rig.command",
		"command: [true], marker_id: 0x100}}":             "used for something else",
		"command: [true], marker_id: 0x7F9}}":             "used for something else",
		"command: [true], uncertainty: 1s}}":              "uncertainty",
		"command: [true]}}\nscenario: {name: supply-dip}": "marks: start",
		"command: [true]}}":                               "--interface",
	} {
		c := mustLoad(t, "injection: {mode: command, rig: {"+strings.ReplaceAll(keys, "[true]", `["true"]`))
		b, err := Compile(c)
		if err == nil {
			err = c.CheckPrograms()
		}
		if err == nil {
			_, err = b.Open(Use{})
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", keys, err, want)
		}
	}
}

func TestTheRigsKeysAreStoredOnlyInItsModeAndWithoutArguments(t *testing.T) {
	for _, mode := range []string{"stream", "command"} {
		b, err := Compile(mustLoad(t, "injection: {mode: "+mode+", rig: {command: [/opt/play, secret]}}"))
		if err != nil {
			t.Fatal(err)
		}
		var described strings.Builder
		b.Describe(&described)
		shown := fmt.Sprint(b.Campaign("").Provenance.Settings)
		if strings.Contains(shown+described.String(), "secret") || strings.Contains(shown, "/opt/play") != (mode == "command") {
			t.Errorf("%s: %s\n%s", mode, shown, &described)
		}
	}
}
