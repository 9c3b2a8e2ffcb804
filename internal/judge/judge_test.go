package judge

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"edrbench/configs"
	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

func shipped[T any](t testing.TB, path string, parse func(string, []byte) (T, error)) T {
	t.Helper()
	data, err := configs.Shipped.ReadFile(path + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := parse(path, data)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

// court is a judge with a stimulus in closed form: a half-sine of 15 km/h in 80 ms, a trivial event of
// 0.046 km/h each ms, and a speed that falls by 1 km/h each 100 ms to 50 km/h at the crash.
type court struct {
	*Judge
	start, end int
}

func newJudge(t testing.TB, profile string) *Judge {
	rules := edr.Rules{Profile: shipped(t, "profiles/"+profile, edr.ParseProfile), Algorithm: edr.Algorithm{Kind: edr.Continuous}}
	return &Judge{Rules: rules, Layout: shipped(t, "layouts/"+rules.Layout, edr.ParseLayout), WriteTimeout: time.Second}
}

func newCourt(t testing.TB, start, end int) court {
	j := newJudge(t, "r160")
	j.Elements = []edr.Element{{Field: j.Layout.Find("speed"), Absolute: 2}}
	return court{j, start, end}
}

func (c court) trivial(t float64) float64 {
	return -0.046 * (min(max(t, float64(c.start)), float64(c.end)) - float64(c.start))
}

func (c court) speed(t float64) float64 {
	return c.trivial(t) - 7.5*(1-math.Cos(math.Pi*min(max(t, 0), 80)/80))
}

// accelerationOf samples a change of speed at 1 kHz.
func accelerationOf(speed func(t float64) float64) (signal trial.Signal) {
	for t := -6000.0; t < 2000; t++ {
		signal.Add(t, math.Round((speed(t+1)-speed(t))/edr.SpeedPerG*1e6)/1e6)
	}
	return signal
}

func snapshotOf(at float64, records ...[]byte) trial.Snapshot {
	snapshot := trial.Snapshot{Began: at, Ended: at + 50, Whole: true, Slots: []trial.Slot{{Empty: "all FF"}}}
	for _, record := range records {
		snapshot.Slots = append(snapshot.Slots, trial.Slot{Data: record})
	}
	return snapshot
}

// recording has an empty store before the stimulus, and the records long after it.
func (c court) recording(records ...[]byte) *trial.Recording {
	speed := trial.Signal{Element: "speed", Cycle: 20}
	for t := -12000.0; t < 2000; t += 20 {
		speed.Add(t, 50-t/100)
	}
	return &trial.Recording{
		Played: trial.Span{Start: -12000, End: 2000}, Uncertainty: 1, Stimulated: true, Signals: []trial.Signal{speed},
		Acceleration: trial.Axes[trial.Signal]{accelerationOf(c.speed)},
		Snapshots:    []trial.Snapshot{snapshotOf(-11000), snapshotOf(3000, records...)},
	}
}

// recorder is how an ECU measures. The zero value is not usable; start from exact.
type recorder struct {
	zero, gain float64
	round      func(float64) float64
	// age is how long before its nominal time each pre-crash sample is taken.
	age float64
}

func exact(zero float64) recorder { return recorder{zero: zero, gain: 1, round: math.Round} }

// record writes the bytes at the offsets of GB 39732, without the layout's help.
func (c court) record(r recorder) []byte {
	data := bytes.Repeat([]byte{0xFF}, 772)
	deltaV := func(t float64) byte { return byte(127 + r.round(r.gain*(c.speed(r.zero+t)-c.speed(r.zero)))) }
	for i := range 26 {
		data[i] = deltaV(10 * float64(i))
	}
	data[26], data[27], data[79] = deltaV(300), byte(min(80-r.zero, 300)/2.5), 1
	for i := range 11 {
		data[30+i] = byte(math.Round(50 - (r.zero-r.age-5000+500*float64(i))/100))
	}
	return data
}

func (c court) rule(records ...[]byte) trial.Result { return c.Decide(c.recording(records...)) }

func TestEachCheckCanFail(t *testing.T) {
	// 7.5 (1 - cos(πt/80)) passes 0.8 km/h at 11.9 ms, so the window of 20 ms starts at -8.
	c, right := newCourt(t, -3000, -1000), exact(-8)
	patched := func(offset int, value byte) []byte {
		data := c.record(right)
		data[offset] = value
		return data
	}
	for name, test := range map[string]struct {
		records [][]byte
		reason  trial.Reason
		detail  string
	}{
		"right":                     {[][]byte{c.record(right)}, trial.ReasonOK, "correctly"},
		"with the trivial's record": {[][]byte{c.record(exact(-3002)), c.record(right)}, trial.ReasonOK, "correctly"},
		"no value after End+30":     {[][]byte{patched(13, 0xFF)}, trial.ReasonOK, "correctly"},
		"no record":                 {nil, trial.ReasonNoRecord, "no new record"},
		"flag not set":              {[][]byte{patched(79, 0)}, trial.ReasonIncomplete, "0x00"},
		"cut short":                 {[][]byte{c.record(right)[:700]}, trial.ReasonIncomplete, "700 bytes"},
		"one sample late":           {[][]byte{c.record(exact(2))}, trial.ReasonTimeZero, "expected -8 ± 6 ms"},
		"one sample early":          {[][]byte{c.record(exact(-18))}, trial.ReasonTimeZero, "expected -8 ± 6 ms"},
		"filed under the trivial":   {[][]byte{c.record(exact(-3002))}, trial.ReasonTimeZero, "fits the stimulus from -"},
		"a fifth too small":         {[][]byte{c.record(recorder{zero: -8, gain: 0.8, round: math.Round})}, trial.ReasonDeltaV, "recorded"},
		"wrong sign":                {[][]byte{c.record(recorder{zero: -8, gain: -1, round: math.Round})}, trial.ReasonDeltaV, "recorded"},
		"one wild sample":           {[][]byte{patched(9, 100)}, trial.ReasonDeltaV, "delta_v at 90 ms: recorded -27 km/h"},
		"a hole in the series":      {[][]byte{patched(5, 0xFE)}, trial.ReasonDeltaV, "delta_v at 50 ms: recorded no value"},
		"maximum":                   {[][]byte{patched(26, 127-18)}, trial.ReasonDeltaV, "max_delta_v: recorded -18 km/h"},
		"time of the maximum":       {[][]byte{patched(27, 20)}, trial.ReasonDeltaV, "time_of_max_delta_v: recorded 50 ms"},
		"pre-crash value":           {[][]byte{patched(30, 20)}, trial.ReasonPreCrash, "speed at -5000 ms: recorded 20 km/h"},
		"pre-crash too old":         {[][]byte{c.record(recorder{zero: -8, gain: 1, round: math.Round, age: 1000})}, trial.ReasonPreCrash, "speed"},
		"pre-crash too new":         {[][]byte{c.record(recorder{zero: -8, gain: 1, round: math.Round, age: -1400})}, trial.ReasonPreCrash, "speed"},
	} {
		result := c.rule(test.records...)
		if result.Reason != test.reason || !strings.Contains(result.Detail, test.detail) {
			t.Errorf("%s: got %s (%s), want %s (%s)", name, result.Reason, result.Detail, test.reason, test.detail)
		}
	}
}

func TestAnEventThatRunsIntoTheCrashIsOneRecord(t *testing.T) {
	// 0.046 km/h each ms passes 0.8 after 17.4 ms, so a merged record starts 2 ms before the event.
	for _, test := range []struct {
		end              int
		separate, merged bool
	}{{-30, true, false}, {-3, true, false}, {-1, true, true}, {0, true, true}, {2, false, true}, {10, false, true}} {
		c := newCourt(t, -2000, test.end)
		if got := c.rule(c.record(exact(-2002))); (got.Reason == trial.ReasonMerged) != test.merged {
			t.Errorf("t_end %d, merged record: %s (%s)", test.end, got.Reason, got.Detail)
		}
		if got := c.rule(c.record(exact(-11))); (got.Reason == trial.ReasonOK) != test.separate {
			t.Errorf("t_end %d, record of the crash: %s (%s)", test.end, got.Reason, got.Detail)
		}
	}
}

func TestAnyRecorderWithinTheRegulationsTolerancesPasses(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	roundings := []func(float64) float64{math.Round, math.Floor, math.Ceil, math.Trunc}
	separate, merged := newCourt(t, -3000, -1000), newCourt(t, -700, 8)
	for i := range 1200 {
		c, zero := separate, -8.0
		if i%3 == 0 {
			c, zero = merged, -702
		}
		r := recorder{zero: zero + 10*random.Float64() - 5, gain: 0.9 + 0.2*random.Float64(), round: roundings[i%4], age: 600 * random.Float64()}
		if result := c.rule(c.record(r)); result.Verdict != trial.Pass {
			t.Errorf("time zero %.1f, gain %.3f, rounding %d: %s", r.zero, r.gain, i%4, result.Detail)
		}
	}
}

func FuzzDecide(f *testing.F) {
	c := newCourt(f, -300, -100)
	f.Add(c.record(exact(-8)))
	f.Add([]byte{1, 2, 3})
	f.Fuzz(func(t *testing.T, record []byte) {
		c.Layout.Identity(record)
		if result := c.rule(record); !result.Verdict.Decisive() || result.Detail == "" {
			t.Errorf("%+v", result)
		}
	})
}
