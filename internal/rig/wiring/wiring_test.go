package wiring_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"edrbench/internal/app"
	"edrbench/internal/app/apptest"
	"edrbench/internal/can"
	"edrbench/internal/trial"
)

// car is a DBC whose acceleration and speed have the given units.
func car(accelerationUnit, speedUnit string) string {
	return fmt.Sprintf(`BO_ 16 Sensor: 4 N
 SG_ Long : 0|32@1- (0.001,0) [0|0] "%s" N
BO_ 32 Motion: 2 N
 SG_ Pace : 0|16@1+ (0.01,0) [0|0] "%s" N
`, accelerationUnit, speedUnit)
}

// compile puts more keys after those of the acceleration and of the speed, and more lines at the end.
func compile(t *testing.T, dbc, acceleration, speed, more string) (*app.Setup, error) {
	t.Helper()
	return apptest.Compile(t, fmt.Sprintf(`dbc: car.dbc
injection:
  acceleration: {message: Sensor, signal: Long, %s}
restbus:
  - {message: Motion, cycle: 20ms, signals: [{name: Pace, sweep: [10, 30], period: 9s, element: speed, %s}]}
%s`, acceleration, speed, more), "car.dbc", dbc)
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// sent lists the first payloads of the message Extra, which has these signals in the DBC and these keys in the bench file.
func sent(t *testing.T, count int, signals, keys, more string) ([]string, error) {
	t.Helper()
	b, err := compile(t, car("g", "km/h")+"BO_ 48 Extra: 3 N\n"+signals, "", "", "  - {message: Extra, cycle: 50ms, "+keys+"}\n"+more)
	if err != nil {
		return nil, err
	}
	var payloads []string
	for player, frame := b.Stimulus.NewPlayer(0), new(can.Frame); len(payloads) < count; {
		if player.Next(frame); frame.ID.Value == 48 {
			payloads = append(payloads, fmt.Sprintf("%x", frame.Payload()))
		}
	}
	return payloads, nil
}

func TestAccelerationIsSentInTheSignalsUnit(t *testing.T) {
	for _, c := range []struct {
		unit, keys string
		raw        int32
	}{
		{"g", "", 2000}, {"mg", "", 2_000_000}, {"m/s\xb2", "", 19_613}, {"m/s²", "", 19_613},
		{"m/s^2", "unit: m/s2", 19_613}, {"", "unit: mg", 2_000_000}, {"counts", "unit: G, invert: true", -2000},
	} {
		b, err := compile(t, car(c.unit, "km/h"), c.keys, "", "")
		if err != nil {
			t.Fatal(err)
		}
		if raw, err := b.Stimulus.Wiring.Acceleration.Raw(2); int32(raw) != c.raw || err != nil {
			t.Errorf("2 g in %q with %q: raw %d, %v; want %d", c.unit, c.keys, int32(raw), err, c.raw)
		}
	}
}

func TestAnElementIsComparedInTheFieldsUnit(t *testing.T) {
	for _, c := range []struct {
		unit, keys string
		want       float64
	}{
		{"kph", "", 30}, {"m/s", "", 108}, {"mph", "", 48.28032}, {"m/s", "factor: 3.6", 108}, {"", "factor: 2", 60}, {"rpm", "factor: 0.5", 15},
	} {
		b, err := compile(t, car("g", c.unit), "", c.keys, "")
		if err != nil {
			t.Fatal(err)
		}
		motion := b.Stimulus.Wiring.Cyclic[1]
		if got := motion.Drives[0].Recorded(&motion.Template); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("30 %q with %q: %v km/h, want %v", c.unit, c.keys, got, c.want)
		}
	}
}

