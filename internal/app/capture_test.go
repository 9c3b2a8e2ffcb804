package app_test

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"edrbench/internal/app"
	"edrbench/internal/app/apptest"
	"edrbench/internal/localize"
	"edrbench/internal/localize/acquire"
	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/symbols"
	"edrbench/internal/sim"
	"edrbench/internal/trial"
)

// suppliedRig puts slave on the bench, with the platform in it unless that is nil.
func suppliedRig(t testing.TB, benchFile string, slave *supplied, p *platform) acquire.Options {
	t.Helper()
	setup, opened := apptest.MustCompile(t, benchFile), apptest.Open(t, benchFile).Opened
	var err error
	if slave.ECU, err = setup.NewECU(); err != nil {
		t.Fatal(err)
	}
	slave.busy, opened.Rig.Transport = map[time.Duration]time.Duration{}, app.InProcess(slave)
	options, err := setup.Memory(opened, trial.Target{Simulated: true})
	if err != nil {
		t.Fatal(err)
	}
	if p != nil {
		slave.Add(p)
		options.Table = p.symbols(t)
	}
	options.Failing, options.OnNote = at(-900, -200), func(note string) { t.Log(note) }
	return options
}

func captureWith(t testing.TB, options acquire.Options) (*capture.Set, acquire.Cost) {
	t.Helper()
	session, err := acquire.New(options)
	if err != nil {
		t.Fatal(err)
	}
	set, err := session.Capture(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return set, session.Spent()
}

// differingFrames counts the frames in which a variable of the failing run is unlike the neighbour's.
func differingFrames(set *capture.Set, variable symbols.Range) (count int) {
	offset, captured := set.Offset(variable.Address)
	failing, neighbour := set.WithRole(capture.Failing)[0], set.WithRole(capture.Neighbour)[0]
	for at := offset; captured && at < len(failing.Dump); at += set.FrameSize() {
		if !bytes.Equal(failing.Dump[at:][:variable.Size], neighbour.Dump[at:][:variable.Size]) {
			count++
		}
	}
	return count
}

// rigTime is measured at the ECU, from the first frame to the last. load is the highest of a second, once
// the slave has been inspected.
func (s *supplied) rigTime() (spent time.Duration, load float64) {
	for interval := range s.busy {
		var busy time.Duration
		for i := range time.Second / loadInterval {
			busy += s.busy[interval+i]
		}
		if interval*loadInterval > time.Minute {
			load = max(load, busy.Seconds())
		}
	}
	return time.Duration(len(s.busy)) * loadInterval, load
}

const ownerFault = firmCrash + "sim: {faults: [flash-owner]}\n"

func TestBriefDifferencesIn32KiBAreCapturedWithinTheRigTime(t *testing.T) {
	t.Parallel()
	slave, p := &supplied{lacks: []byte{xcpProcessorInfo, xcpResolutionInfo}}, newPlatform(t, 1)
	set, cost := captureWith(t, suppliedRig(t, ownerFault, slave, p))
	for where, variable := range p.brief {
		if frames := differingFrames(set, variable); frames != 1 {
			t.Errorf("the variable %s differs in %d frames", where, frames)
		}
	}
	if owner, _ := set.Symbols.Named("flash.owner"); differingFrames(set, owner.Range) == 0 {
		t.Error("flash.owner is lost")
	}
	if !strings.Contains(strings.Join(set.Notes, " "), "bytes of long arrays change and are left out") {
		t.Errorf("the notes are %q", set.Notes)
	}
	if spent, load := slave.rigTime(); spent > time.Hour || (cost.RigTime-spent).Abs() > 30*time.Second || load > 0.72 {
		t.Errorf("the capture took %v at a load of %.2f, and says %v", spent, load, cost.RigTime)
	}
}

func TestALeanSlaveIsStillCaptured(t *testing.T) {
	for name, slave := range map[string]*supplied{
		"no checksums":      {lacks: []byte{xcpChecksum}},
		"no uploads":        {lacks: []byte{xcpUpload}},
		"neither":           {lacks: []byte{xcpChecksum, xcpUpload}},
		"a small XCP Basic": {lacks: []byte{xcpProcessorInfo, xcpResolutionInfo}, background: 10 * time.Millisecond, mostPackets: 12},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const settings = `xcp: {singles: 0, rig_time: 15m, regions: [{symbol: "flash.*"}, {symbol: "export.*"}, {symbol: "mail.*"}]}`
			set, _ := captureWith(t, suppliedRig(t, ownerFault+settings, slave, nil))
			if owner, _ := set.Symbols.Named("flash.owner"); differingFrames(set, owner.Range) == 0 || set.FrameSize() > 600 {
				t.Errorf("the capture has %v", set.Regions)
			}
		})
	}
}

