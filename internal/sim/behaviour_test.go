package sim_test

import (
	"bytes"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"edrbench/internal/app/apptest"
	"edrbench/internal/can"
	"edrbench/internal/edr"
	"edrbench/internal/sim"
)

const (
	maxX, maxY, timeOfMax = edr.FieldMaxDeltaV, edr.FieldMaxDeltaVY, edr.FieldTimeOfMax
	wakeUp                = "algorithm: wake_up, wake_level: 2, "
)

var variants = flag.Int("variants", 60, "how many variants to draw")

func TestTimeZeroAndTheEndOfAnEvent(t *testing.T) {
	// 5 g passes 0.8 km/h after 5 ms. The last 20 ms hold less than that 16 ms after the pulse.
	for keys, want := range map[string]struct{ peak, end float64 }{
		"":                                      {95, 111},
		"time_zero: threshold_reached":          {75, 91},
		"end_hold: 100ms":                       {95, 211},
		wakeUp + "reset_time: 40ms":             {80, 120},
		wakeUp + "wake_delta_v: 0.6":            {75, 175},
		"filter: moving_average, filter_hz: 40": {100, 111},
	} {
		t.Run(keys, func(t *testing.T) {
			newCar(t, keys).hold(-5, 0, 80).rest(600).shows(timeOfMax, 0, want.peak, 1.25).shows("end_of_event", 0, want.end, 1.25)
		})
	}
}

func TestAHoldMergesEvents(t *testing.T) {
	drive := func(keys string) *car { return newCar(t, keys).pulse(-2, 0, 20).rest(100).crash(-12, 0) }
	drive("").stores(maxX, -12)
	drive("end_hold: 150ms").stores(maxX, -14)
}

func TestACrashTooSoftToWakeTheECUIsRecorded(t *testing.T) {
	newCar(t, wakeUp).pulse(-9, 0, 150).rest(600).stores(maxX, -9)
	newCar(t, "").pulse(0, 9, 150).rest(600).stores(maxY, 9)
	newCar(t, wakeUp).pulse(-7.5, 0, 150).rest(600).stores(maxX)
}

func TestTheFrontEnd(t *testing.T) {
	newCar(t, "gain: 1.05").crash(-20, 20).has(maxX, -21).has(maxY, 21)
	newCar(t, "trigger_at: 7").crash(-7.2, 0).stores(maxX, -7)
	// The third sample is the fifth millisecond of a step, whose response is known for each filter.
	for filter, want := range map[string]float64{"none": -40, "first_order": -29, "second_order": -15, "moving_average": -18} {
		newCar(t, "algorithm: wake_up, wake_level: 0.1, filter_hz: 40, filter: "+filter).hold(-40, 0, 15).rest(600).shows("acceleration_x", 2, want, 1)
	}
	// After 5 s of 1 g the offset is 0.63 g, which is 1.8 km/h in 80 ms.
	newCar(t, "offset_time: 5s").hold(-1, 0, 5000).crash(-12, 0).has(maxX, -10)
	// A steady 3 g keeps an event open, unless it is taken for an offset.
	newCar(t, "offset_time: 1s").hold(-3, 0, 3000).stores("complete", 1)
	newCar(t, "offset_time: 1s, freeze_offset: true").hold(-3, 0, 3000).stores("complete")
}

func TestClipping(t *testing.T) {
	drive := func(keys string) *car { return newCar(t, wakeUp+keys).hold(-5, 3, 10).hold(-60, 30, 12).rest(600) }
	drive("").has("first_clipping_x", 10).has("first_clipping_y", none).shows("acceleration_x", 6, -50, 0)
	drive("sensor_range: 20").has("first_clipping_y", 10).shows("acceleration_y", 6, 20, 0)
}

func TestThePreCrashSampler(t *testing.T) {
	// The speed changes 200 ms before the crash, and 100 ms after a free-running sampler last ran.
	for keys, want := range map[string]float64{"": 50, "sampler: dense": 90, "sampler: dense, latency: 250ms": 50} {
		c := newCar(t, keys).rest(100)
		c.speed = 90
		c.rest(200).crash(-12, 0).shows("speed", 10, want, 0).shows("speed", 0, 50, 0)
	}
	newCar(t, "").rest(300).crash(-12, 0).has("sync_timer", 286)
	newCar(t, "drift_ppm: 5000").rest(300).crash(-12, 0).shows("sync_timer", 0, 286+31.5, 1)
}

func TestWhatFollowsTheEndOfAnEvent(t *testing.T) {
	drive := func(keys string) *car { return newCar(t, keys).pulse(-12, 0, 80).rest(60).pulse(-2, 0, 80).rest(600) }
	drive("").shows("delta_v", 25, none, 0)
	drive("after_end: measured").shows("delta_v", 25, -14, 0).has(maxX, -12)
}

func TestRecordsOfTrivialEvents(t *testing.T) {
	newCar(t, "record_trivial: true").pulse(-2, 0, 20).rest(200).crash(-12, 0).stores(maxX, -12, -2)
	newCar(t, "record_trivial: true, faults: [dead-time]").pulse(-2, 0, 20).rest(50).crash(-12, 0).stores(maxX, -2)
}

