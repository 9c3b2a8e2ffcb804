package cli

import (
	"bytes"
	"database/sql"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"edrbench/internal/store"
)

func benchFileIn(t *testing.T, folder, text string) string {
	t.Helper()
	path := filepath.Join(folder, "bench.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// releasedFolder copies a data folder that edrbench 261ed4b left when
// `run --bus sim --seed 1 --trials 30 --name released --fault dead-time` got SIGTERM.
func releasedFolder(t *testing.T) string {
	t.Helper()
	data := t.TempDir()
	if err := os.CopyFS(data, os.DirFS("testdata/unfinished-261ed4b")); err != nil {
		t.Fatal(err)
	}
	return data
}

func TestAnUnfinishedCampaignOfTheFirstReleaseResumes(t *testing.T) {
	data := releasedFolder(t)
	before := exportedResults(t, data)
	expectLine(t, "", exitOK, "resuming the campaign", "run", "--data", data)
	if after := exportedResults(t, data); len(before) == 0 || len(before) >= 30 || len(after) != 30 || !slices.Equal(after[:len(before)], before) {
		t.Errorf("the results were %q, and are %q", before, after)
	}
	// The default crash has changed since, and the campaign keeps its own.
	if shown := expectLine(t, "", exitOK, "Verdict: pass", "replay", "1", "--data", data); !regexp.MustCompile(`max_delta_v.* -15 `).MatchString(shown) {
		t.Errorf("the crash is not the one of 15 km/h:\n%s", shown)
	}

	daemon := startBackground(t, edrbenchCommand(t, "serve", "--bus", "sim", "--data", data, "--listen", "127.0.0.1:0",
		"--seed", "1", "--trials", "30", "--name", "released", "--fault", "dead-time"))
	daemon.until("it has chosen", func() bool { return regexp.MustCompile("has finished|starting a").MatchString(daemon.log()) })
	if strings.Contains(daemon.log(), "starting a") {
		t.Errorf("a changed default started another campaign:\n%s", daemon.log())
	}
}

func TestSecretsOfTheFirstReleaseLeaveTheFile(t *testing.T) {
	data := releasedFolder(t)
	path := filepath.Join(data, store.FileName)
	holdsSecret := func(file string) bool {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		return bytes.Contains(content, []byte("hunter2"))
	}
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	// The dropped table leaves a copy in free pages, as a cleared history does.
	_, err = db.ExecContext(t.Context(), `UPDATE campaigns SET plan = replace(plan, 'security.key_command","value":"', 'security.key_command","value":"[\"true\",\"hunter2\"]');
		INSERT INTO finished_plan SELECT 1, plan FROM campaigns; CREATE TABLE gone AS SELECT plan FROM campaigns; DROP TABLE gone`)
	if db.Close(); err != nil || !holdsSecret(path) {
		t.Fatal("the secret was not planted: ", err)
	}
	before := exportedResults(t, data)
	st, err := store.Open(data)
	if err != nil {
		t.Fatal(err)
	}
	if holdsSecret(path) || holdsSecret(path+"-wal") {
		t.Error("the secret is still on disk")
	}
	st.Close()

	const text = "diagnostics: {security: {key_command: [true, hunter2]}}"
	expectLine(t, "", exitUsage, "the arguments of the key command", "run", "--data", data, "--config", benchFileIn(t, t.TempDir(), strings.Replace(text, "2", "3", 1)))
	expectLine(t, "", exitOK, "resuming the campaign", "run", "--data", data, "--config", benchFileIn(t, t.TempDir(), text))
	if after := exportedResults(t, data); len(after) != 30 || !slices.Equal(after[:len(before)], before) {
		t.Errorf("the results were %q, and are %q", before, after)
	}
}

func TestAResumeKeepsTheEvidenceCap(t *testing.T) {
	data, file := t.TempDir(), benchFileIn(t, t.TempDir(), "campaign: {evidence_mb: 0}")
	daemon := serveSimulated(t, data, "--config", file, "--trials", "0", "--fault", "window:-5010..0:-5010..0")
	daemon.untilTested(1)
	daemon.stop(syscall.SIGTERM)
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}
	more := strconv.Itoa(len(exportedResults(t, data)) + 10)
	expectLine(t, "", exitOK, "resuming the campaign", "run", "--data", data, "--trials", more)
	if kept := exportedColumns(t, data, "trials", "has_trace"); slices.Contains(kept, "true") || len(kept) == 0 {
		t.Errorf("has_trace is %q", kept)
	}
}

// printedWords finds a command in a text, and splits it as a shell does.
func printedWords(t *testing.T, pattern, text string) []string {
	t.Helper()
	printed := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if printed == nil {
		t.Fatalf("no command in\n%s", text)
	}
	words, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\n' `+printed[1]).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(words)), "\n")
}

func TestAPrintedCommandReproducesItsFailure(t *testing.T) {
	for reason, fault := range map[string]string{"time_zero": "window:-5010..0:-5010..0:time_zero", "ecu_hang": "window:-5010..0:-5010..0:ecu_hang"} {
		t.Run(reason, func(t *testing.T) {
			folder := t.TempDir()
			data, file := filepath.Join(folder, "it's $HOME"), benchFileIn(t, folder, "stimulus: {margin: 0.17}")
			summary := expectLine(t, "", exitOK, reason, "run", "--bus", "sim", "--config", file, "--data", data, "--fault", fault, "--trials", "2", "--seed", "1")
			benchFileIn(t, folder, "sim: {faults: [none]}")

			verdict := "Verdict: fail (" + reason + ")"
			expectLine(t, "", exitFindings, verdict, append(printedWords(t, `edrbench (replay .*)`, summary), "--fail-on-finding")...)
			expectLine(t, "", exitFindings, verdict, "replay", exportedColumns(t, data, "archive", "trial")[0], "--data", data, "--fail-on-finding")

			page := html.UnescapeString(expectLine(t, "", exitOK, "edrbench trace", "report", "--data", data))
			expectLine(t, "", exitOK, "7F1#", printedWords(t, `edrbench (trace [^<]*)`, page)...)
		})
	}
}

func TestSecretsStayOutOfTheStoreAndOtherOnesAreRefused(t *testing.T) {
	const text = "diagnostics: {security: {key_command: [true, hunter2]}}\nxcp: {key_command: [true, hunter2]}\n" +
		"steps: {before_trial: [{command: [true, hunter2]}], erase: [{command: [true, hunter2]}]}\necu: {power_cycle: {command: [true, hunter2]}}"
	folder := t.TempDir()
	data, file := filepath.Join(folder, "data"), benchFileIn(t, folder, text)
	daemon := serveSimulated(t, data, "--config", file, "--trials", "0")
	daemon.untilTested(1)
	page, ok := daemon.get("/api/v1/campaigns/1")
	daemon.stop(syscall.SIGTERM)
	database, err := os.ReadFile(filepath.Join(data, store.FileName))
	if err != nil || !ok {
		t.Fatal(err, page)
	}
	shown := page + daemon.log() + expectLine(t, "", exitOK, "(hidden)", "report", "--data", data)
	expectLine(t, "", exitOK, "Verdict: pass", "replay", "1", "--data", data)

	benchFileIn(t, folder, strings.ReplaceAll(text, "hunter2", "hunter3"))
	shown += expectLine(t, "", exitUsage, "the arguments of the key command or of a step", "run", "--data", data)
	if strings.Contains(shown, "hunter") || bytes.Contains(database, []byte("hunter")) {
		t.Error("a secret got out")
	}
	benchFileIn(t, folder, text+"\n# a comment")
	expectLine(t, "", exitOK, "resuming the campaign", "run", "--data", data, "--trials", "1")
}

func TestAMissingInterfaceIsARigFault(t *testing.T) {
	const missing = "edrmissing0"
	data := t.TempDir()
	for _, command := range [][]string{{"run", "--data", data}, {"replay", "--control"}, {"read"}} {
		if said := expectLine(t, "", exitRigFault, missing, append(command, "--interface", missing)...); strings.Contains(said, "SIMULATED") {
			t.Errorf("%s fell back:\n%s", command[0], said)
		}
	}
	expectLine(t, "", exitUsage, "give --interface too", "read", "--diagnostics-interface", missing)
	daemon := startBackground(t, edrbenchCommand(t, "serve", "--interface", missing, "--data", data, "--listen", "127.0.0.1:0"))
	daemon.until("it waits", func() bool { return strings.Contains(daemon.log(), "the campaign waits for the rig") })
}