func TestRefusalsComeBeforeAnyCrash(t *testing.T) {
	table := func(old, changed string) func(*acquire.Options) {
		return func(o *acquire.Options) {
			var err error
			if o.Table, err = symbols.Parse(bytes.ReplaceAll(sim.A2L(), []byte(old), []byte(changed))); err != nil {
				t.Fatal(err)
			}
		}
	}
	for want, spoil := range map[string]func(*acquire.Options){
		`the EPK is "edrbench-old-`:             table("edrbench-sim-", "edrbench-old-"),
		"no symbol lies in the captured memory": func(o *acquire.Options) { o.Regions = []acquire.Region{{Address: 0x100, Size: 4}} },
		"the memory may not be read":            func(o *acquire.Options) { o.Regions = []acquire.Region{{Address: sim.RAMAddress, Size: 9000}} },
		"have the extensions [2]": func(o *acquire.Options) {
			table("/end MEASUREMENT", "ECU_ADDRESS_EXTENSION 2 /end MEASUREMENT")(o)
			o.AddressExtension = 1
		},
		"xcp.period is 20ms": func(o *acquire.Options) { o.Period = 20 * time.Millisecond },
	} {
		options := suppliedRig(t, ownerFault, &supplied{}, nil)
		spoil(&options)
		session, err := acquire.New(options)
		if err == nil {
			_, err = session.Capture(t.Context())
		}
		slots, readErr := options.Slots(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || readErr != nil || len((&trial.Snapshot{Slots: slots}).Records()) > 0 {
			t.Errorf("got %v, want %q; the ECU has %d slots, %v", err, want, len(slots), readErr)
		}
	}
}

// program is the code of an ELF file as an ECU holds it.
type program struct {
	address uint32
	memory  []byte
}

func (p program) RAM() (uint32, []byte) { return p.address, p.memory }
func (program) Reset()                  {}
func (program) Task([]byte)             {}

func TestAnELFFileIsCheckedByItsCode(t *testing.T) {
	table, err := symbols.Load("../localize/symbols/testdata/big-endian.elf", "")
	if err != nil {
		t.Fatal(err)
	}
	for _, lacks := range [][]byte{nil, {xcpChecksum}} {
		for _, flipped := range []byte{0, 1} {
			slave := &supplied{lacks: lacks}
			options := suppliedRig(t, ownerFault, slave, nil)
			for _, image := range table.Build().Images {
				code := bytes.Clone(image.Data)
				code[len(code)-1] ^= flipped
				slave.Add(program{uint32(image.Address), code})
			}
			slave.Add(program{uint32(table.RAM()[0].Address), make([]byte, 512)})
			var notes []string
			options.Table, options.Singles, options.OnNote = table, 0, func(note string) { notes = append(notes, note) }
			session, err := acquire.New(options)
			if err == nil {
				_, err = session.Capture(t.Context())
			}
			_, refused := errors.AsType[*symbols.MismatchError](err)
			if refused != (flipped == 1) || !refused && !strings.Contains(fmt.Sprint(err), "none of the captured memory changes") || notes != nil {
				t.Errorf("without % X, flipped %d: %v, %q", lacks, flipped, err, notes)
			}
		}
	}
}

// With all faults of the DSSAD, a log that no longer lacks an entry is wrong in other ways.
func TestAFailureWithinOthersIsCapturedAtItsOwnBorder(t *testing.T) {
	t.Parallel()
	const benchFile = "scenario: {name: dssad}\nxcp: {singles: 0, regions: [{symbol: dssad.accepted}]}"
	options := suppliedRig(t, benchFile, &supplied{}, nil)
	options.Failing = driving(-4358, -4346, 112)
	set, _ := captureWith(t, options)
	for role, want := range map[capture.Role]trial.Verdict{capture.Failing: trial.Fail, capture.Neighbour: trial.Pass} {
		point := *set.WithRole(role)[0].Tuple
		result := apptest.Open(t, benchFile).Play(trial.Request{Point: point})
		if result.Verdict != trial.Fail || !slices.ContainsFunc(result.Evidence.Clauses, func(c trial.ClauseResult) bool {
			return c.ID == string(trial.ReasonLogMissing) && c.Result == want
		}) {
			t.Errorf("the %s run %v has %v", role, point, result.Evidence.Clauses)
		}
	}
	if !strings.Contains(fmt.Sprint(set.Notes), "pass the clause dssad_missing") {
		t.Errorf("the notes are %q", set.Notes)
	}
}

func TestRunsLieInTheSpaceAndOnBothSidesOfTheBorder(t *testing.T) {
	t.Parallel()
	// This event is too short to lose another 200 ms.
	options := suppliedRig(t, firmCrash+"sim: {faults: [crash-mode]}\nxcp: {singles: 2, regions: [{symbol: mode.*}]}", &supplied{}, nil)
	options.Failing = at(-3083, -2971)
	set, _ := captureWith(t, options)
	points := map[capture.Role]map[trial.Point]bool{capture.Failing: {}, capture.Neighbour: {}, capture.Passing: {}}
	for _, run := range set.Runs {
		if run.Tuple != nil {
			points[run.Role][*run.Tuple] = true
			if !options.Space.Contains(*run.Tuple) {
				t.Errorf("%v is outside the space", run.Tuple)
			}
		}
	}
	if len(points[capture.Failing]) < 3 || len(points[capture.Passing]) < 4 || len(set.WithRole(capture.Single)) < 2 {
		t.Errorf("the %d runs have the points %v", len(set.Runs), points)
	}
}

// With a quick reset, this ECU's records of the same drive are equal from the second pass on.
func TestARecordThatLooksLikeAnOldOneIsNoFailure(t *testing.T) {
	t.Parallel()
	withoutCounters, err := filepath.Abs("../cli/testdata/brief")
	if err != nil {
		t.Fatal(err)
	}
	benchFile := fmt.Sprintf(`
profile: %q
layout: %q
restbus:
  - {message: Wheels, signals: [{name: VehicleSpeed, sweep: [20, 140], period: 24s, element: speed}]}
  - {message: Engine, signals: [{name: Pedal, sweep: [0, 100], period: 11s, element: pedal}]}
sim: {faults: [flash-owner]}
diagnostics: {reset_time: 20ms}
xcp: {singles: 0, before: 50ms, after: 150ms, regions: [{symbol: flash.owner}]}
`, filepath.Join(withoutCounters, "profile.yaml"), filepath.Join(withoutCounters, "layout.yaml"))
	options := suppliedRig(t, benchFile, &supplied{}, nil)
	options.Failing = at(-500, -372)
	set, _ := captureWith(t, options)
	for _, run := range set.Runs {
		got := apptest.Open(t, benchFile).Play(trial.Request{Point: *run.Tuple})
		if (got.Verdict == trial.Fail) != (run.Role == capture.Failing) {
			t.Errorf("the %s run %v has the verdict %s", run.Role, run.Tuple, got.Verdict)
		}
	}
	if !strings.Contains(fmt.Sprint(set.Notes), "look alike") {
		t.Errorf("the notes are %q", set.Notes)
	}
}

// The tasks behind these defects run on through a reset, so a point near the border has no steady verdict.
func TestAFailureThatDependsOnASlowTaskIsCaptured(t *testing.T) {
	for fault, failing := range map[string]trial.Point{"slow-poll": at(-2261, -762), "task-race": at(-1606, -1226)} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			options := suppliedRig(t, "sim: {faults: ["+fault+`]}
xcp: {singles: 0, regions: [{symbol: "active.*"}]}`, &supplied{}, nil)
			options.Failing = failing
			set, _ := captureWith(t, options)
			store, _ := set.Symbols.Named("active.store")
			finalise, _ := set.Symbols.Named("active.finalise")
			if differingFrames(set, store.Range)+differingFrames(set, finalise.Range) == 0 || len(set.WithRole(capture.Passing)) < 2 || set.Notes != nil {
				t.Errorf("%d runs, with the notes %q", len(set.Runs), set.Notes)
			}
		})
	}
}

