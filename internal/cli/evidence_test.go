package cli

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"edrbench/internal/config"
	"edrbench/internal/report"
	"edrbench/internal/report/describe"
	"edrbench/internal/store"
)

// followEvidence runs every command that the report and the API show at each finding of a folder's campaign.
// It returns the summary, and all that the examples' stimuli name.
func followEvidence(t *testing.T, data string) (summary report.Summary, shown string) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	st, err := store.OpenReadOnly(data)
	must(err)
	defer st.Close()
	c, err := st.Latest()
	must(err)
	summary, err = report.Summarize(st, c)
	must(err)
	page := html.UnescapeString(expectLine(t, "", exitOK, `id="finding-1"`, "report", "--data", data))
	for i, f := range summary.Findings {
		example, err := st.Trial(summary.ExampleTrials[i])
		must(err)
		evidence, err := st.Evidence(example.ID)
		must(err)
		commands, sent := report.CommandsFor(summary.Rigs.At(c, example), example), describe.Sent(c, example, evidence)
		if len(sent.Channels) == 0 || commands.Trace == "" || !strings.Contains(page, commands.Trace) || !strings.Contains(page, f.Replay) {
			t.Fatalf("finding %d lacks evidence: %+v, with %d channels", f.ID, commands, len(sent.Channels))
		}
		for _, command := range slices.Compact([]string{f.Replay, commands.Replay}) {
			expectLine(t, "", exitOK, fmt.Sprintf("Verdict: fail (%s)", f.Reason), printedWords(t, `edrbench (.*)`, command)...)
		}
		expectLine(t, "", exitOK, "7F1#", printedWords(t, `edrbench (.*)`, commands.Trace)...)
		for _, channel := range sent.Channels {
			shown += channel.Name + "\n"
		}
		shown += fmt.Sprintln(sent.Moments)
	}
	return summary, shown
}

func TestTheCommandsAtAFindingsEvidenceGiveItsVerdict(t *testing.T) {
	const hangs = "window:-5010..0:-1000..0:ecu_hang"
	scenarios := map[string]struct{ flags, shows string }{
		"trivial":    {"--trials 16 --fault " + hangs, "Longitudinal"},
		"two-events": {"--trials 12 --fault " + hangs, "Engine.Gear"},
		"states":     {"--trials 12 --fault " + hangs, "EdrStatus.State"},
		"supply-dip": {"--trials 30", "Supply"},
		"dssad":      {"--trials 16", `transition_demand \(reason \d\)`},
		"rough-road": {"--trials 90", "Frames of Wheels"},
	}
	bench := writeBench(t, map[string]string{"bench.yaml": "campaign: {outline_trials: 0, reruns: 0}\nsearch: {ast: {top_k: 2}}"})
	for _, name := range config.Shipped(config.RoleScenario) {
		t.Run(name, func(t *testing.T) {
			test, listed := scenarios[name]
			if !listed {
				t.Fatal("this scenario needs an entry")
			}
			data := t.TempDir()
			expectLine(t, "", exitOK, "finding", append([]string{
				"run", "--scenario", name, "--config", bench, "--bus", "sim", "--seed", "1", "--data", data,
			}, strings.Fields(test.flags)...)...)
			if _, shown := followEvidence(t, data); !regexp.MustCompile(test.shows).MatchString(shown) {
				t.Errorf("no stimulus shows %s:\n%s", test.shows, shown)
			}
		})
	}
}

func TestACampaignThatIsJudgedAgainKeepsItsFindingsAndTheirEvidence(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	bench := writeBench(t, map[string]string{"bench.yaml": "campaign: {outline_trials: 6}"})
	expectLine(t, "", exitOK, "Outline", "run", "--config", bench, "--bus", "sim", "--seed", "1", "--data", data,
		"--trials", "8", "--fault", "window:-5010..0:-1000..0:ecu_hang")
	played, _ := followEvidence(t, data)
	expectLine(t, "", exitOK, "Stored as campaign 2", "judge", "--campaign", "1", "--data", data)
	judged, _ := followEvidence(t, data)
	if !judged.Complete || judged.Failures != played.Failures+played.OutlineFailures || judged.Findings[0].Rule != played.Findings[0].Rule {
		t.Errorf("got %+v with %d failures: %s\nwant %s", judged.Completeness, judged.Failures, judged.Findings[0].Rule, played.Findings[0].Rule)
	}
}

func TestAFindingOfOneRigReplaysOnThatRigsECU(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	daemon, url := startHub(t, "serve", "--data", data, "--listen", "127.0.0.1:0", "--trials", "0", "--seed", "1", "--paused")
	// The sound rig joins first, so the campaign's own bench is that one.
	var workers []*background
	for _, rig := range [][2]string{{"sound", "none"}, {"faulty", "window:-5010..10:-5010..10:no_record"}} {
		worker := startBackground(t, workerCommand(t, url, rig[0], t.TempDir(), "--bus", "sim", "--fault", rig[1]))
		worker.said("working for a campaign")
		workers = append(workers, worker)
		daemon.until("the campaign is bound", func() bool { return daemon.series()["edrbench_simulated"] == 1 })
	}
	expectExit(t, startBackground(t, edrbenchCommand(t, "resume", "--listen", daemon.address())), exitOK)
	daemon.until("a failure is stored", func() bool { return slices.Contains(playedOn(t, data, store.KindSearch), "faulty fail") })
	for _, p := range append(workers, daemon) {
		p.stop(syscall.SIGTERM)
		expectExit(t, p, exitOK)
	}
	summary, _ := followEvidence(t, data)
	if f := summary.Findings[0]; !strings.Contains(summary.Bench.ECU, "faults: none") || !strings.Contains(f.Replay, "--rig faulty") {
		t.Errorf("the campaign's ECU is %s, and the command is %s", summary.Bench.ECU, f.Replay)
	}
}
