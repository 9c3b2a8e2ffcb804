package stimulus_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"edrbench/internal/app/apptest"
	"edrbench/internal/can"
	"edrbench/internal/edr"
	"edrbench/internal/rig/stimulus"
	"edrbench/internal/trial"
)

const ms = time.Millisecond

func event(start, end int) trial.Script {
	return trial.Request{Point: trial.Point{Start: start, End: end}}.Script()
}

func crashAlone() trial.Script { return trial.Request{Control: true}.Script() }

// record decodes a plan's echoes.
func record(t *testing.T, plan *stimulus.Plan, events []can.Event) (*trial.Recording, error) {
	t.Helper()
	recording := new(trial.Recording)
	recorder, err := plan.NewRecorder(recording, nil)
	if err != nil {
		t.Fatal(err)
	}
	return recording, recorder.Finish(plan, events)
}

// play returns the echoes that a perfect bus would give.
func play(t testing.TB, s *stimulus.Stimulus, script trial.Script, variation uint64) (*stimulus.Plan, []can.Event) {
	t.Helper()
	plan, err := s.Plan(script, variation, 0, ms)
	if err != nil {
		t.Fatal(err)
	}
	player := s.NewPlayer(0)
	player.Arm(plan)
	events := make([]can.Event, 0, 16_000)
	for {
		e := can.Event{Echo: true, Played: true}
		if e.Due = player.Next(&e.Frame); e.Due >= plan.End {
			return plan, events
		}
		e.At = e.Due
		events = append(events, e)
	}
}

// speeds plays a script from just before it starts, and sums the reference DBC's accelerometer by
// hand: 16 bits, little-endian, 0.005 g.
func speeds(t *testing.T, s *stimulus.Stimulus, script trial.Script, from, until time.Duration) []float64 {
	t.Helper()
	plan, err := s.Plan(script, 0, 0, ms)
	if err != nil {
		t.Fatal(err)
	}
	player, frame := s.NewPlayer(plan.Origin+from-50*ms), new(can.Frame)
	player.Arm(plan)
	sums := make([]float64, 1, (until-from)/ms+100)
	for player.Next(frame) < plan.Origin+until {
		if frame.ID.Value == 0x80 {
			g := 0.005 * float64(int16(frame.Data[0])|int16(frame.Data[1])<<8)
			sums = append(sums, sums[len(sums)-1]+g*9.80665*0.0036)
		}
	}
	return sums
}

func peak(speeds []float64, window int) (largest float64) {
	for i, speed := range speeds {
		largest = max(largest, math.Abs(speed-speeds[max(i-window, 0)]))
	}
	return largest
}

func TestTheTrivialEventWakesAndDoesNotTriggerAtEveryDuration(t *testing.T) {
	s := apptest.MustCompile(t, "").Stimulus
	for duration := 1; duration <= 5020; duration++ {
		// An event that ends 100 ms before the crash can be measured without it.
		sent := speeds(t, s, event(-100-duration, -100), time.Duration(-100-duration)*ms, 0)
		if woke, recorded := peak(sent, 20), peak(sent, 150); math.Abs(woke-0.8*1.15) > 0.005 || recorded > 7 {
			t.Fatalf("%d ms: %.3f km/h in 20 ms and %.2f km/h in 150 ms", duration, woke, recorded)
		}
	}
}

func TestTheCrashTriggersAndDoesNotLock(t *testing.T) {
	s := apptest.MustCompile(t, "").Stimulus
	if sent := speeds(t, s, crashAlone(), 0, 300*ms); math.Abs(sent[len(sent)-1]+9) > 0.01 || math.Abs(peak(sent, 150)-9) > 0.01 {
		t.Errorf("the crash alone must take 9 km/h off within 150 ms, and ends at %.2f", sent[len(sent)-1])
	}
	// 110 ms of 0.046 km/h each, and the crash: where the two overlap they add.
	if got := peak(speeds(t, s, event(-100, 10), -100*ms, 300*ms), 400); math.Abs(got-14.06) > 0.03 {
		t.Errorf("with a trivial event: %.2f km/h", got)
	}
}

func TestTrialsCloseTogetherNeverLookAlike(t *testing.T) {
	s := apptest.MustCompile(t, "").Stimulus
	speedsBefore := func(variation uint64) (samples []float64) {
		plan, events := play(t, s, crashAlone(), variation)
		recording, _ := record(t, plan, events)
		speed := recording.Signals[0]
		for at := -5000.0; at <= 0; at += 500 {
			samples = append(samples, speed.Values[speed.IndexAt(at)])
		}
		return samples
	}
	// The judge allows 2 km/h and 1.1 s, in which the speed moves by 11 km/h.
	const allowed = 13
	for variation := uint64(3); variation < 15; variation++ {
		for back := uint64(1); back <= 3; back++ {
			if slices.EqualFunc(speedsBefore(variation), speedsBefore(variation-back), func(a, b float64) bool { return math.Abs(a-b) <= allowed }) {
				t.Errorf("variation %d could pass for the one %d before it", variation, back)
			}
		}
	}
}

