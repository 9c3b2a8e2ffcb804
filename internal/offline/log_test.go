package offline_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"edrbench/internal/app"
	"edrbench/internal/app/apptest"
	"edrbench/internal/can"
	"edrbench/internal/can/canlog"
	"edrbench/internal/judge"
	"edrbench/internal/offline"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

const conforming = "sim: {faults: [none]}\n"

// played is a trial on the simulated ECU, with its frames. A zero point is the crash alone.
type played struct {
	point  trial.Point
	result trial.Result
	events []can.Event
}

func play(t testing.TB, bench string, points ...trial.Point) (trials []played) {
	t.Helper()
	rig := apptest.Open(t, bench)
	for _, point := range points {
		result := rig.Play(trial.Request{Point: point, Control: point == trial.Point{}})
		events := slices.Clone(rig.Rig.Recorded())
		slices.SortStableFunc(events, func(a, b can.Event) int { return cmp.Compare(a.At, b.At) })
		trials = append(trials, played{point, result, events})
	}
	return trials
}

func logOf(t testing.TB, trials []played) string {
	t.Helper()
	var log strings.Builder
	written := time.Duration(-1)
	for _, p := range trials {
		// A trial's lead-in may be the end of the trial before, which a log has only once.
		events := slices.DeleteFunc(slices.Clone(p.events), func(e can.Event) bool { return e.Played && e.At <= written })
		if err := canlog.WriteLog(&log, "can0", time.Unix(1700000000, 0), events); err != nil {
			t.Fatal(err)
		}
		written = events[len(events)-1].At
	}
	return log.String()
}

