package diverge

import (
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/localizetest"
	"edrbench/internal/localize/localizetest/breaker"
	"edrbench/internal/localize/memory"
	"edrbench/internal/localize/symbols"
)

// cases have the failing run first, the neighbour second, and then the further passing runs.
func cases() []localizetest.Case { return slices.Concat(localizetest.Lamps(0), localizetest.Window(0)) }

func named(name string) localizetest.Case {
	all := cases()
	return all[slices.IndexFunc(all, func(c localizetest.Case) bool { return c.Name == name })]
}

func compare(t *testing.T, set *capture.Set) Report {
	t.Helper()
	if err := set.Validate(); err != nil {
		t.Fatal(err)
	}
	report, err := Compare(t.Context(), set, memory.NewLayout(set))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func checkFirst(t *testing.T, c localizetest.Case) Report {
	t.Helper()
	return checkFirstWithin(t, c, 1)
}

func checkFirstWithin(t *testing.T, c localizetest.Case, frames int) Report {
	t.Helper()
	report := compare(t, c.Set)
	if len(report.Candidates) == 0 {
		t.Fatalf("%s: nothing found", c.Name)
	}
	if first := report.Candidates[0]; !c.Variable.Contains(first.Address) || max(report.Frame-c.Frame, c.Frame-report.Frame) > frames {
		t.Errorf("%s: %s in frame %d, want %s in frame %d", c.Name, first.Name, report.Frame, c.Variable.Name, c.Frame)
	}
	return report
}

func TestTheFaultyVariableComesFirst(t *testing.T) {
	for _, c := range cases() {
		if report := checkFirst(t, c); len(report.Notes) > 0 {
			t.Errorf("%s: %v", c.Name, report.Notes)
		}
	}
}

func hasNote(report Report, words string) bool {
	return strings.Contains(strings.Join(report.Notes, " "), words)
}

// placeOf counts from 1, and is 0 if the true variable is not listed.
func placeOf(c localizetest.Case, report Report) int {
	return 1 + slices.IndexFunc(report.Candidates, func(found Candidate) bool { return c.Overlaps(found.Range) })
}

func TestAPassingRunInTheFailingRoleIsSaidToShowNothingClear(t *testing.T) {
	for _, c := range cases() {
		c.Set.Runs = c.Set.Runs[1:]
		c.Set.Runs[0].Role, c.Set.Runs[1].Role = capture.Failing, capture.Neighbour
		// The last run repeats the first, and would make this too easy.
		c.Set.Runs = c.Set.Runs[:len(c.Set.Runs)-1]
		if report := compare(t, c.Set); !hasNote(report, "No variable clearly leaves") {
			t.Errorf("%s: the notes are %q", c.Name, report.Notes)
		}
	}
}

func TestAnEmptyResultNamesEveryCause(t *testing.T) {
	set := named("window/wrong-operand").Set
	set.Runs[0].Dump = set.Runs[1].Dump
	report := compare(t, set)
	if len(report.Candidates) > 0 || !hasNote(report, "same defect and only just pass") || !hasNote(report, "less than a period") {
		t.Errorf("got %+v", report)
	}
}

func TestWithoutSymbols(t *testing.T) {
	for _, c := range cases() {
		// Byte by byte, 257 cut to 1 looks like 255 and a carry that is yet to come.
		if c.Name == "window/narrow-type" {
			continue
		}
		c.Set.Symbols = nil
		if place := placeOf(c, compare(t, c.Set)); place < 1 || place > 3 {
			t.Errorf("%s is in place %d", c.Name, place)
		}
	}
}

func TestWithTheNeighbourAloneClocksAndBuffersAreStillDiscounted(t *testing.T) {
	for _, c := range cases() {
		c.Set.Runs = c.Set.Runs[:2]
		// Only further runs can show that a checksum or a derived value follows the inputs' times.
		for _, name := range []string{"stamp_sum", "speed", "position", "reverse_goal", "heat"} {
			if symbol, found := c.Set.Symbols.Named(name); found && symbol.Name != c.Variable.Name {
				c.Set.Runs[1].Unstable = append(c.Set.Runs[1].Unstable, symbol.Range)
			}
		}
		if report := checkFirstWithin(t, c, soon); !hasNote(report, "No further passing runs") {
			t.Errorf("%s: the notes are %q", c.Name, report.Notes)
		}
	}
}

func TestEvidence(t *testing.T) {
	for name, want := range map[string]Evidence{
		"window/wrong-operand": NewValue, "window/deleted-statement": NotWritten, "lamps/turn/or-assign": NotWritten,
	} {
		if got := compare(t, named(name).Set).Candidates[0].Members[0].Evidence; got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}

func TestTheTimerThatBringsTheFaultOutIsListed(t *testing.T) {
	leading := compare(t, named("window/wrong-operand").Set).Candidates[:8]
	i := slices.IndexFunc(leading, func(c Candidate) bool { return c.Name == "coast_timer" })
	if i < 0 || leading[i].Members[0].Evidence != Condition || leading[i].Members[0].Failing != 2 || leading[i].Members[0].Passing != 0 {
		t.Errorf("place %d, %+v", i+1, leading[max(i, 0)].Members)
	}
}

func TestRunsAreAlignedOnTimeZero(t *testing.T) {
	c := named("window/wrong-timeout")
	for i, cut := range []int{7, 3, 0, 20} {
		run := &c.Set.Runs[i]
		run.Dump, run.Zero = run.Dump[cut*c.Set.FrameSize():len(run.Dump)-i*c.Set.FrameSize()], run.Zero-cut
		for j := range run.Inputs {
			run.Inputs[j].Frame -= cut
		}
	}
	c.Frame -= 7
	if report := checkFirst(t, c); report.Frame != c.Frame {
		t.Errorf("frame %d, want %d", report.Frame, c.Frame)
	}
}

// overwrite changes the bytes of a variable in each frame of a run.
func overwrite(set *capture.Set, run int, name string, change func(frame int, value []byte)) {
	symbol, _ := set.Symbols.Named(name)
	offset, _ := set.Offset(symbol.Address)
	for frame := range set.Frames(&set.Runs[run]) {
		change(frame, set.Runs[run].Dump[frame*set.FrameSize()+offset:][:symbol.Size])
	}
}

func TestAnEarlyGlitchOfOneFrameDoesNotSetTheTime(t *testing.T) {
	c := named("window/wrong-operand")
	overwrite(c.Set, 0, "pinched", func(frame int, value []byte) { value[0] += byte(9 * bit(frame == 80)) })
	checkFirst(t, c)
}

func TestAChecksumThatStopsElsewhereDoesNotSetTheTime(t *testing.T) {
	c := named("window/wrong-operand")
	for run := range c.Set.Runs {
		stop := 70 - int(bit(run == 0))
		overwrite(c.Set, run, "stamp_sum", func(frame int, value []byte) {
			binary.LittleEndian.PutUint16(value, uint16(crc32.ChecksumIEEE([]byte{byte(min(frame, stop))})))
		})
	}
	checkFirst(t, c)
}

func TestANoisyVariableCanBeTheCause(t *testing.T) {
	c, random := named("window/wrong-operand"), rand.New(rand.NewPCG(1, 1))
	for run := range c.Set.Runs {
		c.Set.Runs[run].Unstable = []symbols.Range{c.Variable.Range}
		overwrite(c.Set, run, c.Variable.Name, func(_ int, value []byte) {
			binary.LittleEndian.PutUint16(value, binary.LittleEndian.Uint16(value)+uint16(random.IntN(20)))
		})
	}
	checkFirst(t, c)
}

func TestAVariableThatStartsElsewhereInEachRunCanBeTheCause(t *testing.T) {
	c := named("window/wrong-operand")
	for run := range c.Set.Runs {
		overwrite(c.Set, run, c.Variable.Name, func(_ int, value []byte) {
			binary.LittleEndian.PutUint16(value, binary.LittleEndian.Uint16(value)+uint16(3000*((run+2)%5)))
		})
	}
	checkFirst(t, c)
}

func TestAnAccidentOfOneFailingRunIsOutvoted(t *testing.T) {
	c := named("window/wrong-operand")
	again := c.Set.Runs[0]
	again.Dump = slices.Clone(again.Dump)
	overwrite(c.Set, 0, "heat", func(frame int, value []byte) { value[3] += byte(9 * bit(frame >= 90)) })
	if first := compare(t, c.Set).Candidates[0]; first.Name != "heat" {
		t.Fatalf("the accident does not mislead one run: %s is first", first.Name)
	}
	c.Set.Runs = append(c.Set.Runs, again, again)
	checkFirst(t, c)
}

func TestABufferIsOneCandidate(t *testing.T) {
	c := named("window/wrong-operand")
	overwrite(c.Set, 0, "report", func(frame int, value []byte) {
		for i := range value {
			value[i] += byte(100 * bit(frame > c.Frame))
		}
	})
	buffers := slices.DeleteFunc(checkFirst(t, c).Candidates, func(found Candidate) bool { return !strings.HasPrefix(found.Name, "report") })
	want, _ := c.Set.Symbols.Named("report")
	if len(buffers) != 1 || buffers[0].Range != want.Range || len(buffers[0].Members) != 6 {
		t.Errorf("got %+v", buffers)
	}
}

// The faults are of the kinds that need more than a first difference.
func TestFaultsOfNoisyFirmware(t *testing.T) {
	for _, test := range []struct{ variable, operator string }{
		{"shunt.fine", "deleted"}, {"os.awakeFor", "only if zero"}, {"eeprom.cursor", "deleted"}, {"check.overdue", "tripled"},
	} {
		t.Run(test.variable, func(t *testing.T) {
			fault, found := breaker.Find(1, test.variable, test.operator)
			if !found {
				t.Fatal("no such mutant fails")
			}
			for _, bench := range []breaker.Bench{{}, {Free: true, Wide: true}} {
				c := fault.Capture(bench)
				if place := placeOf(c, compare(t, c.Set)); place < 1 || place > 5 {
					t.Errorf("%+v: place %d", bench, place)
				}
			}
		})
	}
}
