package sim

import (
	"math"
	"reflect"
	"testing"

	"edrbench/configs"
	"edrbench/internal/edr"
	"edrbench/internal/rig/wiring"
)

// testBed runs the firmware on accelerations alone, with no bus.
type testBed struct {
	*firmware
	tick    int
	written []capture
}

func newTestBed(t *testing.T, fault string) *testBed {
	t.Helper()
	text, err := configs.Shipped.ReadFile("profiles/gb39732.yaml")
	if err != nil {
		t.Fatal(err)
	}
	profile, err := edr.ParseProfile("gb39732", text)
	if err != nil {
		t.Fatal(err)
	}
	defects, err := ParseDefects([]string{fault})
	if err != nil {
		t.Fatal(err)
	}
	bed, build := &testBed{}, Build{Rules: edr.Rules{Profile: profile}, Wiring: &wiring.Wiring{}}
	bed.firmware = newFirmware(build, defects, func(c capture) { bed.written = append(bed.written, c) })
	bed.hold(0, 6000)
	return bed
}

func (b *testBed) hold(g float64, milliseconds int) {
	for range milliseconds {
		b.tick++
		b.run(b.tick, reading{mean: g, peak: math.Abs(g)})
	}
}

func (b *testBed) trivialEvent(duration, rest int) {
	b.hold(-1.3, duration)
	b.hold(0, rest)
}

func (b *testBed) crash() {
	b.hold(-5.3, 80)
	b.hold(0, 500)
}

func TestAMutationDoesNoHarmToOneFunctionAlone(t *testing.T) {
	sound := newTestBed(t, "none")
	if sound.crash(); len(sound.written) != 1 || !sound.written[0].complete {
		t.Fatalf("the sound firmware wrote %+v", sound.written)
	}
	for name := range namedMutations() {
		crashed := newTestBed(t, name)
		if crashed.crash(); !reflect.DeepEqual(crashed.written, sound.written) {
			t.Errorf("%s: a crash alone gives %+v", name, crashed.written)
		}
		for _, duration := range []int{25, 290, 1000, 3500, 5000} {
			woken := newTestBed(t, name)
			if woken.trivialEvent(duration, 6000); len(woken.written) > 0 || woken.os.trap || woken.journal.count != 1 || woken.active.used {
				t.Errorf("%s: a trivial event of %d ms alone is not just noted in the journal", name, duration)
			}
		}
	}
}

func TestEveryMutationSpoilsSomeCrashAfterATrivialEvent(t *testing.T) {
	records := func(fault string, duration, rest int) []capture {
		bed := newTestBed(t, fault)
		bed.trivialEvent(duration, rest)
		bed.crash()
		return bed.written
	}
	for name, drive := range map[string]struct{ duration, rest int }{
		"flash-owner": {500, 200}, "crash-mode": {100, 1000}, "page-count": {500, 350}, "export-cursor": {500, 1850},
		"coarse-range": {2500, 200}, "thermal-inhibit": {500, 3600}, "spare-sector": {500, 2350}, "first-snapshot": {1000, 400},
		"reserve-test": {500, 2100}, "recalibrated-gain": {3500, 900}, "journal-abort": {500, 400}, "self-test-bias": {500, 1250},
		"notice-trap": {500, 1150},
	} {
		// Without pre-crash signals, only the slot shows whose snapshot a record has.
		if name == "first-snapshot" {
			bed := newTestBed(t, name)
			bed.trivialEvent(drive.duration, drive.rest)
			if bed.hold(-5.3, 80); bed.active.preCrash == bed.active.series {
				t.Errorf("%s: the crash has its own snapshot", name)
			}
			continue
		}
		sound := records("none", drive.duration, drive.rest)
		if len(sound) != 1 || !sound[0].complete || reflect.DeepEqual(records(name, drive.duration, drive.rest), sound) {
			t.Errorf("%s does no harm with %+v", name, drive)
		}
	}
}

func TestTheStoreOverwritesItsOldestUnlockedRecord(t *testing.T) {
	s := store{slots: 3}
	add := func(name string, locked bool) (names string) {
		s.add(slot{data: []byte(name), locked: locked})
		for _, record := range s.records {
			names += string(record.data)
		}
		return names
	}
	for _, step := range []struct {
		name   string
		locked bool
		want   string
	}{{"a", true, "a"}, {"b", false, "ba"}, {"c", false, "cba"}, {"d", true, "dca"}, {"e", true, "eda"}, {"f", true, "eda"}} {
		if got := add(step.name, step.locked); got != step.want {
			t.Errorf("after %s the store holds %s, want %s", step.name, got, step.want)
		}
	}
}

func TestALongSilenceAfterACrashStoresNothing(t *testing.T) {
	for silence := range historySize / 8 {
		bed := newTestBed(t, "none")
		bed.crash()
		bed.tick += 200_000 + 8*silence
		bed.restart(bed.tick)
		if bed.hold(0, 2000); len(bed.written) != 1 {
			t.Fatalf("one crash and a silence until %d ms gave %d records", bed.tick, len(bed.written))
		}
	}
}

func TestNoiseAndARandomPhaseChangeTheRAMButLoseNoRecord(t *testing.T) {
	bed := newTestBed(t, "none")
	bed.noise, bed.randomPhase = 0.02, true
	phases, traces := map[int]bool{}, map[[256]int16]bool{}
	const resets = 8
	for range resets {
		bed.restart(bed.tick)
		bed.hold(0, 6000)
		phases[bed.sinceTask(bed.tick)], traces[bed.trace.samples] = true, true
		bed.crash()
	}
	if len(phases) < 3 || len(traces) != resets || len(bed.written) != resets {
		t.Errorf("%d resets gave %d phases, %d traces and %d records", resets, len(phases), len(traces), len(bed.written))
	}
}
