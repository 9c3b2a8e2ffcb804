package sim_test

import (
	"encoding/hex"
	"math"
	"strings"
	"testing"
	"time"

	"edrbench/internal/app"
	"edrbench/internal/app/apptest"
	"edrbench/internal/diag/uds"
	"edrbench/internal/edr"
	"edrbench/internal/sim"
	"edrbench/internal/trial"
)

// us is the profile whose layout has event_number and locked.
const us = "\nprofile: cfr563-20s"

// car sends an ECU the frames of the reference bench, and reads its records.
type car struct {
	*sim.ECU
	t     *testing.T
	setup *app.Setup
	now   time.Duration
	// speed is the vehicle's, in km/h.
	speed float64
}

// newCar builds a sound ECU from the keys of sim and any other lines of a bench file, and drives for 6 s.
func newCar(t *testing.T, keys string, lines ...string) *car {
	t.Helper()
	if !strings.Contains(keys, "faults") {
		keys = "faults: [none], " + keys
	}
	return startCar(t, apptest.MustCompile(t, "sim: {"+keys+"}"+strings.Join(lines, "")))
}

func startCar(t *testing.T, setup *app.Setup) *car {
	t.Helper()
	ecu, err := setup.NewECU()
	if err != nil {
		t.Fatal(err)
	}
	return (&car{ECU: ecu, t: t, setup: setup, speed: 50}).rest(6000)
}

// hold plays a steady acceleration, in g.
func (c *car) hold(x, y float64, milliseconds int) *car {
	wires := c.setup.Stimulus.Wiring
	for range milliseconds {
		for _, message := range wires.Cyclic[:2] {
			if c.now%message.Cycle != 0 {
				continue
			}
			frame := message.Template
			if message == wires.Acceleration.Message {
				_, _ = wires.Axes[trial.X].Signal.Encode(&frame, x), wires.Axes[trial.Y].Signal.Encode(&frame, y)
			} else {
				_ = message.Drives[0].Signal.Encode(&frame, c.speed)
			}
			message.Protection.Apply(&frame, uint64(c.now/message.Cycle))
			c.Receive(c.now, &frame)
		}
		c.now += time.Millisecond
	}
	return c
}

func (c *car) rest(milliseconds int) *car { return c.hold(0, 0, milliseconds) }

// pulse plays a rectangle with a delta-V, in km/h, on each axis.
func (c *car) pulse(x, y float64, milliseconds int) *car {
	perKmh := 1 / (edr.SpeedPerG * float64(milliseconds))
	return c.hold(x*perKmh, y*perKmh, milliseconds)
}

// crash plays a pulse of 80 ms, and waits until 600 ms after its start.
func (c *car) crash(x, y float64) *car { return c.pulse(x, y, 80).rest(520) }

func (c *car) cut(milliseconds int) *car {
	c.Power(c.now, false)
	c.rest(milliseconds).Power(c.now, true)
	return c.rest(200)
}

func (c *car) ask(request string) uds.Reply {
	data, err := hex.DecodeString(request)
	if err != nil {
		c.t.Fatal(err)
	}
	return c.Handle(c.now, data)
}

// answers checks how a reply starts. An empty text stands for silence.
func (c *car) answers(request, start string) *car {
	c.t.Helper()
	if got := hex.EncodeToString(c.ask(request).Data); !strings.HasPrefix(got, start) || start == "" && got != "" {
		c.t.Errorf("%s is answered with %.40q, want %q", request, got, start)
	}
	return c
}

// records has the newest first.
func (c *car) records() (records [][]byte) {
	for _, did := range c.setup.Judge.Layout.DIDs {
		if data := c.Handle(c.now, []byte{uds.ServiceReadData, byte(did >> 8), byte(did)}).Data; len(data) > 3 {
			records = append(records, data[3:])
		}
	}
	return records
}

// none stands for a fill value, and for a record that is not there.
const none = -999

func (c *car) value(slot int, field string, sample int) float64 {
	if records := c.records(); slot < len(records) {
		if value := c.setup.Judge.Layout.Find(field).Value(records[slot], sample); value != nil {
			return *value
		}
	}
	return none
}

// shows checks a sample of the newest record.
func (c *car) shows(field string, sample int, want, tolerance float64) *car {
	c.t.Helper()
	if got := c.value(0, field, sample); math.Abs(got-want) > tolerance {
		c.t.Errorf("%s[%d] is %g, want %g", field, sample, got, want)
	}
	return c
}

func (c *car) has(field string, want float64) *car {
	c.t.Helper()
	return c.shows(field, 0, want, 0)
}

// stores checks a field of every record, newest first.
func (c *car) stores(field string, want ...float64) *car {
	c.t.Helper()
	if got := len(c.records()); got != len(want) {
		c.t.Errorf("%d records, want %d", got, len(want))
	}
	for slot := range want {
		if got := c.value(slot, field, 0); got != want[slot] {
			c.t.Errorf("%s of slot %d is %g, want %g", field, slot, got, want[slot])
		}
	}
	return c
}
