package localizetest

import (
	"edrbench/internal/localize/symbols"
	"edrbench/internal/trial"
)

// Window is a little-endian window lifter with a 1 ms task that is dumped every 5 ms. It has floats, a
// noisy sensor, timers, time stamps, a checksum and a ring buffer, all of which follow the inputs' times.
// A button is held from t_start to t_end, and something is pinched at time zero.
func Window(repeats int) []Case {
	f := &firmware{name: "window", base: 0x4000_0000, order: symbols.LittleEndian, period: 5, task: windowTask, variables: []variable{
		{"clock", "ULONG", 0}, {"current", "SWORD", 0}, {"current_mean", "FLOAT32_IEEE", 0}, {"drive_log", "UBYTE", 200},
		{"pressed_at", "ULONG", 0}, {"released_at", "ULONG", 0}, {"stamp_sum", "UWORD", 0}, {"position", "UWORD", 0},
		{"speed", "FLOAT32_IEEE", 0}, {"button", "UBYTE", 0}, {"motor", "UBYTE", 0}, {"coast_timer", "UBYTE", 0},
		{"report", "UWORD", 6}, {"reverse_timer", "UBYTE", 0}, {"pinched", "UBYTE", 0}, {"reverse_goal", "UWORD", 0},
		{"heat", "FLOAT32_IEEE", 0}, {"press_length", "UWORD", 0}, {"brake", "UBYTE", 0}, {"bus_buffer", "UWORD", 160},
	}}
	f.functions = map[string]func(int) test{
		"lift":  func(at int) test { return test{events: []event{{"press", at, 0}}, length: at + 100} },
		"pinch": func(at int) test { return test{events: []event{{"pinch", at, 0}}, length: at + 200} },
	}
	held := func(start, end, startStep, endStep int) func(int) test {
		return func(steps int) test {
			const zero = 600
			p := trial.Point{Start: start + startStep*steps, End: end + endStep*steps}
			return test{[]event{{"press", zero + p.Start, 0}, {"release", zero + p.End, 0}, {"pinch", zero, 0}}, zero, zero + 200, &p}
		}
	}
	f.faults = []fault{
		{"deleted-statement", "brake", held(-300, -38, 0, -3)},
		{"wrong-operand", "reverse_goal", held(-300, -39, 0, -2)},
		{"narrow-type", "press_length", held(-357, -100, 2, 0)},
		{"wrong-factor", "heat", held(-121, -102, -2, 0)},
		{"wrong-timeout", "reverse_timer", held(-250, -37, 0, -4)},
	}
	return f.cases(repeats, 1, 2, 3, 4, 1)
}

func windowTask(m *machine, now int, input event) {
	m.add("clock", 1)
	m.set("coast_timer", max(0, m.get("coast_timer")-1))
	windowInput(m, input.name)
	if m.get("reverse_timer") > 0 {
		m.add("reverse_timer", -1)
		if m.get("reverse_timer") == 0 {
			for i, name := range []string{"pinched", "reverse_goal", "press_length", "brake", "position", "stamp_sum"} {
				m.setAt("report", i, m.get(name))
			}
			m.set("pinched", 0)
		}
	}
	m.add("position", 3*m.get("motor"))
	m.setFloat("speed", m.float("speed")+(float32(m.get("motor"))-m.float("speed"))/16)
	m.set("current", 100+900*m.get("motor")+m.noise.IntN(30))
	m.setFloat("current_mean", 0.9*m.float("current_mean")+0.1*float32(m.get("current")))
	m.setAt("drive_log", now%200, 16*(now/200)+5*m.get("motor"))
	m.setAt("bus_buffer", now%160, now*263)
}

func windowInput(m *machine, input string) {
	switch input {
	case "press":
		m.set("button", 1)
		m.set("motor", 1)
		m.set("brake", 1)
		m.set("pressed_at", m.get("clock"))
	case "release":
		length := m.get("clock") - m.get("pressed_at")
		m.set("button", 0)
		m.set("motor", 0)
		m.set("coast_timer", 40)
		m.set("released_at", m.get("clock"))
		m.set("stamp_sum", m.get("pressed_at")*40503+m.get("released_at")*9973)
		m.set("press_length", m.mutated("narrow-type", length, length&0xFF))
		factor := 1
		if length < 20 {
			factor = m.mutated("wrong-factor", 1, 10)
		}
		m.setFloat("heat", 0.25*float32(factor*length))
	case "pinch":
		whileCoasting := func(fault string, healthy, faulty int) int {
			if m.get("coast_timer") > 0 {
				return m.mutated(fault, healthy, faulty)
			}
			return healthy
		}
		m.set("pinched", 1)
		m.set("brake", whileCoasting("deleted-statement", 2, m.get("brake")))
		m.set("reverse_goal", whileCoasting("wrong-operand", m.get("position")/2+7, m.get("position")+7))
		m.set("reverse_timer", whileCoasting("wrong-timeout", 60, 30))
	}
}