func pointWith(start, end int, values map[string]float64) trial.Point {
	return trial.Point{Start: start, End: end, Params: trial.NewParams(values)}
}

func driving(start, end int, delay float64) trial.Point {
	return pointWith(start, end, map[string]float64{"activation_time": -5500, "override_delay": delay, "demand_reason": 2, "override_reason": 6})
}

func TestTheCauseIsCapturedInEveryKindOfScenario(t *testing.T) {
	for _, test := range []struct {
		scenario, fault, symbols, want string
		failing                        trial.Point
	}{
		{"dssad", "dssad-coalesce", "dssad.*", "dssad.accepted", driving(-4000, -2000, 40)},
		{"dssad", "dssad-late-stamp", "dssad.*", "dssad.lateBy", driving(-4000, -1000, 1400)},
		{"supply-dip", "brown-out", "dip.*", "active.finalise", pointWith(-2000, -900, map[string]float64{
			"amplitude": 1.15, "crash_delta_v": 12, "dip_start": -3000, "dip_duration": 300, "dip_voltage": 7,
		})},
		{"rough-road", "overload", "load", "load", trial.Point{}},
	} {
		t.Run(test.fault, func(t *testing.T) {
			t.Parallel()
			benchFile := fmt.Sprintf("scenario: {name: %s}\nsim: {faults: [%s]}\nxcp: {singles: 1, regions: [{symbol: %q}, {symbol: active.*}]}", test.scenario, test.fault, test.symbols)
			options := suppliedRig(t, benchFile, &supplied{}, nil)
			if options.Failing = test.failing; options.Episode.Steps > 0 {
				var values []float64
				for i := range options.Episode.Size() {
					values = append(values, options.Episode.Value(i, 1+float64(i%7)/4))
				}
				options.Failing = options.Episode.Point(values)
			}
			set, _ := captureWith(t, options)
			if len(set.WithRole(capture.Neighbour)) == 0 || len(set.WithRole(capture.Single)) == 0 {
				t.Fatalf("the capture has %d runs", len(set.Runs))
			}
			variables := slices.DeleteFunc(set.Symbols.Symbols(), func(s symbols.Symbol) bool {
				return !strings.HasPrefix(s.Name, test.want) || differingFrames(set, s.Range) == 0
			})
			if len(variables) == 0 {
				t.Errorf("%s does not differ between %v and %v", test.want, set.Runs[0].Tuple, set.Runs[1].Tuple)
			}
		})
	}
}