func TestUnitsThatContradictAreRefused(t *testing.T) {
	for _, c := range [][5]string{
		{"mg", "unit: g", "km/h", "", "in mg, not in g"},
		{"m/s²", "unit: g", "km/h", "", "not in g"},
		{"m/s", "unit: m/s2", "km/h", "", "no acceleration"},
		{"", "unit: km/h", "km/h", "", "not a known unit of acceleration"},
		{"\xc3\xd7", "", "km/h", "", "`encoding`"},
		{"g", "", "m/s", "factor: 1", "it is 3.6, not 1"},
		{"g", "", "km/h", "factor: 3.6", "it is 1, not 3.6"},
		{"g", "", "deg", "", "in deg and the field speed in km/h"},
	} {
		_, err := compile(t, car(c[0], c[2]), c[1], c[3], "")
		wantError(t, err, c[4])
	}
}

func TestARequestIsSentInItsSignalsUnits(t *testing.T) {
	const dbc = `BO_ 64 Order: 8 N
 SG_ From : 0|16@1- (0.001,0) [0|0] "s" N
 SG_ To : 16|16@1- (1,0) [0|0] "" N
 SG_ Change : 32|16@1+ (0.01,0) [0|0] "m/s" N
 SG_ Heat : 48|16@1+ (1,0) [0|0] "V" N
`
	const settings = `dbc: car.dbc
injection: {mode: parameters, parameters: {message: Order, t_start: From, t_end: To, delay: 6s, crash_delta_v: %s}}
restbus: [{message: Motion, cycle: 20ms, signals: [{name: Pace, sweep: [10, 30], period: 9s, element: speed}]}]`
	request := apptest.MustCompile(t, fmt.Sprintf(settings, "Change"), "car.dbc", car("g", "km/h")+dbc).Stimulus.Wiring.Request
	start, _ := request.Start.Raw(-1500)
	deltaV, _ := request.DeltaV.Raw(18)
	if int16(start) != -1500 || deltaV != 500 || request.Delay != 6*time.Second {
		t.Errorf("-1500 ms is raw %d, and 18 km/h raw %d", int16(start), deltaV)
	}
	_, err := apptest.Compile(t, fmt.Sprintf(settings, "Heat"), "car.dbc", car("g", "km/h")+dbc)
	wantError(t, err, "in V, which cannot be converted to km/h")
}

const paged = ` SG_ Page M : 0|4@1+ (1,0) [0|2] "" N
 SG_ Count : 4|4@1+ (1,0) [0|0] "" N
 SG_ Zero m0 : 8|8@1+ (1,0) [0|0] "" N
 SG_ One m1 : 8|8@1+ (1,0) [0|0] "" N
 SG_ Two m2 : 8|8@1+ (1,0) [0|0] "" N
 SG_ Beside m2 : 16|8@1+ (1,0) [0|0] "" N
 SG_ Across m2 : 12|8@1+ (1,0) [0|0] "" N
BA_ "GenSigStartValue" SG_ 48 Zero 160;
BA_ "GenSigStartValue" SG_ 48 One 161;
BA_ "GenSigStartValue" SG_ 48 Two 162;
BA_ "GenSigStartValue" SG_ 48 Beside 187;
`

func TestEachPageHasItsOwnValues(t *testing.T) {
	for keys, want := range map[string]string{
		"signals: [{name: Page, value: 2}]":                                           "02a2bb 02a2bb 02a2bb 02a2bb",
		"signals: [{name: One, value: 7}, {name: Two, value: 9}]":                     "010700 0209bb 010700 0209bb",
		"counter: Count, signals: [{name: Beside, value: 1}, {name: Zero, value: 3}]": "02a201 100300 22a201 300300",
		"counter: Page, signals: [{name: One, value: 7}]":                             "00a000 010700 02a2bb 00a000",
	} {
		if got, err := sent(t, 4, paged, keys, ""); strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, %v; want %s", keys, got, err, want)
		}
	}
	for _, shape := range []string{"states: [1, 2]", "sweep: [1, 2]"} {
		got, err := sent(t, 20, paged, "signals: [{name: One, value: 7}, {name: Page, period: 400ms, "+shape+"}]", "")
		if slices.Sort(got); strings.Join(slices.Compact(got), " ") != "010700 02a2bb" {
			t.Errorf("%s: got %v, %v", shape, got, err)
		}
	}
}

