package app_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/uds"
	"edrbench/internal/diag/xcp"
	"edrbench/internal/localize/symbols"
	"edrbench/internal/sim"
)

// platform fills the simulated ECU's RAM up to 32 KiB with what else an ECU holds: modules whose
// variables count, drift, follow the recorder or stand still, and buffers that are busy or idle.
// It is drawn from a seed.
type platform struct {
	memory, initial []byte
	a2l             bytes.Buffer
	used            int
	jobs            []func()
	random          *rand.Rand
	ticks           int
	// awake is whether the recorder is in an event, and failed counts the periods since the defect struck.
	awake  bool
	failed int
	// brief has the variables that differ for one period of the failing run, and never change otherwise.
	brief        map[string]symbols.Range
	active, sign int
}

// The platform lies below the recorder, so that a capture which runs out of time loses the recorder first.
const platformAddress, wholeRAM = 0x1FFF0000, 32 << 10

// newPlatform has the brief variables follow the defect flash-owner.
func newPlatform(t testing.TB, seed uint64) *platform {
	recorder, err := symbols.Parse(sim.A2L())
	if err != nil {
		t.Fatal(err)
	}
	active, _ := recorder.Named("active.used")
	owner, _ := recorder.Named("flash.owner")
	p := &platform{
		memory: make([]byte, wholeRAM-symbols.TotalSize(recorder.RAM())), random: rand.New(rand.NewPCG(seed, 0)),
		brief: map[string]symbols.Range{}, active: int(active.Address - sim.RAMAddress), sign: int(owner.Address - sim.RAMAddress),
	}
	parts := []func(){
		func() { p.ring("adc.samples", 1536, 20, true) }, func() { p.ring("com.fifo", 768, 16, false) },
		func() { p.ring("trace.log", 1024, 4, false) }, func() { p.ring("stack.used", 384, 128, true) },
		func() { p.array("stack.free", 2048) }, func() { p.array("uds.buffer", 4096) }, func() { p.array("dtc.table", 1536) },
		func() {
			at := p.used + p.random.IntN(6000)
			p.array("nvm.mirror", 6144)
			p.follow("in an idle buffer", at, 0)
		},
	}
	const modules = 80
	for i := range modules {
		parts = append(parts, func() { p.module(fmt.Sprint("module", i), i) })
	}
	p.random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	for _, part := range parts {
		part()
	}
	p.array("heap", len(p.memory)-p.used)
	p.initial = bytes.Clone(p.memory)
	return p
}

func (p *platform) declare(name, dataType string, size int, options string) []byte {
	fmt.Fprintf(&p.a2l, "/begin MEASUREMENT %s \"\" %s NONE 0 0 0 1 ECU_ADDRESS %d %s /end MEASUREMENT\n", name, dataType, platformAddress+p.used, options)
	memory := p.memory[p.used:][:size]
	for i := range memory {
		memory[i] = byte(p.random.IntN(4) * p.random.IntN(64))
	}
	p.used += size
	return memory
}

func (p *platform) array(name string, size int) []byte {
	return p.declare(name, "UBYTE", size, fmt.Sprint("MATRIX_DIM ", size))
}

func (p *platform) ring(name string, size, perPeriod int, noisy bool) {
	memory := p.array(name, size)
	p.jobs = append(p.jobs, func() {
		for i := p.ticks * perPeriod; i < (p.ticks+1)*perPeriod; i++ {
			if memory[i%size] = byte(i/size + i); noisy {
				memory[i%size] = byte(p.random.Uint32())
			}
		}
	})
}

// follow makes a byte differ for one period, some periods after the defect has struck.
func (p *platform) follow(where string, at, after int) {
	p.brief[where] = symbols.Range{Address: symbols.Address(platformAddress + at), Size: 1}
	p.jobs = append(p.jobs, func() {
		if p.memory[at] = p.initial[at]; p.failed == after+1 {
			p.memory[at]++
		}
	})
}