// BenchmarkRigTime captures one finding in 32 KiB of RAM at 500 kbit/s. Each iteration has the next defect, and another platform.
func BenchmarkRigTime(b *testing.B) {
	for _, kind := range []struct {
		name  string
		slave supplied
	}{
		{"checksums", supplied{}},
		{"background", supplied{background: 10 * time.Millisecond}},
		{"slow", supplied{lacks: []byte{xcpChecksum}, cycle: 10 * time.Millisecond}},
	} {
		b.Run(kind.name, func(b *testing.B) {
			var (
				longest, analysis                time.Duration
				load                             float64
				trials, captured, topFive, tried int
			)
			for b.Loop() {
				d := mutants[tried%len(mutants)]
				tried++
				slave := kind.slave
				options := suppliedRig(b, firmCrash+"sim: {faults: ["+d.fault+"]}", &slave, newPlatform(b, uint64(tried)))
				options.Failing, options.Archive = search(b, d.fault, uint64(tried))
				set, cost := captureWith(b, options)
				spent, highest := slave.rigTime()
				longest, load, trials = max(longest, spent), max(load, highest), max(trials, cost.Passes)

				began := cpuTime(b)
				result, err := localize.Analyse(b.Context(), set, nil)
				if err != nil {
					b.Fatal(err)
				}
				analysis = max(analysis, cpuTime(b)-began)
				variable, _ := set.Symbols.Named(d.variable)
				if _, kept := set.Offset(variable.Address); kept {
					captured++
				}
				rank := result.Score(result.Values, localize.Truth{Variable: variable.Range}).Rank
				if rank >= 1 && rank <= 5 {
					topFive++
				}
				b.Logf("%s: rank %d after %v", d.fault, rank, spent)
			}
			b.ReportMetric(longest.Minutes(), "rig-min")
			b.ReportMetric(float64(trials), "trials")
			b.ReportMetric(100*load, "%load")
			b.ReportMetric(float64(captured), "captured")
			b.ReportMetric(float64(topFive), "top-five")
			b.ReportMetric(analysis.Seconds(), "analysis-cpu-s")
		})
	}
}

func cpuTime(t testing.TB) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