func TestPagesThatCannotWorkAreRefused(t *testing.T) {
	for keys, want := range map[string]string{
		"signals: [{name: Page, value: 2}, {name: One, value: 7}]":                          "takes One out of the frame",
		"signals: [{name: Two, value: 2}, {name: One, value: 7}, {name: Across, value: 1}]": "overlap",
		"counter: One, signals: [{name: Two, value: 2}]":                                    "cannot be sent together",
		"counter: One, signals: [{name: Page, states: [1, 2], period: 1s}]":                 "One must be in every frame",
	} {
		_, err := sent(t, 1, paged, keys, "")
		wantError(t, err, want)
	}
	_, err := sent(t, 1, paged, "signals: [{name: One, value: 7}, {name: Two, value: 9}]", "scenario: {supply: Extra.One}")
	wantError(t, err, "not in every frame")
}

func TestAQuotedNumberIsAValueName(t *testing.T) {
	const gears = " SG_ Gear : 0|8@1+ (1,0) [0|0] \"\" N\nVAL_ 48 Gear 1 \"Neutral\" 8 \"1\" 9 \"Not in gear\";"
	for value, want := range map[string]string{
		`"1"`: "080000", `'1'`: "080000", "1": "010000", `"3"`: "030000", `"neutral"`: "010000", "Not\u00a0in gear": "090000",
	} {
		if got, err := sent(t, 1, gears, "signals: [{name: Gear, value: "+value+"}]", ""); err != nil || got[0] != want {
			t.Errorf("%s: got %v, %v; want %s", value, got, err, want)
		}
	}
}

func TestValueNamesAreReadInTheNamedEncoding(t *testing.T) {
	for _, c := range []struct{ encoding, saved, name string }{
		{"utf-8", "Tür", "Tür"}, {"GBK", "\xbf\xaa", "开"}, {"shift_jis", "\x95\x5c", "表"},
	} {
		signals := " SG_ S : 0|8@1+ (1,0) [0|0] \"\" N\nVAL_ 48 S 4 \"" + c.saved + "\" 5 \"Other\";"
		keys := "signals: [{name: S, value: " + c.name + "}]"
		_, err := sent(t, 1, signals, keys, "")
		wantError(t, err, "windows-1252", "`encoding`")
		if got, err := sent(t, 1, signals, keys, "encoding: "+c.encoding); err != nil || got[0] != "040000" {
			t.Errorf("%s: got %v, %v", c.encoding, got, err)
		}
	}
	_, err := sent(t, 1, paged, "signals: [{name: One, value: T\xfcr}]", "")
	wantError(t, err, "save the bench file as UTF-8")
	_, err = sent(t, 1, paged, "", "encoding: ansi")
	wantError(t, err, "encoding: \"ansi\"")
}