func TestAnObliqueCrash(t *testing.T) {
	// The lateral 5.7 g passes 0.8 km/h first, after 4 ms, so time zero is 1 ms before the pulse.
	newCar(t, "", us).crash(-12, 16).has(maxX, -12).has(maxY, 16).shows("max_resultant_squared", 0, 400, 1).
		has("time_of_max_delta_v_y", 80).has("time_of_max_resultant", 80).shows("delta_v_y", 4, 8, 0).
		shows("acceleration_x", 10, -4, 0).shows("acceleration_y", 10, 6, 0).has("locked", 0).has("event_number", 1)
	// Neither axis alone would keep this event open.
	newCar(t, "").pulse(-12, 0, 80).hold(-1, 1, 100).rest(600).shows("end_of_event", 0, 198, 2.5)
}

func TestRestraints(t *testing.T) {
	newCar(t, wakeUp).crash(-40, 0).shows("passenger_front_stage_1_time", 0, 50, 1).has("driver_side_time", none)
	newCar(t, wakeUp).crash(0, 40).shows("driver_curtain_time", 0, 50, 1).has("driver_front_stage_1_time", none)
	newCar(t, wakeUp).crash(0, -40).shows("passenger_side_time", 0, 50, 1).has("driver_side_time", none)
}

func TestSeveralCrashes(t *testing.T) {
	c := newCar(t, "", us).pulse(-10, 0, 80).rest(420).crash(-11, 0)
	c.stores("event_number", 2, 1).stores("time_since_previous_event", 0.5, none)
	c.rest(4300).crash(-12, 0).stores("event_number", 3, 2).has("time_since_previous_event", 4.9)
	c.rest(4500).crash(-13, 0).stores("event_number", 1, 3).has("time_since_previous_event", none)
	newCar(t, "drop_when_full: true", us).crash(-10, 0).crash(-11, 0).crash(-12, 0).stores(maxX, -11, -10).crash(-30, 0).stores(maxX, -30, -11)
}

func TestPower(t *testing.T) {
	c := newCar(t, "write_time: 3s").pulse(-12, 0, 80).cut(50)
	c.stores(maxX, -12).has("complete", 1).has("power_cycle_at_event", 1).has("power_cycle_at_readout", 2)
	c.crash(-13, 0).has("speed", none)
	answers := func() bool {
		frame := can.Frame{ID: c.setup.Config.Diagnostics.RequestCANID()}
		frame.SetPayload([]byte{2, 0x3E, 0, 0, 0, 0, 0, 0})
		c.Receive(c.now, &frame)
		return c.Step(c.now, &frame)
	}
	c.Power(c.now, false)
	off := c.crash(-14, 0).Due() != can.Never || answers()
	c.Power(c.now, true)
	booting := answers()
	c.rest(200).Power(c.now, true)
	if off || booting || !answers() {
		t.Errorf("the ECU must answer only once it has booted; off: %v, booting: %v", off, booting)
	}
	c.stores(maxX, -13, -12).has("power_cycle_at_readout", 3).answers("22fd00", "62fd0000000000")
}

func TestAnswersDuringAWrite(t *testing.T) {
	drive := func(kind string) *car { return newCar(t, "write_time: 2s, while_writing: "+kind).crash(-12, 0) }
	drive("partial").has("complete", 0).rest(2000).has("complete", 1)
	drive("refuse").answers("22fa13", "7f2222").rest(2000).has("complete", 1)
	if delay := drive("pending").has("complete", 1).ask("22fa13").Delay; delay < 1500*time.Millisecond || delay > 1550*time.Millisecond {
		t.Errorf("the reply waits for %v", delay)
	}
}

func TestReadouts(t *testing.T) {
	newCar(t, "").answers("3e00", "7e00").answers("22f187", "62f187").answers("3101e2100101", "7f3111")
	newCar(t, "mute: true").answers("3e00", "").answers("22f187", "").crash(-12, 0).stores(maxX, -12)
	newCar(t, "readout: after_reset").crash(-12, 0).stores(maxX).answers("1101", "5101").crash(-13, 0).stores(maxX, -12).cut(10).stores(maxX, -13, -12)
	newCar(t, "readout: after_routine").crash(-12, 0).stores(maxX).answers("3101e2100101", "7101e21080").stores(maxX, -12)

	const request = "350022" + "0000" + "0304"
	c := newCar(t, "readout: upload").crash(-12, 0).crash(-13, 0).stores(maxX)
	c.answers(request, "7f3524").answers("3101e2100104", "7f3131").answers("3101e2100103", "71").answers(request, "7f3531")
	c.answers("3101e2100102", "71").answers("3601", "7f3624").answers("3500", "7f3513").answers(request, "75200102").answers("3602", "7f3673")
	var record []byte
	for block := 1; block <= 4; block++ {
		record = append(record, c.ask(fmt.Sprintf("36%02x", block)).Data[2:]...)
	}
	c.answers("3604", "7604").answers("3605", "7f3624").answers("37", "77").answers("37", "7f3724")
	if layout := c.setup.Judge.Layout; len(record) != layout.Size || *layout.Find(maxX).Value(record, 0) != -12 {
		t.Errorf("the upload gave % X", record)
	}
}

