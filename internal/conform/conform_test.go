package conform_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"edrbench/internal/app/apptest"
	"edrbench/internal/conform"
	"edrbench/internal/trial"
)

var variants = flag.Int("variants", 1, "lawful variants of the simulated ECU to check")

const erase = `steps: {erase: [{session: 3}, {write: {did: 0x4100, data: "01"}}]}` + "\n"

// check plays a whole catalogue, and returns its rows and the rig time of its tests.
func check(t *testing.T, benchFile string, options conform.Options) (rows []conform.Row, rigTime time.Duration) {
	t.Helper()
	catalogue, err := apptest.MustCompile(t, benchFile).Conformance(options)
	if err != nil {
		t.Fatal(err)
	}
	bench := apptest.Open(t, benchFile).ConformanceBench(catalogue)
	var results []conform.Tested
	variation := uint64(1000)
	for i, point := range catalogue.Points() {
		var result trial.Result
		for attempt := 0; attempt < 3 && !result.Verdict.Decisive(); attempt++ {
			variation += 7
			if result, err = bench.Run(t.Context(), trial.Request{Point: point, Variation: variation}); err != nil {
				t.Fatal(err)
			}
			rigTime += result.Phases.Total()
		}
		if !result.Verdict.Decisive() {
			t.Fatalf("%s: %s (%s)", conform.TestName(point), result.Reason, result.Detail)
		}
		results = append(results, conform.Tested{Trial: int64(i + 1), Outcome: trial.Outcome{Point: point, Feedback: result.Feedback}})
	}
	// Without a witness after the last test, its failure could not be confirmed.
	if control, _ := bench.Run(t.Context(), trial.Request{Control: true}); control.Verdict != trial.Pass {
		t.Errorf("the crash alone after the catalogue: %s", control.Detail)
	}
	return conform.Summarise(catalogue.Clauses, results), rigTime
}

func topicsWith(rows []conform.Row, result trial.Verdict) (topics []string) {
	for _, row := range rows {
		if row.Result == result && !slices.Contains(topics, row.Topic) {
			topics = append(topics, row.Topic)
		}
	}
	return topics
}

func expectConforming(t *testing.T, rows []conform.Row) {
	t.Helper()
	for _, row := range rows {
		if row.Result == trial.Fail || row.Result == trial.Inconclusive {
			t.Errorf("%s is %s: %s", row.ID, row.Result, row.Detail)
		}
	}
	if passed := topicsWith(rows, trial.Pass); !slices.Equal(passed, conform.Topics()) {
		t.Errorf("only %v pass", passed)
	}
}

func TestAConformingECUPassesEveryTopicUnderEveryProfile(t *testing.T) {
	for _, profile := range []string{"gb39732", "r160", "cfr563", "cfr563-20s"} {
		t.Run(profile, func(t *testing.T) {
			t.Parallel()
			rows, rigTime := check(t, "sim: {faults: [none]}\nprofile: "+profile, conform.Options{AllowLocking: true})
			expectConforming(t, rows)
			t.Logf("%d clauses in %v of rig time; not exercised: %v", len(rows), rigTime.Round(time.Second), topicsWith(rows, trial.NotExercised))
		})
	}
}

func TestLawfulVariantsConform(t *testing.T) {
	for seed := 1; seed <= *variants; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			rows, _ := check(t, erase+fmt.Sprintf("profile: r160\nsim: {faults: [none], variant: %d}", seed), conform.Options{AllowLocking: true})
			expectConforming(t, rows)
		})
	}
}

func TestASlowFilterStillSeesThePeakOfARebound(t *testing.T) {
	t.Parallel()
	const dull = "algorithm: wake_up, wake_level: 3, wake_delta_v: 0.8, reset_time: 60ms, filter: second_order, filter_hz: 40"
	rows, _ := check(t, "profile: r160\nsim: {faults: [none], trigger_at: 7.6, "+dull+"}", conform.Options{Only: []string{"time_zero", "delta_v"}})
	for _, row := range rows {
		if row.Result == trial.Fail || row.Result == trial.Inconclusive {
			t.Errorf("%s is %s: %s", row.ID, row.Result, row.Detail)
		}
	}
	if passed := topicsWith(rows, trial.Pass); len(passed) != 2 {
		t.Errorf("only %v pass", passed)
	}
}

func TestEachDefectFailsItsOwnTopic(t *testing.T) {
	for fault, topic := range map[string]string{
		"high-threshold": "trigger", "late-time-zero": "time_zero", "lateral-sign": "delta_v", "late-maximum": "delta_v",
		"late-acceleration": "acceleration", "coarse-speed": "pre_crash", "stuck-counter": "counters", "event-gap": "multi_event",
		"overwrite-newest": "overwrite", "power-loses-record": "power_loss", "overwrite-locked": "locking", "short-record": "format",
		"stale-readout": "counters", "power-unlocks": "locking",
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			rows, _ := check(t, "sim: {faults: ["+fault+"]}", conform.Options{AllowLocking: true, Only: []string{topic}})
			if failed := topicsWith(rows, trial.Fail); !slices.Equal(failed, []string{topic}) {
				t.Errorf("%v fail, want %s", failed, topic)
			}
		})
	}
}

func TestAFullStoreMayDropAnEventOnlyUnderPart563(t *testing.T) {
	for profile, want := range map[string][]string{"cfr563": nil, "r160": {"overwrite"}} {
		rows, _ := check(t, erase+"sim: {faults: [none], drop_when_full: true}\nprofile: "+profile, conform.Options{Only: []string{"overwrite", "multi_event", "counters"}})
		if failed := topicsWith(rows, trial.Fail); !slices.Equal(failed, want) {
			t.Errorf("%s: %v fail, want %v", profile, failed, want)
		}
	}
}

func TestAClauseThatCannotBeTestedSaysWhatItNeeds(t *testing.T) {
	const bench = "profile: r160\nbus: {interface: can0}\ninjection: {acceleration: {lateral_signal: \"\"}}"
	catalogue, err := apptest.MustCompile(t, bench).Conformance(conform.Options{})
	if err != nil {
		t.Fatal(err)
	}
	rows := conform.Summarise(catalogue.Clauses, nil)
	for id, want := range map[string]string{
		"trigger.left": "lateral_signal", "multi_event.number": "the field event_number", "pre_crash.anti_lock": "element: anti_lock",
		"power_loss.outlasts": "ecu.power_off.command", "locking.survives": "--allow-locking",
	} {
		row := rows[slices.IndexFunc(rows, func(row conform.Row) bool { return row.ID == id })]
		if row.Result != trial.NotExercised || !strings.Contains(row.Detail, want) {
			t.Errorf("%s is %s: %s", id, row.Result, row.Detail)
		}
	}
	if passed := topicsWith(rows, trial.Pass); passed != nil || catalogue.SlotsLocked() != 0 {
		t.Errorf("with nothing played, %v pass, and %d slots may be locked", passed, catalogue.SlotsLocked())
	}
}

func TestSeveralCrashesInOneTestDoNotLengthenTheWait(t *testing.T) {
	const bench = "readout: {before: [{reset: true}]}\nsim: {faults: [none], readout: after_reset}"
	rows, rigTime := check(t, bench, conform.Options{Only: []string{"overwrite", "counters"}})
	if topicsWith(rows, trial.Fail) != nil || rigTime > 2*time.Minute {
		t.Errorf("after %v of rig time: %+v", rigTime, rows)
	}
}
