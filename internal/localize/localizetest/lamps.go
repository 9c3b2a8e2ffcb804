package localizetest

import "edrbench/internal/localize/symbols"

// Lamps is a big-endian body controller of 4 KB whose functions pass a command on by one stage each 10 ms.
// Its runs have no tuples, and its neighbours are whole frames away.
func Lamps(repeats int) []Case {
	f := &firmware{name: "lamps", base: 0x2000, order: symbols.BigEndian, period: 10, task: lampsTask, variables: []variable{
		{"os_ticks", "ULONG", 0}, {"os_stack", "UBYTE", 1500}, {"can_queue", "UBYTE", 256}, {"can_head", "UBYTE", 0},
		{"rx_count", "UBYTE", 0}, {"supply", "UWORD", 0}, {"unused", "UBYTE", 2200},
	}, functions: map[string]func(int) test{}}
	for _, function := range lampFunctions() {
		for _, part := range []string{"signal", "request", "mode", "output", "pin", "level", "hold"} {
			f.variables = append(f.variables, variable{function + "_" + part, "UBYTE", 0})
		}
		f.functions[function] = func(at int) test {
			return test{events: []event{{function, at, 1}, {function, at + 300, 2}}, length: at + 500}
		}
	}
	// The second command reaches the faulty stage in the last frame of the first one's hold time.
	twice := func(first, second string, at int) func(int) test {
		return func(steps int) test {
			return test{events: []event{{first, 200, 3}, {second, at + 10*steps, 1}}, zero: 200, length: 800}
		}
	}
	f.faults = []fault{
		{"turn/or-assign", "turn_output", twice("turn", "turn", 400)},
		{"head/add-assign", "head_level", twice("head", "head", 390)},
		{"brake/wrong-constant", "brake_mode", twice("turn", "brake", 410)},
		{"fog/negated-condition", "fog_request", twice("head", "fog", 420)},
		{"fog/stray-write", "brake_output", twice("turn", "fog", 410)},
	}
	return f.cases(repeats, 1, 2, 3, 1)
}

func lampFunctions() []string { return []string{"turn", "head", "brake", "fog"} }

func lampsTask(m *machine, now int, input event) {
	if input.name != "" {
		m.set(input.name+"_signal", input.value)
		m.add("rx_count", 1)
		m.stage[input.name] = 1
	}
	if now%10 != 9 {
		return
	}
	m.add("os_ticks", 1)
	m.set("supply", 12000+m.noise.IntN(400))
	for range 12 {
		m.setAt("os_stack", 1400+m.noise.IntN(100), m.noise.IntN(256))
	}
	for range 8 {
		m.setAt("can_queue", m.get("can_head"), m.get("os_ticks")+m.get("can_head"))
		m.add("can_head", 1)
	}
	for _, function := range lampFunctions() {
		lampStages(m, function)
	}
}

// lampStages passes a command on by one stage. Its faults strike while a lamp is still held from the command before.
func lampStages(m *machine, function string) {
	get := func(part string) int { return m.get(function + "_" + part) }
	set := func(part string, value int) { m.set(function+"_"+part, value) }
	held := func(fault, other string, healthy, faulty int) int {
		if m.get(other+"_hold") > 0 {
			return m.mutated(fault, healthy, faulty)
		}
		return healthy
	}
	set("hold", max(0, get("hold")-1))
	switch m.stage[function] {
	case 2:
		set("request", held(function+"/negated-condition", "head", get("signal"), get("request")))
	case 3:
		set("mode", held(function+"/wrong-constant", "turn", get("request"), 2))
		m.set("brake_output", held(function+"/stray-write", "turn", m.get("brake_output"), 1))
	case 4:
		set("output", held(function+"/or-assign", function, get("mode"), get("mode")|get("output")))
	case 5:
		set("pin", get("output"))
		set("level", held(function+"/add-assign", function, 40*get("output"), get("level")+40*get("output")))
		set("hold", 20)
	}
	if m.stage[function] > 0 {
		m.stage[function] = (m.stage[function] + 1) % 6
	}
}
