package app_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"edrbench/internal/app/apptest"
	"edrbench/internal/can"
	"edrbench/internal/diag/xcp"
	"edrbench/internal/finding"
	"edrbench/internal/localize"
	"edrbench/internal/localize/acquire"
	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/localizetest"
	"edrbench/internal/localize/symbols"
	"edrbench/internal/trial"
)

var (
	keepCaptures = flag.String("keep-captures", "", "a `folder` for the captures of BenchmarkLocalisation")
	searchSeed   = flag.Uint64("search-seed", 1, "the seed of BenchmarkLocalisation's first search; each iteration takes the next")
)

// defect is what only the evaluation knows: the variable that the faulty statement writes, or should.
type defect struct{ fault, variable string }

var mutants = []defect{
	{"flash-owner", "flash.owner"}, {"crash-mode", "mode.current"}, {"page-count", "flash.pages"}, {"export-cursor", "job.cursor"},
	{"coarse-range", "sensor.coarse"}, {"thermal-inhibit", "thermal.inhibit"}, {"spare-sector", "flash.sector"},
	{"first-snapshot", "active.preCrash"}, {"reserve-test", "reserve.state"}, {"recalibrated-gain", "sensor.gain"},
	{"journal-abort", "journal.step"}, {"self-test-bias", "sensor.bias"}, {"notice-trap", "os.trap"},
}

// firmCrash is strong enough for a small bias of the sensor to take the record out of its tolerance.
const firmCrash = "stimulus: {crash: {delta_v: 15, duration: 80ms}}\n"

var defaults = []defect{{"dead-time", "active.store"}, {"incomplete-write", "active.finalise"}, {"window", "active.gain"}}

// search plays 240 random tuples, and more if none has failed by then. It returns the example of the largest finding.
func search(t testing.TB, fault string, seed uint64) (example trial.Point, archive []trial.Outcome) {
	rig, space, random := apptest.Open(t, firmCrash+"sim: {faults: ["+fault+"]}"), trial.DefaultSpace(), rand.New(rand.NewPCG(seed, seed))
	for len(archive) < 240 || !slices.ContainsFunc(archive, trial.Outcome.Failed) {
		a, b := space.Low()+random.IntN(space.High()-space.Low()), space.Low()+random.IntN(space.High()-space.Low())
		point := at(min(a, b), max(a, b)+1)
		result := rig.Play(trial.Request{Point: point})
		if result.Reason == trial.ReasonSilent {
			result.Verdict, result.Reason = trial.Fail, trial.ReasonHang
			if err := rig.Apply(t.Context(), trial.RemedyReset); err != nil {
				t.Fatal(err)
			}
		}
		archive = append(archive, trial.Outcome{Point: point, Verdict: result.Verdict, Reason: result.Reason})
	}
	found := finding.Find(trial.Domain{Space: space}, archive, nil).Findings
	return slices.MaxFunc(found, func(a, b finding.Finding) int { return a.Failures - b.Failures }).Example, archive
}

func newSession(t testing.TB, benchFile string, failing trial.Point, archive []trial.Outcome) *acquire.Session {
	t.Helper()
	options, err := apptest.MustCompile(t, benchFile).Memory(apptest.Open(t, benchFile).Opened, trial.Target{Simulated: true})
	if err != nil {
		t.Fatal(err)
	}
	options.Failing, options.Archive = failing, archive
	session, err := acquire.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return session
}

// firstEffect names what else to watch for a defect whose own variable can be right again by the end of the period.
var firstEffect = map[string][]string{"journal-abort": {"flash.owner"}}

// truthOf finds the first frame in which the variable differs from that of a sound ECU under the failing run's stimulus.
// If the tasks of the two ECUs have different phases, a right update may be slack frames sooner or later.
func truthOf(t testing.TB, set *capture.Set, d defect, slack int) localize.Truth {
	t.Helper()
	// With another phase, the first run's stimulus may lie just outside the fault's region. The later runs lie deeper in it.
	for _, run := range set.WithRole(capture.Failing) {
		if truth, differs := firstDifference(t, set, d, *run.Tuple, slack); differs {
			return truth
		}
	}
	t.Fatalf("%s never goes wrong", d.variable)
	return localize.Truth{}
}

