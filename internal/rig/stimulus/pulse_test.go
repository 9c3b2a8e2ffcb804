package stimulus_test

import (
	"math"
	"strings"
	"testing"

	"edrbench/internal/app/apptest"
	"edrbench/internal/rig/stimulus"
)

// channel is a triangle of 10 g over 100 ms, as are the tables below.
const channel = `Test object number          :1
Name of the channel         :Tunnel, middle: X
Channel code                :10TUNNMI0000ACXA
Comments                    :NOVALUE
Unit                        :m/(s*s)
Reference channel           :implicit
Sampling interval           :5.0E-02
Time of first sample        :-0.05
Number of samples           :4
0.0
0.0
-9.80665E+01
0.0
`

func TestAPulseKeepsTheDeltaVOfItsFile(t *testing.T) {
	const inG, inSeconds, inSI = "\n0,0\n50,-10\n100,0\n", "\n0,0\n0.05,-10\n0.1,0\n", "\n0,0\n0.05,-98.0665\n0.1,0\n"
	spaced := strings.NewReplacer(",", "   ", "\n", " \r\n  ").Replace
	for _, text := range []string{
		"time_ms,acceleration_g\n-20,3\n-0.001,3\n0,0\n49.5,-10\n100,0\n",
		inG, inSeconds, "Pulse (g)" + inG, "time,a" + inSeconds, "time,a\ns,-" + inSeconds, "Sampling interval: 50 ms\ntime,a" + inG,
		"Time (sec),Force (G's)" + inSeconds, "t [s],a [m/s²]" + inSI, "time_s,accel_m_s2" + inSI, "t/s,ax/(m/s^2)" + inSI,
		"Time in s,Acceleration m/s2" + inSI, "time,acceleration\ns,m/(s*s)" + inSI, "Zeit [s],Beschleunigung [m/(s*s)]" + inSI,
		"时间（ms）,加速度（g）" + inG, "Time,Accel X" + inG, "Time,Acceleration (X)" + inG, "t,a (mg)\n0,0\n50,-10000\n100,0",
		"t (us),a\n0,0\n50000 us,-10\n100000,0",
		"Time (ms),Sill Y (g),Sill X (g),SillZ (g),Speed km/h\n0,1,0,1,9\n50,1,-10,1,9\n100,1,0,1,9",
		"time,10TUNNMI0000ACYA [g],10TUNNMI0000ACXA [g]\n0,1,0\n50,1,-10\n100,1,0",
		spaced(inG), spaced(inSeconds), "Sled run 4, left\nTime (s) Long. acceleration X (m/s2)" + spaced(inSI),
		"# time(s) accel(m/s2)" + spaced(inSI), "time ax\n[s] [m/s2]" + spaced(inSI), "Time Acceleration X (g)" + spaced(inG),
		"0 0\n49,5 -10,0\n100,0 0\n", "0 0\n50\u00a0-10\n100 0\n",
		channel, strings.NewReplacer("\n", "\r\n", ".", ",").Replace(channel), strings.ToUpper(channel),
	} {
		// The triangle's area is 500 g·ms.
		pulse, err := stimulus.ParsePulse([]byte(text))
		if want := -500 * 9.80665 * 0.0036; err != nil || len(pulse) != 100 || math.Abs(pulse.DeltaV()-want) > 0.001 {
			t.Errorf("%q: got %d ms, %v; want %.4f km/h in 100 ms", text, len(pulse), err, want)
		}
	}
}

func TestAPulseThatCouldBeMisreadIsRefused(t *testing.T) {
	const rows = "\n0,0\n40,-9\n80,0"
	changed := func(old, replacement string) string { return strings.Replace(channel, old, replacement, 1) }
	for text, want := range map[string]string{
		"0,0\n40,-9\n40,0":                        "line 3",
		"40,-9":                                   "two rows",
		"time_ms,a\n0,0\n0.04,-9\n0.08,0":         "ends at 0.08 ms",
		"time (s),a" + rows:                       "ends at 80000 ms",
		"0,0\n40,-9\n4000000000,0\n":              "end from 5 to 1000",
		"time_ms (s),a" + rows:                    "both in ms and in s",
		"t,a (g)\nms,m/s2" + rows:                 "both in g and in m/s2",
		"t,a (m/s)" + rows:                        `given in "m/s"`,
		"t,Acceleration Y (g)" + rows:             "no column acceleration_g",
		"t,Left X (g),Right X (g)\n0,0,0\n80,1,1": "could both be",
		"Time Acceleration counts\n0 0\n40 -9\n":  "the header has 3",
		changed("ACXA", "ACYA"):                   "direction is Y",
		changed("m/(s*s)", "N"):                   `Unit "N"`,
		changed(":4", ":5"):                       "is 5, but it has 4",
		changed("-9.80665E+01", "NOVALUE"):        "line 12",
		changed("implicit", "explicit"):           "another channel",
		changed("5.0E-02", "NOVALUE"):             "Sampling interval",
		"Data format edition number  :1.6\n":      "file of one channel",
	} {
		if _, err := stimulus.ParsePulse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestAPulseIsReadInTheNamedEncoding(t *testing.T) {
	const settings, file = "stimulus: {crash: {file: pulse.csv}}\n", "t;a [m/s\xb2]\n0;0\n50;-60\n100;0\n"
	if _, err := apptest.Compile(t, settings, "pulse.csv", file); err == nil || !strings.Contains(err.Error(), "as utf-8") ||
		!strings.Contains(err.Error(), "`encoding`") {
		t.Errorf("without the key: %v", err)
	}
	b := apptest.MustCompile(t, settings+"encoding: windows-1252", "pulse.csv", file)
	if got := b.Stimulus.Pulse.DeltaV(); math.Abs(got+10.8) > 0.001 {
		t.Errorf("got %v km/h, want -10.8", got)
	}
}

func FuzzParsePulse(f *testing.F) {
	f.Add([]byte("time_ms;acceleration_g\n0;0\n40,5;-9\n80;0\n"))
	f.Add([]byte("Time (s) Sill X [m/(s*s)]\n0 0\n0.04 -90\n0.08 0\n"))
	f.Add([]byte(channel))
	f.Fuzz(func(t *testing.T, data []byte) {
		pulse, err := stimulus.ParsePulse(data)
		if err == nil && (len(pulse) < 5 || len(pulse) > 1000 || math.IsNaN(pulse.DeltaV()) || math.IsInf(pulse.DeltaV(), 0)) {
			t.Errorf("a pulse of %d ms and %v km/h", len(pulse), pulse.DeltaV())
		}
	})
}