func fileOf(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func judged(t testing.TB, bench string, feed func(*app.Judging) error) ([]offline.Crash, error) {
	t.Helper()
	setup := apptest.MustCompile(t, bench)
	setup.Config.Data = t.TempDir()
	j, _, err := setup.Judged("test", feed)
	return j.Crashes, err
}

func judgeLog(t testing.TB, bench, log string) []offline.Crash {
	t.Helper()
	crashes, err := judged(t, bench, func(j *app.Judging) error { return j.Logs(t.Context(), []string{fileOf(t, log)}, "") })
	if err != nil {
		t.Fatal(err)
	}
	return crashes
}

func reasons(crashes []offline.Crash) string {
	var all []string
	for _, c := range crashes {
		all = append(all, string(c.Reason))
	}
	return strings.Join(all, " ")
}

func TestALogGivesTheRigsVerdictsAndTuples(t *testing.T) {
	points := []trial.Point{
		{}, {Start: -5010, End: -5009}, {Start: -4000, End: -300}, {Start: -500, End: 10}, {Start: 9, End: 10},
		{Start: -3, End: 4}, {Start: -1, End: 0}, {Start: -60, End: -25}, {Start: -2500, End: -2400}, {},
	}
	for name, benches := range map[string][2]string{
		"defects":     {"", "ecu: {algorithm: continuous}"},
		"alternating": {conforming + "ecu: {algorithm: wake_up}\nstimulus: {waveform: alternating}", "ecu: {algorithm: wake_up}\nstimulus: {waveform: alternating}"},
		"other pulse": {conforming + "stimulus: {crash: {delta_v: 14, duration: 75ms}}", ""},
	} {
		trials := play(t, benches[0], points...)
		crashes := judgeLog(t, benches[1], logOf(t, trials))
		if len(crashes) != len(trials) {
			t.Fatalf("%s: %d crashes in %d trials", name, len(crashes), len(trials))
		}
		for i, c := range crashes {
			want, got := trials[i], *cmp.Or(c.Point, &trial.Point{})
			if c.Reason != want.result.Reason || math.Hypot(float64(got.Start-want.point.Start), float64(got.End-want.point.End)) > 2 {
				t.Errorf("%s: %v is %s on the rig, and %v %s (%s) in the log", name, want.point, want.result.Reason, got, c.Reason, c.Detail)
			}
		}
	}
}

func TestAnUnknownLawfulECUDoesNotFail(t *testing.T) {
	points := []trial.Point{{Start: -400, End: -60}, {Start: -3000, End: -20}, {Start: -50, End: 5}, {}}
	for _, ecu := range []string{"{algorithm: wake_up, reset_time: 300ms}\nstimulus: {waveform: alternating}", "{time_zero: threshold_reached}", "{time_zero: window_start}"} {
		for _, c := range judgeLog(t, "", logOf(t, play(t, conforming+"ecu: "+ecu, points...))) {
			if c.Verdict != trial.Pass {
				t.Errorf("%s: %v: %s", ecu, c.Point, c.Detail)
			}
		}
	}
}

// lost finds a trial whose record the simulated ECU loses, between two that pass.
func lost(t *testing.T) []played {
	t.Helper()
	for end := -10; end > -400; end -= 30 {
		for _, start := range []int{end - 50, -1000, -4800} {
			trials := play(t, "", trial.Point{}, trial.Point{Start: start, End: end}, trial.Point{})
			if trials[1].result.Reason == trial.ReasonNoRecord {
				return trials
			}
		}
	}
	t.Fatal("the simulated ECU lost no record")
	return nil
}

func TestAFailureStandsOnlyIfTheLogBearsItOut(t *testing.T) {
	trials, bench := lost(t), apptest.MustCompile(t, "")
	acceleration := bench.Stimulus.Wiring.Axes[trial.X]
	var crashEnd time.Duration
	for _, e := range trials[1].events {
		if e.Frame.ID == acceleration.Message.ID && acceleration.Read(&e.Frame) != 0 {
			crashEnd = e.At
		}
	}
	without := func(id can.ID, from, to time.Duration) []played {
		changed := slices.Clone(trials)
		changed[1].events = slices.DeleteFunc(slices.Clone(trials[1].events), func(e can.Event) bool {
			return e.Frame.ID == id && e.At > crashEnd+from && e.At < crashEnd+to
		})
		return changed
	}
	erased := slices.Clone(trials)
	erased[1].events = slices.Clone(trials[1].events)
	clearing := can.Event{At: crashEnd + 10*time.Millisecond, Frame: can.Frame{ID: bench.Config.Diagnostics.RequestCANID()}}
	clearing.Frame.SetPayload([]byte{4, 0x14, 0xFF, 0xFF, 0xFF})
	erased[1].events = slices.Insert(erased[1].events, slices.IndexFunc(erased[1].events, func(e can.Event) bool { return e.At > clearing.At }), clearing)
	// This tester asks twice for each empty slot.
	twice := slices.Clone(trials)
	twice[1].events = nil
	for i, e := range trials[1].events {
		if twice[1].events = append(twice[1].events, e); e.Frame.ID == bench.Config.Diagnostics.ResponseCANID() && e.Frame.Data[0] == 3 {
			for k := i - 1; k >= 0; k-- {
				if request := trials[1].events[k]; request.Frame.ID == bench.Config.Diagnostics.RequestCANID() {
					request.At = e.At
					twice[1].events = append(twice[1].events, request, e)
					break
				}
			}
		}
	}
	// The next trial's first reading would come late enough.
	unread := func(trials []played) []played { return trials[:2] }
	replies := bench.Config.Diagnostics.ResponseCANID()
	for name, c := range map[string]struct {
		trials []played
		want   string
	}{
		"whole":          {trials, "ok no_record ok"},
		"asked twice":    {twice[:2], "ok no_witness"},
		"no witness":     {trials[:2], "ok no_witness"},
		"never read":     {unread(without(replies, 0, time.Hour)), "ok not_read"},
		"read too early": {unread(without(replies, 500*time.Millisecond, time.Hour)), "ok not_read"},
		"erased":         {erased, "ok not_read ok"},
		"frames missing": {without(acceleration.Message.ID, -50*time.Millisecond, -40*time.Millisecond), "ok log_gap ok"},
	} {
		if got := reasons(judgeLog(t, "", logOf(t, c.trials))); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestALogThatStartsLateFailsNoPreCrashData(t *testing.T) {
	// A condition that fails makes the rig read until the write timeout.
	trials := play(t, conforming+"scenario: {conditions: [max_delta_v > 100]}", trial.Point{}, trial.Point{})
	start := trials[0].events[0].At + 4*time.Second
	trials[0].events = slices.DeleteFunc(trials[0].events, func(e can.Event) bool { return e.At < start })
	if got := reasons(judgeLog(t, "", logOf(t, trials))); got != "log_gap ok" {
		t.Error(got)
	}
}

func TestCrashesShareAReadingButNoRecord(t *testing.T) {
	trials, replies := play(t, conforming, trial.Point{}, trial.Point{}, trial.Point{}, trial.Point{}), apptest.MustCompile(t, "").Config.Diagnostics.ResponseCANID()
	for i := 1; i < 3; i++ {
		trials[i].events = slices.DeleteFunc(trials[i].events, func(e can.Event) bool { return e.Frame.ID == replies })
	}
	if got := reasons(judgeLog(t, "", logOf(t, trials))); got != "ok ok ok ok" {
		t.Error(got)
	}
}

func TestTwoChannelsWithTheAccelerationNeedAChoice(t *testing.T) {
	var both strings.Builder
	for line := range strings.Lines(logOf(t, play(t, conforming, trial.Point{}))) {
		both.WriteString(strings.Split(line, "can0")[0] + "can1" + strings.Split(strings.Split(line, "can0")[1], "#")[0] + "#0000000000000000\n" + line)
	}
	for channel, want := range map[string]string{"": "name the ECU's with --channel", "can0": "ok", "can7": "none of the"} {
		crashes, err := judged(t, "", func(j *app.Judging) error { return j.Logs(t.Context(), []string{fileOf(t, both.String())}, channel) })
		if got := fmt.Sprint(reasons(crashes), err); !strings.Contains(got, want) {
			t.Errorf("channel %q: got %s, want %s", channel, got, want)
		}
	}
}

func TestABadLogStoresNothing(t *testing.T) {
	setup := apptest.MustCompile(t, "")
	setup.Config.Data = t.TempDir()
	path := fileOf(t, logOf(t, play(t, conforming, trial.Point{}, trial.Point{}))+"junk\n")
	if _, _, err := setup.Judged("test", func(j *app.Judging) error { return j.Logs(t.Context(), []string{path}, "") }); err == nil {
		t.Fatal("the log was taken")
	}
	st, err := store.Open(setup.Config.Data)
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	if all, err := st.Campaigns(); err != nil || len(all) > 0 {
		t.Error(all, err)
	}
}

func TestASledTestIsAlignedDespiteNoiseOffsetAndTimeBase(t *testing.T) {
	const bench = "stimulus: {crash: {delta_v: 20, duration: 90ms}}\n"
	record := play(t, conforming+bench, trial.Point{})[0].result.Evidence.Record
	pulse, random := apptest.MustCompile(t, bench).Stimulus.Pulse, rand.New(rand.NewPCG(1, 2))
	for gain, want := range map[float64]trial.Verdict{1: trial.Pass, 1.4: trial.Fail} {
		table := bytes.NewBufferString("time [s];acceleration [m/s2]\n")
		for i := range 20_000 {
			g := 0.8 + 0.5*random.NormFloat64()
			if ms := i/10 - 700; ms >= 0 && ms < len(pulse) {
				g += gain * pulse[ms]
			}
			fmt.Fprintf(table, "%.4f;%.3f\n", 12.3+float64(i)/1e4, g*9.80665)
		}
		for _, file := range []string{string(record), fmt.Sprintf("% X\r\n", record)} {
			crashes, err := judged(t, "", func(j *app.Judging) error {
				_, err := j.Sled(fileOf(t, table.String()), fileOf(t, file))
				return err
			})
			if err != nil || crashes[0].Verdict != want {
				t.Errorf("gain %g: %v, %v", gain, crashes, err)
			}
		}
	}
}

// An unknown ECU may wake early, or end its event early, but not both.
func TestASledTestFailsARecordOfAWeakerPulse(t *testing.T) {
	record := fileOf(t, string(play(t, conforming, trial.Point{})[0].result.Evidence.Record))
	for gain, want := range map[float64]trial.Reason{1: trial.ReasonOK, 1.4: trial.ReasonDeltaV, 1.7: trial.ReasonDeltaV} {
		table := bytes.NewBufferString("time,acceleration\n")
		for ms, g := range slices.Concat(make([]float64, 500), apptest.MustCompile(t, "").Stimulus.Pulse, make([]float64, 500)) {
			fmt.Fprintf(table, "%d,%.3f\n", ms, gain*g)
		}
		crashes, err := judged(t, "", func(j *app.Judging) error {
			_, err := j.Sled(fileOf(t, table.String()), record)
			return err
		})
		if err != nil || crashes[0].Reason != want {
			t.Errorf("gain %g: %v, %v", gain, reasons(crashes), err)
		}
	}
}

func FuzzLog(f *testing.F) {
	f.Add("(1.0) can0 7F1#0322FA13\n(1.1) can0 7F9#100962FA13010203\n(1.2) can0 7F9#2104050600000000\n(1.3) can0 7F9#037F2231\n")
	setup := apptest.MustCompile(f, "")
	c, id := setup.Config, setup.Stimulus.Wiring.Axes[trial.X].Message.ID
	f.Add(strings.ReplaceAll("(1.0) can0 ID#7070707070707070\n(1.02) can0 ID#7171717171717171\n(1.04) can0 ID#00\n(9.0) can0 7F9#0462FA1300\n", "ID", id.String()))
	bench := offline.Bench{
		Readout:  offline.Readout{Readout: c.Readout, Layout: setup.Judge.Layout, Diagnostics: c.Diagnostics, ECU: c.ECU},
		Stimulus: setup.Stimulus, Judge: setup.Judge, Judges: func([]string) []*judge.Judge { return []*judge.Judge{setup.Judge} },
	}
	f.Fuzz(func(t *testing.T, text string) {
		log := offline.NewLog(bench, func(c offline.Crash) error {
			if c.Verdict == "" {
				t.Error("a crash has no verdict")
			}
			return nil
		})
		_ = cmp.Or(canlog.Scan(strings.NewReader(text), log.Take), log.Close())
		_, _ = offline.ParseRecord([]byte(text), setup.Judge.Layout)
	})
}

func FuzzSled(f *testing.F) {
	f.Add("time_ms,acceleration_g\n0,0\n50,-20\n100,0\n400,0\n")
	setup := apptest.MustCompile(f, "")
	f.Fuzz(func(t *testing.T, text string) {
		if g, err := offline.ParseReference([]byte(text)); err == nil {
			if c, err := offline.Sled([]*judge.Judge{setup.Judge}, g, trial.Slot{Number: 1, Data: []byte{1}}); err == nil && c.Verdict == trial.Pass {
				t.Error("a record of one byte passed")
			}
		}
	})
}

// BenchmarkLog judges a candump log of ten trials, and stores the results.
func BenchmarkLog(b *testing.B) {
	log := logOf(b, play(b, conforming, slices.Repeat([]trial.Point{{Start: -3000, End: -1000}}, 10)...))
	for b.Loop() {
		judgeLog(b, "", log)
	}
	b.ReportMetric(float64(b.N*strings.Count(log, "\n"))/b.Elapsed().Seconds(), "frames/s")
}
