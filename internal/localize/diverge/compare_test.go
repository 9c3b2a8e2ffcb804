package diverge

import (
	"slices"
	"strings"
	"testing"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/localizetest"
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
	report := compare(t, c.Set)
	if !report.Found {
		t.Fatalf("%s: nothing found", c.Name)
	}
	if first := report.Suspects[0]; !c.Variable.Contains(first.Address) || max(report.Frame-c.Frame, c.Frame-report.Frame) > 1 {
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

func TestAPassingRunInTheFailingRoleShowsNothing(t *testing.T) {
	for _, c := range cases() {
		c.Set.Runs = c.Set.Runs[1:]
		c.Set.Runs[0].Role, c.Set.Runs[1].Role = capture.Failing, capture.Neighbour
		// The last run repeats the first, and would make this too easy.
		c.Set.Runs = c.Set.Runs[:len(c.Set.Runs)-1]
		if report := compare(t, c.Set); report.Found {
			t.Errorf("%s: %s in frame %d", c.Name, report.Suspects[0].Name, report.Frame)
		}
	}
}

func TestWithoutSymbols(t *testing.T) {
	for _, c := range cases() {
		// Byte by byte, 257 cut to 1 looks like 255 and a carry that is yet to come.
		if c.Name != "window/narrow-type" {
			c.Set.Symbols = nil
			checkFirst(t, c)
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
		if report := checkFirst(t, c); !strings.Contains(strings.Join(report.Notes, " "), "No further passing runs") {
			t.Errorf("%s: the notes are %q", c.Name, report.Notes)
		}
	}
}

func TestEvidence(t *testing.T) {
	for name, want := range map[string]Evidence{
		"window/wrong-operand": NewValue, "window/deleted-statement": NotWritten, "lamps/turn/or-assign": NotWritten,
	} {
		if got := compare(t, named(name).Set).Suspects[0].Evidence; got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}

func TestTheTimerThatBringsTheFaultOutIsNext(t *testing.T) {
	second := compare(t, named("window/wrong-operand").Set).Suspects[1]
	if second.Name != "coast_timer" || second.Evidence != Condition || second.Failing != 2 || second.Passing != 0 {
		t.Errorf("got %s: %+v", second.Name, second)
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

func TestAnEarlyGlitchOfOneFrameIsRankedLast(t *testing.T) {
	c := named("window/wrong-operand")
	glitch, _ := c.Set.Symbols.Named("pinched")
	offset, _ := c.Set.Offset(glitch.Address)
	c.Set.Runs[0].Dump[80*c.Set.FrameSize()+offset] = 9
	if suspects := checkFirst(t, c).Suspects; suspects[len(suspects)-1].Name != "pinched" {
		t.Errorf("the last is %s", suspects[len(suspects)-1].Name)
	}
}

func TestUnstableMemoryIsLeftOutAndCounted(t *testing.T) {
	c := named("window/wrong-operand")
	c.Set.Runs[0].Unstable = []symbols.Range{{Address: c.Variable.Address + 1, Size: 1}}
	report := compare(t, c.Set)
	if slices.ContainsFunc(report.Suspects, func(s Suspect) bool { return s.Name == c.Variable.Name }) ||
		len(report.Notes) != 1 || !strings.HasSuffix(report.Notes[0], "left out: 1.") {
		t.Errorf("%s first, notes %q", report.Suspects[0].Name, report.Notes)
	}
}