func TestCheckShowsConversionsAndTheFlawsOfSentMessages(t *testing.T) {
	b, err := compile(t, car("g", "m/s")+`BO_ 99 Unused: 1 N
 SG_ Wide : 0|16@1+ (1,0) [0|0] "" N
BA_ "VFrameFormat" BO_ 32 "ExtendedCAN";
VAL_ 16 Long 1 One;`, "", "", "")
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	b.Describe(&out)
	for _, want := range []string{
		`Pace from "m/s" to "km/h", times 3.6`, "sends Motion, which has a flaw in the DBC's line 3",
		"sends Sensor, which has a flaw in the DBC's line 8", "flaws (1)",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}

func TestTheSupplyIsSetInVolts(t *testing.T) {
	const signal = "BO_ 48 Extra: 2 N\n SG_ Battery : 0|16@1+ (1,0) [0|0] \"mV\" N\n"
	b, err := compile(t, car("g", "km/h")+signal, "", "", "  - {message: Extra, cycle: 50ms}\nscenario: {supply: Extra.Battery}")
	if err != nil {
		t.Fatal(err)
	}
	supply, err := b.Stimulus.Wiring.Settable(b.Config.Scenario.SupplySignal())
	if err != nil {
		t.Fatal(err)
	}
	if raw, err := supply.Raw(9.5); raw != 9500 || err != nil {
		t.Errorf("9.5 V is raw %d, %v", raw, err)
	}
}

func TestASignalMustHoldTheSumOfEventAndCrash(t *testing.T) {
	// 300 m/s2 are 30.6 g. An event of 1 ms has 28.3 g at this margin, so only its sum with the crash is out of range.
	narrow := strings.Replace(car("m/s2", "km/h"), "[0|0]", "[-300|300]", 1)
	_, err := compile(t, narrow, "", "", "stimulus: {margin: 0.25, crash: {delta_v: 15, duration: 80ms}}")
	wantError(t, err, "cannot be sent")
}

func TestElementsOnPagesThatTakeTurnsAreJudged(t *testing.T) {
	const settings = `dbc: car.dbc
sim: {faults: [none]}
injection: {acceleration: {message: Sensor, signal: Long}}
restbus:
  - message: Extra
    cycle: 20ms
    signals:
      - {name: One, sweep: [150, 200], period: 9s, element: speed}
      - {name: Two, sweep: [0, 50], period: 7s, element: pedal}`
	dbc := car("g", "km/h") + "BO_ 48 Extra: 3 N\n" + paged
	if result := apptest.Open(t, settings, "car.dbc", dbc).Play(trial.Request{Control: true}); result.Verdict != trial.Pass {
		t.Errorf("%s: %s", result.Verdict, result.Detail)
	}
	s := apptest.MustCompile(t, settings, "car.dbc", dbc).Stimulus
	plan, err := s.Plan(trial.Script{}, 0, 0, time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	player, events := s.NewPlayer(plan.Begin), make([]can.Event, 1000)
	for i := range events {
		e := &events[i]
		e.Due = player.Next(&e.Frame)
		e.At, e.Played = e.Due, true
	}
	var recording trial.Recording
	recorder, err := plan.NewRecorder(&recording, nil)
	if err != nil {
		t.Fatal(err)
	}
	recorder.Decode(events)
	if speed := recording.Signals[0]; speed.Cycle != 40 || len(speed.Values) < 2 || slices.Min(speed.Values) < 150 {
		t.Errorf("the speed comes every %d ms, as %v", speed.Cycle, speed.Values)
	}
}

func TestTheRegulationsUnitCountsForAFieldAndItsAccuracy(t *testing.T) {
	const layout = `size: 64
dids: [0xFA13]
fields:
  - {name: delta_v, byte: 0, count: 26, interval: 10ms, offset: -127}
  - {name: speed, byte: 30, size: 2, count: 11, first: -5s, interval: 500ms, scale: 0.01, unit: "%s"}`
	const settings = `{dbc: car.dbc, layout: record.yaml, injection: {acceleration: {message: Sensor, signal: Long}},
restbus: [{message: Motion, cycle: 20ms, signals: [{name: Pace, sweep: [10, 30], period: 9s, element: speed}]}]}`
	for unit, perKPH := range map[string]float64{"": 1, "m/s": 1 / 3.6} {
		b := apptest.MustCompile(t, settings, "car.dbc", car("g", "m/s"), "record.yaml", fmt.Sprintf(layout, unit))
		motion := b.Stimulus.Wiring.Cyclic[1]
		speed := motion.Drives[0]
		if got := speed.Recorded(&motion.Template); math.Abs(got-108*perKPH) > 1e-9 || math.Abs(speed.Element.Absolute-0.01-perKPH) > 1e-9 {
			t.Errorf("in %q: 30 m/s is %v, give or take %v", unit, got, speed.Element.Absolute)
		}
	}
}
