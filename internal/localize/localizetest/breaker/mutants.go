package breaker

import (
	"bytes"
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime"
	"time"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/localizetest"
	"edrbench/internal/localize/symbols"
	"edrbench/internal/trial"
)

// The surge lies from earliest to latest, and lasts at least shortest, in milliseconds.
const earliest, latest, shortest, youngest = -1800, -50, 30, 2600

// Fault is a mutant that handles a short circuit alone, and fails after some surges but not after others.
type Fault struct {
	mutant
	// failing and passing are at most 3 ms apart, and far passes too.
	failing      drive
	passing, far trial.Point
}

// Faults applies every operator to every statement, and keeps the mutants that really fail. The seed draws the tests.
// Mutants of one statement that fail alike, such as `x |= 0` and a deleted `x = 0`, count once.
func Faults(seed uint64) iter.Seq[Fault] {
	return func(yield func(Fault) bool) {
		for i, s := range statements() {
			seen := map[string]bool{}
			for _, o := range operators() {
				if o.form != s.form {
					continue
				}
				f, fails := mutant{s, o}.findBorder(seed, i)
				if !fails {
					continue
				}
				dump := string(f.record(f.failing, capture.Failing, -earliest/period).Dump)
				if !seen[dump] && !yield(f) {
					return
				}
				seen[dump] = true
			}
		}
	}
}

// Find is the first fault of Faults that an operator makes of a statement which writes the variable.
func Find(seed uint64, variable, operator string) (Fault, bool) {
	for i, s := range statements() {
		for _, o := range operators() {
			if s.variable != variable || o.name != operator || o.form != s.form {
				continue
			}
			if f, fails := (mutant{s, o}).findBorder(seed, i); fails {
				return f, true
			}
		}
	}
	return Fault{}, false
}

// statements lists those that run in a few tests, which together start every job.
func statements() []statement {
	var listed []statement
	for _, end := range []int{-1100, -650, -330} {
		u := &unit{machine: machine{listing: true, listed: listed}}
		u.play(drive{Point: trial.Point{Start: earliest, End: end}, age: youngest}, 0)
		listed = u.listed
	}
	return listed
}

func inSpace(p trial.Point) bool {
	return p.Start >= earliest && p.End <= latest && p.End-p.Start >= shortest
}

func (m mutant) findBorder(seed uint64, statement int) (Fault, bool) {
	const tests = 60
	random := rand.New(rand.NewPCG(seed, uint64(statement)))
	d := drive{age: youngest + random.IntN(500), seed: random.Uint64()}
	passes := func(p trial.Point) bool { return m.passes(drive{p, d.age, d.seed}) }
	for age := range 3 {
		if !m.passes(drive{age: d.age + 337*age, seed: d.seed + uint64(age)}) {
			return Fault{}, false
		}
	}
	byVerdict := map[bool][]trial.Point{}
	for i := 0; i < tests && len(byVerdict) < 2; i++ {
		end := latest - random.IntN(1200)
		p := trial.Point{Start: end - shortest - random.IntN(end-shortest-earliest), End: end}
		verdict := passes(p)
		byVerdict[verdict] = append(byVerdict[verdict], p)
	}
	if len(byVerdict) < 2 {
		return Fault{}, false
	}
	bad, good := byVerdict[false][0], byVerdict[true][0]
	for max(bad.Start-good.Start, good.Start-bad.Start, bad.End-good.End, good.End-bad.End) > 3 {
		if middle := (trial.Point{Start: (bad.Start + good.Start) >> 1, End: (bad.End + good.End) >> 1}); passes(middle) {
			good = middle
		} else {
			bad = middle
		}
	}
	d.Point = bad
	return Fault{m, d, good, byVerdict[true][0]}, mutant{}.passes(d)
}

// Bench says how the runs of a capture are made. They always differ in the sensors' noise.
type Bench struct {
	// Free gives each run another time since power-on, and so another phase of every task.
	Free bool
	// Wide adds to the failing run and five near passing ones a second failing run, a far passing run, and two runs of the
	// short circuit alone.
	Wide bool
}

// Capture records the fault's runs. A run whose verdict is wrong is tried again, and is left out in the end.
func (f Fault) Capture(bench Bench) localizetest.Case {
	const attempts = 20
	random, zero := rand.New(rand.NewPCG(f.failing.seed, 1)), (before-f.failing.Start)/period
	u := f.boot()
	u.play(f.failing, 0)
	set := &capture.Set{
		Period: period * time.Millisecond, ByteOrder: symbols.BigEndian, Symbols: u.symbols(),
		Regions: []symbols.Range{{Address: ramAddress, Size: u.size}}, Runs: []capture.Run{f.record(f.failing, capture.Failing, zero)},
	}
	add := func(role capture.Role, p trial.Point, zero int) {
		for i := 0; i < attempts && (inSpace(p) || role == capture.Single); i++ {
			d := drive{p, f.failing.age + random.IntN(2000)*bit(bench.Free), random.Uint64()}
			if role == capture.Neighbour && i == attempts-1 {
				d.age, d.seed = f.failing.age, f.failing.seed
			}
			if f.passes(d) == (role != capture.Failing) {
				set.Runs = append(set.Runs, f.record(d, role, zero))
				return
			}
		}
	}
	add(capture.Neighbour, f.passing, zero)
	way := func(from, to int) int { return bit(to > from) - bit(to < from) }
	for _, away := range []int{0, 5, 8, 18} {
		add(capture.Passing, trial.Point{
			Start: f.passing.Start + away*way(f.failing.Start, f.passing.Start), End: f.passing.End + away*way(f.failing.End, f.passing.End),
		}, zero)
	}
	if bench.Wide {
		add(capture.Failing, f.failing.Point, zero)
		add(capture.Passing, f.far, (before-f.far.Start)/period)
		add(capture.Single, trial.Point{}, before/period)
		add(capture.Single, trial.Point{}, before/period)
	}
	return f.withTruth(set, u.struck)
}

// withTruth takes the first frame in which the struck variable differs from the sound firmware's. If it is always right
// again by the end of the period, that is the first frame in which anything differs.
func (f Fault) withTruth(set *capture.Set, struck *cell) localizetest.Case {
	code, _ := runtime.CallersFrames([]uintptr{f.pc}).Next()
	c := localizetest.Case{Name: fmt.Sprintf("%v, line %d, %s", struck, code.Line, f.operator.name), Set: set}
	c.Variable, _ = set.Symbols.Named(struck.String())
	failing, size := &set.Runs[0], set.FrameSize()
	sound := mutant{}.record(f.failing, capture.Failing, failing.Zero).Dump
	for _, part := range [][2]int{{struck.offset, struck.size}, {0, size}} {
		for c.Frame = range set.Frames(failing) {
			if from := c.Frame*size + part[0]; !bytes.Equal(sound[from:][:part[1]], failing.Dump[from:][:part[1]]) {
				return c
			}
		}
	}
	return c
}