func TestEveryVariantRecordsTheTriggerLevel(t *testing.T) {
	setup, seen := apptest.MustCompile(t, "sim: {faults: [none]}\nprofile: r160"), map[sim.Behaviour]bool{}
	for variant := range uint64(*variants) {
		setup.Config.Sim.Variant = variant
		c := startCar(t, setup)
		b, rules := c.Behaviour(), setup.Judge.Rules
		if seen[b] || b != setup.Config.Sim.Resolve(rules) || sim.VariantOf(c.Identity()) != variant || c.Ideal() != (variant == 0) ||
			sim.IsIdeal(c.Identity()) != c.Ideal() || b.Sampler == sim.FreeRunning && rules.PreCrash.Interval+b.Latency > rules.PreCrash.Early {
			t.Errorf("%s has %+v", c.Identity(), b)
		}
		seen[b] = true
		for _, pulse := range []struct {
			x, y         float64
			milliseconds int
		}{{-8.02, 0, 150}, {8.02, 0, 30}, {0, -8.02, 150}, {0, 8.02, 30}} {
			c.answers("1003", "50").answers("2e410001", "6e").pulse(pulse.x, pulse.y, pulse.milliseconds).rest(4000)
			if c.has("complete", 1); t.Failed() || len(c.records()) > 1 && !b.RecordTrivial {
				t.Fatalf("variant %d with %+v: %+v", variant, pulse, b)
			}
		}
	}
}

func TestKeysOutrankAVariantWhichIgnoresTheBenchsAlgorithm(t *testing.T) {
	const told = "\necu: {algorithm: wake_up, wake_level: 1.2, reset_time: 1s, time_zero: threshold_reached}"
	for variant := 1; variant < 5; variant++ {
		keys := fmt.Sprint("variant: ", variant)
		want := newCar(t, keys).Behaviour()
		want.Gain, want.WriteTime = 1.2, 5*time.Second
		if got := newCar(t, keys+", gain: 1.2, write_time: 5s", told).Behaviour(); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if c := newCar(t, "gain: 1.02", told); c.Ideal() || sim.IsIdeal(c.Identity()) || c.Behaviour().WakeLevel != 1.2 {
		t.Errorf("%s has %+v", c.Identity(), c.Behaviour())
	}
	for _, keys := range []string{"filter: bessel", "filter_hz: 500", "gain: -1", "readout: usb", "latency: -1ms"} {
		key, _, _ := strings.Cut(keys, ":")
		if _, err := apptest.Compile(t, "sim: {"+keys+"}"); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %v", keys, err)
		}
	}
}

func TestEachFlawShowsInTheRecords(t *testing.T) {
	oblique := func(c *car) *car { return c.crash(-12, 16) }
	for fault, test := range map[string]struct {
		drive         func(*car) *car
		slot          int
		field         string
		sample        int
		sound, flawed float64
	}{
		"high-threshold":     {func(c *car) *car { return c.crash(-11, 0).crash(-9.5, 0) }, 1, maxX, 0, -11, none},
		"late-time-zero":     {oblique, 0, "time_of_max_delta_v_y", 0, 80, 65},
		"lateral-sign":       {oblique, 0, "delta_v_y", 4, 8, -8},
		"late-maximum":       {oblique, 0, timeOfMax, 0, 80, 100},
		"late-acceleration":  {oblique, 0, "acceleration_y", 5, 6, 0},
		"coarse-speed":       {oblique, 0, "speed", 10, 50, 53},
		"short-record":       {oblique, 0, "speed", 4, 50, none},
		"stuck-counter":      {func(c *car) *car { return oblique(c.cut(10)) }, 0, "power_cycle_at_event", 0, 2, 1},
		"event-gap":          {func(c *car) *car { return oblique(oblique(c)) }, 0, "time_since_previous_event", 0, 0.6, 1.1},
		"power-loses-record": {func(c *car) *car { return oblique(c).cut(10) }, 0, maxX, 0, -12, none},
		"overwrite-newest":   {func(c *car) *car { return c.crash(-11, 0).crash(-12, 0).crash(-13, 0).crash(-14, 0) }, 2, maxX, 0, -12, -11},
		"overwrite-locked":   {func(c *car) *car { return c.crash(-30, 0).crash(-12, 0).crash(-13, 0).crash(-14, 0) }, 2, maxX, 0, -30, -12},
	} {
		for name, want := range map[string]float64{"none": test.sound, fault: test.flawed} {
			if got := test.drive(newCar(t, "faults: ["+name+"]")).value(test.slot, test.field, test.sample); got != want {
				t.Errorf("%s, with the fault %s: %s is %g, want %g", fault, name, test.field, got, want)
			}
		}
	}
	frontal := func(fault string) []byte { return newCar(t, "faults: ["+fault+"]", us).crash(-12, 0).records()[0] }
	if !bytes.Equal(frontal("late-time-zero"), frontal("none")) {
		t.Error("late-time-zero changes a frontal crash")
	}
}