func TestTimingIsStrictOnlyWhereItShapesTheStimulus(t *testing.T) {
	s := apptest.MustCompile(t, "").Stimulus
	for name, test := range map[string]struct {
		at, delay time.Duration
		want      trial.Reason
	}{
		"on time":                {0, 0, ""},
		"at the tolerance":       {-900 * ms, ms, ""},
		"late start":             {-900 * ms, ms + time.Microsecond, trial.ReasonLateFrames},
		"late end":               {-300 * ms, 2 * ms, trial.ReasonLateFrames},
		"late in the crash":      {40 * ms, 2 * ms, trial.ReasonLateFrames},
		"late inside the event":  {-600 * ms, 20 * ms, ""},
		"very late in a lead-in": {-4000 * ms, 26 * ms, trial.ReasonLateFrames},
		"lost":                   {-4000 * ms, can.Never, trial.ReasonFramesLost},
	} {
		plan, events := play(t, s, event(-900, -300), 0)
		// A delay that all frames share moves the whole trial, and is no error.
		for i := range events {
			events[i].At += 3 * ms
		}
		i := slices.IndexFunc(events, func(e can.Event) bool { return e.Due == plan.Origin+test.at })
		if test.delay == can.Never {
			events = slices.Delete(events, i, i+1)
		} else {
			events[i].At += test.delay
		}
		if timing := plan.Timing(events); timing.Reason != test.want || timing.Latency != 3*ms {
			t.Errorf("%s: got %q (%s) with latency %v", name, timing.Reason, timing.Detail, timing.Latency)
		}
		if cut := plan.Timing(events[:len(events)/2]); cut.Reason != trial.ReasonFramesLost {
			t.Errorf("%s: half a trial gave %q", name, cut.Reason)
		}
	}
}

func TestWhatWasSentComesFromTheWireAndNotThePlan(t *testing.T) {
	plan, events := play(t, apptest.MustCompile(t, "").Stimulus, event(-900, -899), 0)
	end := slices.IndexFunc(events, func(e can.Event) bool { return e.Due == plan.Origin-899*ms })
	events[end].At += ms / 2
	recording, _ := record(t, plan, events)
	sent := edr.Integrate(-1000, edr.Means(&recording.Acceleration[trial.X], trial.Span{Start: -1000, End: 0}))
	if math.Abs(sent.At(-800)+0.92*1.5) > 0.001 {
		t.Errorf("an event held half as long again has %.3f km/h", sent.At(-800))
	}
}

func TestEachTrivialEventMustBeInItsBandOnTheWire(t *testing.T) {
	s, two := apptest.MustCompile(t, "").Stimulus, event(-3000, -1000)
	two.Events = append(two.Events, trial.Span{Start: -990, End: -500})
	for want, test := range map[string]struct {
		script trial.Script
		factor float64
	}{
		"": {two, 1},
		"from -990 to -500 ms as sent reached only 58 % of the activation level": {two, 0.5},
		"reached the recording level":                                            {event(-990, -500), 1.5},
	} {
		plan, events := play(t, s, test.script, 0)
		signal := s.Wiring.Acceleration.Signal
		for i := range events {
			if e, at := &events[i], plan.Millis(events[i].Due); e.Frame.ID.Value == 0x80 && at >= -990 && at < -500 {
				_ = signal.Encode(&e.Frame, test.factor*signal.Decode(&e.Frame))
			}
		}
		if _, err := record(t, plan, events); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func armedPlayer(t testing.TB) *stimulus.Player {
	s := apptest.MustCompile(t, "").Stimulus
	plan, err := s.Plan(event(-5000, 0), 1, 0, ms)
	if err != nil {
		t.Fatal(err)
	}
	player := s.NewPlayer(0)
	player.Arm(plan)
	return player
}

func TestPlayingAllocatesNothing(t *testing.T) {
	player, frame := armedPlayer(t), new(can.Frame)
	if allocations := testing.AllocsPerRun(1, func() {
		for range 7000 {
			player.Next(frame)
		}
	}); allocations != 0 {
		t.Errorf("%v allocations in 7,000 frames", allocations)
	}
}

func BenchmarkNextFrame(b *testing.B) {
	player, frame := armedPlayer(b), new(can.Frame)
	b.ReportAllocs()
	for b.Loop() {
		player.Next(frame)
	}
}