func firstDifference(t testing.TB, set *capture.Set, d defect, point trial.Point, slack int) (localize.Truth, bool) {
	t.Helper()
	failing := set.WithRole(capture.Failing)[0]
	variable, _ := set.Symbols.Named(d.variable)
	truth := localize.Truth{Variable: variable.Range, Frame: set.Frames(failing)}
	for _, name := range append([]string{d.variable}, firstEffect[d.fault]...) {
		symbol, _ := set.Symbols.Named(name)
		offset, captured := set.Offset(symbol.Address)
		if !captured {
			t.Fatalf("%s is not in the capture", name)
		}
		sound := soundValues(t, point, symbol.Range)
		differs := func(frame, moved int) bool {
			want, known := sound[frame+moved-failing.Zero]
			return known && want != string(failing.Dump[frame*set.FrameSize()+offset:][:symbol.Size])
		}
		for frame := 0; frame < truth.Frame; frame++ {
			if differs(frame, -slack) && differs(frame, 0) && differs(frame, slack) {
				truth.Frame = frame
			}
		}
	}
	return truth, truth.Frame < set.Frames(failing)
}

// soundValues measures a variable of an ECU without faults, by the periods from the crash.
func soundValues(t testing.TB, point trial.Point, variable symbols.Range) map[int]string {
	w := &oneVariable{master: xcp.NewMaster(xcp.DefaultSettings()), variable: variable}
	request := trial.Request{Point: point}
	result, err := apptest.Open(t, firmCrash+"sim: {faults: [none]}").RunScript(t.Context(), request, request.Script(), w)
	if err != nil || result.Verdict != trial.Pass {
		t.Fatal(err, result.Detail)
	}
	values := map[int]string{}
	for i, at := range w.samples.Times {
		values[int(at/period-soundOrigin/period)] = string(w.samples.Data[i*variable.Size:][:variable.Size])
	}
	return values
}

const soundOrigin, period = 20 * time.Second, 10 * time.Millisecond

type oneVariable struct {
	master   *xcp.Master
	variable symbols.Range
	samples  *xcp.Samples
}

func (w *oneVariable) Prepare(ctx context.Context, bus can.Bus) (time.Duration, error) {
	_, err := w.master.Connect(ctx, bus)
	if err == nil {
		w.samples, err = w.master.Start(ctx, []xcp.Block{{Address: uint32(w.variable.Address), Size: w.variable.Size}})
	}
	return soundOrigin, err
}

func (w *oneVariable) Follow(_ context.Context, _ can.Bus, events []can.Event) error {
	for i := range events {
		w.samples.Take(&events[i])
	}
	return w.samples.Err
}

