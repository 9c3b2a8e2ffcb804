package pattern

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/memory"
	"edrbench/internal/localize/symbols"
)

func patternOf(function string, sequences ...[]int) Pattern {
	p := Pattern{Function: function}
	for i, offsets := range sequences {
		p.Sequences = append(p.Sequences, Sequence{Offsets: slices.Sorted(slices.Values(offsets)), Delay: min(i, 1)})
	}
	return p
}

// table2 is the paper's patterns for its three ECUs, each in the order of the functions' names.
func table2() [3][]Pattern {
	type s = []int
	return [3][]Pattern{{
		patternOf("Front Turn Signal", s{8650, 10677, 10681}, s{8603}, s{8611, 8612, 8613}, s{8619}, s{8624, 8625, 8626}),
		patternOf("Head Lamp", s{8650, 10677, 10681}, s{8603}, s{8605, 8608, 8609}, s{8615, 8610, 8617, 8618}, s{8620, 8622, 8623}),
		patternOf("Sensor", s{8628, 8633, 8935, 10604}, s{8637}, s{8604}),
		patternOf("Steering", s{8651, 10677, 10681}, s{8639}, s{8640}, s{8641}),
	}, {
		patternOf("AEBS", s{8696}, s{8700, 8704}, s{8668, 8669, 8704}, s{8661}, s{8628}, s{8701, 8703, 8704},
			s{8671, 8672, 8678, 8683, 8688, 8704}, s{8664}, s{8624, 8627}),
		patternOf("Gear", s{8700, 8704}, s{8668, 8669, 8704}, s{8661}, s{8628}),
		patternOf("Pedal", s{8701, 8703, 8704}, s{8671, 8672, 8673, 8683, 8688}, s{8664}, s{8624, 8627}),
	}, {
		patternOf("Brake Lamp", s{8646, 8648}, s{8613, 8614}, s{8610, 8611, 8619, 8620}, s{8622, 8623}, s{8627, 8628}),
		patternOf("Rear Alert", s{8656}, s{8618}, s{8646}, s{8602, 8613}),
		patternOf("Rear Turn Signal", s{8646}, s{8606}, s{8607, 8608, 8609}, s{8621}, s{8624, 8625, 8626}),
	}}
}

// sightings shows a function's sequences, numbered from 1, in the frames from the first on. A 0 is a frame without one.
func sightings(function, first int, numbers ...int) []Sighting {
	var seen []Sighting
	for i, number := range numbers {
		if number > 0 {
			seen = append(seen, Sighting{first + i, Step{function, number - 1}})
		}
	}
	return seen
}

type workedCase struct {
	name  string
	node  int
	seen  []Sighting
	fault Fault
	ranks [3][]int
}

func workedCases() []workedCase {
	return []workedCase{{
		name: "5.3.1, a disconnected sequence", node: 0,
		seen:  slices.Concat(sightings(0, 166, 1, 0, 2, 3, 4, 5), sightings(0, 216, 1, 0, 2, 3)),
		fault: Fault{Disconnected, Sighting{220, Step{0, 3}}},
		ranks: [3][]int{{8619}, {8611, 8612, 8613}, {8650, 10677, 10681, 8603, 8624, 8625, 8626}},
	}, {
		name: "5.3.2, an unexpected sequence", node: 2,
		seen:  slices.Concat(sightings(0, 198, 1, 2, 3, 4, 5), sightings(2, 203, 4, 5, 4, 5, 4, 5)),
		fault: Fault{Unexpected, Sighting{203, Step{2, 3}}},
		ranks: [3][]int{{8621}, {8607, 8608, 8609}, {8646, 8648, 8613, 8614, 8610, 8611, 8619, 8620, 8622, 8623, 8627, 8628, 8624, 8625, 8626}},
	}}
}

func (c workedCase) check(t *testing.T, patterns []Pattern, seen []Sighting) {
	t.Helper()
	if fault, _ := FindFault(patterns, seen); fault != c.fault {
		t.Errorf("fault %+v, want %+v", fault, c.fault)
	}
	if diff := cmp.Diff(c.ranks, Ranks(patterns, seen)); diff != "" {
		t.Error(diff)
	}
}

func TestWorkedCasesFromThePublishedPatterns(t *testing.T) {
	for _, c := range workedCases() {
		t.Run(c.name, func(t *testing.T) { c.check(t, table2()[c.node], c.seen) })
	}
}

// dump plays sightings into memory whose offsets are the paper's addresses, among counters, a ring buffer, a
// stack and, in one frame of a hundred, a stray update right among the featured addresses.
func dump(patterns []Pattern, seen []Sighting, frames int, random *rand.Rand) []byte {
	ram := make([]byte, paperFrame)
	var all []byte
	for frame := range frames {
		ram[8600]++
		ram[8630+frame%2]++
		ram[10684+frame%16]++
		for range 20 {
			ram[9000+random.IntN(60)]++
		}
		if random.IntN(100) == 0 {
			ram[8642+random.IntN(4)]++
		}
		for _, s := range seen {
			for _, offset := range patterns[s.Function].Sequences[s.Sequence].Offsets {
				if s.Frame == frame {
					ram[offset]++
				}
			}
		}
		all = append(all, ram...)
	}
	return all
}

const paperFrame = 10_700

// learnt runs each function ten times, twice a run, at times that vary.
func learnt(t testing.TB, patterns []Pattern, random *rand.Rand) *Model {
	set := &capture.Set{Period: 10 * time.Millisecond, Regions: []symbols.Range{{Size: paperFrame}}}
	for function, p := range patterns {
		for range 10 {
			run := capture.Run{Role: capture.Single, Function: p.Function}
			var seen []Sighting
			for _, from := range []int{35 + random.IntN(10), 60 + random.IntN(10)} {
				run.Inputs = append(run.Inputs, capture.Input{Frame: from})
				from += random.IntN(2)
				for i := range p.Sequences {
					seen = append(seen, Sighting{from + i, Step{function, i}})
				}
			}
			run.Dump = dump(patterns, seen, 85, random)
			set.Runs = append(set.Runs, run)
		}
	}
	model, err := Learn(t.Context(), set, memory.NewLayout(set), func(float64) {})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestPublishedPatternsAndCasesFromDumps(t *testing.T) {
	for node, patterns := range table2() {
		random := rand.New(rand.NewPCG(uint64(node), 7))
		model := learnt(t, patterns, random)
		if diff := cmp.Diff(patterns, model.Patterns); diff != "" {
			t.Fatalf("node %d: %s", node+1, diff)
		}
		a := model.Accuracy
		if t.Logf("node %d: %+v", node+1, *a); min(a.Application, a.Function, a.Frame) < 0.98 || a.Runs != 2*len(patterns) {
			t.Error("under 98 %, or not a fifth of the runs held out")
		}
		for _, c := range workedCases() {
			if c.node != node {
				continue
			}
			seen, err := model.Recognise(t.Context(), &capture.Run{Dump: dump(patterns, c.seen, 250, random)})
			if err != nil {
				t.Fatal(err)
			}
			t.Run(c.name, func(t *testing.T) { c.check(t, model.Patterns, seen) })
		}
	}
}

// BenchmarkLearn makes the dumps, mines the patterns and trains the nine classifiers of the paper's three ECUs.
func BenchmarkLearn(b *testing.B) {
	for b.Loop() {
		for node, patterns := range table2() {
			learnt(b, patterns, rand.New(rand.NewPCG(uint64(node), 7)))
		}
	}
}
