// Package localizetest makes captures of small firmwares with known faults, for tests of fault localisation.
// The firmwares have nothing to do with an EDR, and differ in byte order, period and style.
package localizetest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/symbols"
	"edrbench/internal/trial"
)

// event is an input at a millisecond of the run.
type event struct {
	name      string
	at, value int
}

// test is the inputs of a run. Its time zero is zero milliseconds after its start.
type test struct {
	events       []event
	zero, length int
	tuple        *trial.Point
}

type variable struct {
	name, dataType string
	count          int
}

// fault is a mutated statement. It strikes in test(0), and not when an input is moved by one or more steps.
type fault struct {
	name, variable string
	test           func(steps int) test
}

type firmware struct {
	name      string
	base      symbols.Address
	order     symbols.ByteOrder
	period    int
	variables []variable
	// task runs each millisecond, with the input that came in it, if any.
	task func(m *machine, now int, input event)
	// functions gives a single-function test for a start time.
	functions map[string]func(at int) test
	faults    []fault
}

// machine is a firmware's RAM.
type machine struct {
	*firmware
	ram    []byte
	places map[string]place
	fault  string
	noise  *rand.Rand
	// stage is state that lies outside the captured memory.
	stage map[string]int
}

type place struct{ offset, size int }

func sizeOf(dataType string) int {
	return map[string]int{"UBYTE": 1, "UWORD": 2, "SWORD": 2, "ULONG": 4, "FLOAT32_IEEE": 4}[dataType]
}

func (f *firmware) boot(fault string, seed uint64) *machine {
	m := &machine{firmware: f, places: map[string]place{}, stage: map[string]int{}, fault: fault, noise: rand.New(rand.NewPCG(seed, 0))}
	for _, v := range f.variables {
		m.places[v.name] = place{len(m.ram), sizeOf(v.dataType)}
		m.ram = append(m.ram, make([]byte, sizeOf(v.dataType)*max(1, v.count))...)
	}
	return m
}

func (m *machine) shiftOf(p place, i int) int {
	if m.order == symbols.BigEndian {
		return 8 * (p.size - 1 - i)
	}
	return 8 * i
}

func (m *machine) setAt(name string, index, value int) {
	p := m.places[name]
	for i := range p.size {
		m.ram[p.offset+index*p.size+i] = byte(value >> m.shiftOf(p, i))
	}
}

func (m *machine) at(name string, index int) (value int) {
	p := m.places[name]
	for i := range p.size {
		value |= int(m.ram[p.offset+index*p.size+i]) << m.shiftOf(p, i)
	}
	return value
}

func (m *machine) get(name string) int        { return m.at(name, 0) }
func (m *machine) set(name string, value int) { m.setAt(name, 0, value) }
func (m *machine) add(name string, n int)     { m.set(name, m.get(name)+n) }
func (m *machine) float(name string) float32  { return math.Float32frombits(uint32(m.get(name))) }

func (m *machine) setFloat(name string, value float32) { m.set(name, int(math.Float32bits(value))) }

// mutated picks the faulty form of an expression if that fault is built in.
func (m *machine) mutated(fault string, healthy, faulty int) int {
	if m.fault == fault {
		return faulty
	}
	return healthy
}

func (f *firmware) play(fault string, role capture.Role, t test, seed uint64) capture.Run {
	m := f.boot(fault, seed)
	run := capture.Run{Role: role, Zero: t.zero / f.period, Tuple: t.tuple}
	for now := range t.length {
		var input event
		if i := slices.IndexFunc(t.events, func(e event) bool { return e.at == now }); i >= 0 {
			input = t.events[i]
			run.Inputs = append(run.Inputs, capture.Input{Name: input.name, Frame: now / f.period})
		}
		f.task(m, now, input)
		if (now+1)%f.period == 0 {
			run.Dump = append(run.Dump, m.ram...)
		}
	}
	return run
}

func (f *firmware) symbols() *symbols.Table {
	var text strings.Builder
	places := f.boot("", 0).places
	for _, v := range f.variables {
		fmt.Fprintf(&text, "/begin MEASUREMENT %s \"\" %s NO_COMPU_METHOD 0 0 0 1 ECU_ADDRESS %v MATRIX_DIM %d /end MEASUREMENT\n",
			v.name, v.dataType, f.base+symbols.Address(places[v.name].offset), cmp.Or(v.count, 1))
	}
	table, err := symbols.Parse([]byte(text.String()))
	if err != nil {
		panic(err)
	}
	return table
}

// cases plays each fault's failing test, passing tests at the given steps from it, and repeats of each single function.
func (f *firmware) cases(repeats int, steps ...int) []Case {
	var cases []Case
	table := f.symbols()
	for _, fault := range f.faults {
		set := &capture.Set{
			Period: time.Duration(f.period) * time.Millisecond, ByteOrder: f.order, Symbols: table,
			Regions: []symbols.Range{{Address: f.base, Size: len(f.boot("", 0).ram)}},
		}
		add := func(role capture.Role, function string, t test) {
			seed := uint64(len(set.Runs))
			run := f.play(fault.name, role, t, seed)
			if role != capture.Failing && !slices.Equal(run.Dump, f.play("", role, t, seed).Dump) {
				panic(fault.name + " strikes in a run that should pass")
			}
			run.Function = function
			set.Runs = append(set.Runs, run)
		}
		add(capture.Failing, "", fault.test(0))
		add(capture.Neighbour, "", fault.test(steps[0]))
		for _, step := range steps[1:] {
			add(capture.Passing, "", fault.test(step))
		}
		for _, function := range slices.Sorted(maps.Keys(f.functions)) {
			for i := range repeats {
				add(capture.Single, function, f.functions[function](100+37*i))
			}
		}
		c := Case{Name: f.name + "/" + fault.name, Set: set}
		c.Variable, _ = table.Named(fault.variable)
		c.Frame = firstDifference(set, c.Variable.Range, f.play("", capture.Failing, fault.test(0), 0).Dump)
		cases = append(cases, c)
	}
	return cases
}

func firstDifference(set *capture.Set, variable symbols.Range, healthy []byte) int {
	offset, _ := set.Offset(variable.Address)
	for frame := range set.Frames(&set.Runs[0]) {
		from := frame*set.FrameSize() + offset
		if !slices.Equal(healthy[from:][:variable.Size], set.Runs[0].Dump[from:][:variable.Size]) {
			return frame
		}
	}
	panic("the fault never strikes")
}