// captured records a defect. A noisy ECU has sensor noise, and another phase of its tasks in each pass.
func captured(t testing.TB, d defect, noisy bool, settings string, failing trial.Point, archive []trial.Outcome) localizetest.Case {
	t.Helper()
	ecu, slack := "faults: ["+d.fault+"]", 0
	if noisy {
		ecu, slack = ecu+", noise: 0.05, random_phase: true", 1
	}
	set, err := newSession(t, firmCrash+"sim: {"+ecu+"}\n"+settings, failing, archive).Capture(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	variable, _ := set.Symbols.Named(d.variable)
	return localizetest.Case{Name: d.fault, Set: set, Variable: variable, Frame: truthOf(t, set, d, slack).Frame}
}

func evaluate(t testing.TB, c localizetest.Case) (localize.Result, localize.Truth) {
	t.Helper()
	result, err := localize.Analyse(t.Context(), c.Set, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result, localize.Truth{Variable: c.Variable.Range, Frame: c.Frame}
}

func TestADefectIsLocalisedThroughXCP(t *testing.T) {
	for _, test := range []struct {
		what           string
		defect         defect
		failing        trial.Point
		symbols        string
		rank, distance int
	}{
		{"a wrong value", defaults[0], at(-900, -50), "active.* os.*", 1, 0},
		{"a missed write in a run that lags", defect{"self-test-bias", "sensor.bias"}, at(-2577, -1340), "sensor.* selfTest.*", 1, 1},
		{"a buffer that holds the input's edge", defaults[1], at(-2290, -2204), "active.* trace.*", 1, 0},
		{"a copy that depends on the task's phase", defect{"thermal-inhibit", "thermal.inhibit"}, at(-4814, -3770), "thermal.* export.*", 1, 1},
		{"a constant that the neighbour writes too", defect{"spare-sector", "flash.sector"}, at(-3000, -2165), "flash.*", 5, 1},
		{"a failure that no pass borders on", defect{"journal-abort", "journal.step"}, at(-4667, -200), "flash.* journal.*t*", 5, 0},
	} {
		t.Run(test.what, func(t *testing.T) {
			t.Parallel()
			settings := `xcp: {singles: 0, regions: [{symbol: "` + strings.ReplaceAll(test.symbols, " ", `"}, {symbol: "`) + `"}]}`
			result, truth := evaluate(t, captured(t, test.defect, false, settings, test.failing, nil))
			if score := result.Score(result.Values, truth); score.Rank < 1 || score.Rank > test.rank || !score.Timed || score.Distance > test.distance {
				t.Errorf("%+v, from %+v", score, result.Candidates)
			}
		})
	}
}

// BenchmarkLocalisation takes each defect from a search through a capture of all the RAM to both methods.
func BenchmarkLocalisation(b *testing.B) {
	for name, defects := range map[string][]defect{"mutants": mutants, "noisy": mutants, "defaults": defaults} {
		b.Run(name, func(b *testing.B) {
			var values, patterns []localize.Score
			seed, accuracy := *searchSeed-1, map[string][]float64{}
			for b.Loop() {
				seed++
				for _, d := range defects {
					failing, archive := search(b, d.fault, seed)
					c := captured(b, d, name == "noisy", "", failing, archive)
					keep(b, c, filepath.Join(name, fmt.Sprint(d.fault, "-", seed)))
					result, truth := evaluate(b, c)
					v, p := result.Score(result.Values, truth), result.Score(result.Patterns, truth)
					values, patterns = append(values, v), append(patterns, p)
					held := result.Patterns.Accuracy
					for stage, right := range map[string]float64{"application": held.Application, "function": held.Function, "frame": held.Frame} {
						accuracy[stage] = append(accuracy[stage], 100*right)
					}
					fmt.Printf("| `%s` | `%s` at %v | %v | frame %d | %d | %s | %s |\n",
						d.fault, d.variable, truth.Variable.Address, *result.Failing, truth.Frame, result.Updated, cells(v), cells(p))
				}
			}
			for stage, all := range accuracy {
				b.ReportMetric(stat.Mean(all, nil), stage+"-%right")
				b.ReportMetric(slices.Min(all), stage+"-%right-lowest")
			}
			for method, scores := range map[string][]localize.Score{"values": values, "patterns": patterns} {
				figures := localize.Summarise(scores)
				b.ReportMetric(100*figures.Examined, method+"-%examined")
				b.ReportMetric(100*figures.Timed, method+"-%timed")
				b.ReportMetric(figures.Distance, method+"-frames")
				b.ReportMetric(100*figures.First, method+"-%first")
				b.ReportMetric(100*figures.TopFive, method+"-%top5")
			}
		})
	}
}

func keep(t testing.TB, c localizetest.Case, name string) {
	t.Helper()
	if *keepCaptures == "" {
		return
	}
	if err := c.Save(filepath.Join(*keepCaptures, name)); err != nil {
		t.Fatal(err)
	}
}

func cells(score localize.Score) string {
	row := []string{"missed", fmt.Sprintf("%.2f %%", 100*score.Share), "none"}
	if score.Rank > 0 {
		row[0] = fmt.Sprint(score.Rank)
	}
	if score.Timed {
		row[2] = fmt.Sprint(score.Distance)
	}
	return strings.Join(row, " | ")
}