// module is 64 variables. Every second module is idle, and in the others one variable in six changes.
func (p *platform) module(name string, number int) {
	const variables = 64
	for i := range variables {
		at, value := p.used, p.declare(fmt.Sprintf("%s.v%d", name, i), "UWORD", 2, "")
		set := func(to func() int) {
			p.jobs = append(p.jobs, func() { binary.NativeEndian.PutUint16(value, uint16(to())) })
		}
		when := func(condition func() bool) {
			set(func() int {
				if condition() {
					return 1
				}
				return 0
			})
		}
		switch kind := p.random.IntN(60); {
		case number < 2 && i == variables/2:
			p.follow([]string{"in a busy module", "in an idle module"}[number], at, number+1)
		case number%2 == 1:
		case kind < 3:
			set(func() int { return p.ticks })
		case kind < 5:
			set(func() int { return p.ticks / 100 })
		case kind < 7:
			set(func() int { return 500 + p.random.IntN(8) })
		case kind < 9:
			when(func() bool { return p.awake })
		case kind < 10:
			when(func() bool { return p.ticks%150 == i })
		}
	}
}

func (p *platform) RAM() (uint32, []byte) { return platformAddress, p.memory }

func (p *platform) Reset() {
	copy(p.memory, p.initial)
	p.ticks, p.failed = 0, 0
}

func (p *platform) Task(recorder []byte) {
	const twoOwners = 3
	if p.awake = recorder[p.active] != 0; p.failed > 0 || recorder[p.sign] == twoOwners {
		p.failed++
	}
	for _, job := range p.jobs {
		job()
	}
	p.ticks++
}

func (p *platform) symbols(t testing.TB) *symbols.Table {
	table, err := symbols.Parse(append(sim.A2L(), p.a2l.Bytes()...))
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// supplied is the simulated ECU with an XCP slave as another supplier may build it.
type supplied struct {
	*sim.ECU
	// lacks lists the commands that the slave ignores.
	lacks []byte
	// A command waits for the next multiple of cycle, if that is set.
	cycle time.Duration
	// If background is set, a checksum advances by backgroundBlock bytes at each multiple of it, as in XCP Basic.
	background time.Duration
	// mostPackets, if set, is what the DAQ memory has room for.
	mostPackets byte
	waiting     *can.Frame
	due         time.Duration
	// busy adds up the time that the frames take at 500 kbit/s, in each tenth of a second.
	busy map[time.Duration]time.Duration
}

const (
	xcpUpload, xcpChecksum              = 0xF5, 0xF3
	xcpProcessorInfo, xcpResolutionInfo = 0xDA, 0xD9
	xcpAllocODT                         = 0xD4
	backgroundBlock                     = 256
	loadInterval                        = 100 * time.Millisecond
)

func (s *supplied) count(at time.Duration, frame *can.Frame) {
	// On this bus a record is read in no time, which no real one could carry.
	if diagnostics := uds.DefaultSettings(); frame.ID.Value != diagnostics.ResponseID {
		s.busy[at/loadInterval] += can.FrameTime(frame, 500_000, 0)
	}
}

func (s *supplied) Receive(at time.Duration, frame *can.Frame) {
	s.count(at, frame)
	switch {
	case frame.ID != xcp.DefaultSettings().CommandCANID():
		s.ECU.Receive(at, frame)
	case bytes.IndexByte(s.lacks, frame.Data[0]) >= 0:
	case s.mostPackets > 0 && frame.Data[0] == xcpAllocODT && frame.Data[4] > s.mostPackets:
		// No slave has room for so many.
		tooMany := *frame
		tooMany.Data[4] = 0xFF
		s.ECU.Receive(at, &tooMany)
	case s.background > 0 && frame.Data[0] == xcpChecksum:
		blocks := (binary.NativeEndian.Uint32(frame.Data[4:]) + backgroundBlock - 1) / backgroundBlock
		s.waiting, s.due = new(*frame), (at/s.background+time.Duration(blocks))*s.background
	case s.cycle > 0:
		s.waiting, s.due = new(*frame), (at/s.cycle+1)*s.cycle
	default:
		s.ECU.Receive(at, frame)
	}
}

func (s *supplied) Due() time.Duration {
	if s.waiting != nil {
		return min(s.due, s.ECU.Due())
	}
	return s.ECU.Due()
}

func (s *supplied) Step(now time.Duration, frame *can.Frame) bool {
	if s.waiting != nil && now >= s.due {
		s.ECU.Receive(now, s.waiting)
		s.waiting = nil
	}
	sent := s.ECU.Due() <= now && s.ECU.Step(now, frame)
	if sent {
		s.count(now, frame)
	}
	return sent
}
