package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const listedDBC = `BO_ 2147483939 Crash: 3 Bench
 SG_ Page M : 16|2@1+ (1,0) [0|0] "" ECU
 SG_ Acceleration m1 : 7|16@0- (0.01,0) [-300|300] "g" ECU
BO_ 16 Empty: 0 Bench
BO_ 3221225472 VECTOR__INDEPENDENT_SIG_MSG: 0 Vector__XXX
 SG_ Orphan : 0|8@1+ (1,0) [0|0] "" ECU
BA_ "GenMsgCycleTime" BO_ 2147483939 1;
VAL_ 2147483939 Page 1 "Live` + "\x1b" + `[2J";
`

func runDBCCommand(t *testing.T, content string, flags ...string) (stdout, stderr string, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bus.dbc")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	var out, messages strings.Builder
	cmd := newDBCCommand()
	cmd.SetArgs(append(flags, path))
	cmd.SetOut(&out)
	cmd.SetErr(&messages)
	err = cmd.Execute()
	return out.String(), messages.String(), err
}

func TestDBCListsTheFile(t *testing.T) {
	got, stderr, err := runDBCCommand(t, listedDBC)
	want := `Crash: id 0x00000123, length 3, extended, every 1ms
  Page          16|2  little-endian  unsigned  (1,0)     0 to 3; multiplexer; 1=Live [2J
  Acceleration  7|16  big-endian     signed    (0.01,0)  -300 to 300 g; when Page is 1

Empty: id 0x010, length 0

messages: 2, signals: 2
`
	if diff := cmp.Diff(want, got); diff != "" || stderr != "" || err != nil {
		t.Error(diff, stderr, err)
	}
}

func TestDBCPrintsJSONAndSummarisesWarningsApart(t *testing.T) {
	flawed := listedDBC + strings.Repeat("stray\n", dbcWarningsShown+2)
	stdout, stderr, err := runDBCCommand(t, flawed, "--json")
	if err != nil {
		t.Fatal(err)
	}
	type signal struct{ Name string }
	type message struct {
		Name       string
		ID, Length int
		Extended   bool
		Signals    []signal
	}
	var got struct{ Messages []message }
	if err := json.Unmarshal([]byte(stdout), &got); err != nil {
		t.Fatal(err)
	}
	want := []message{{"Crash", 0x123, 3, true, []signal{{"Page"}, {"Acceleration"}}}, {"Empty", 16, 0, false, []signal{}}}
	if diff := cmp.Diff(want, got.Messages); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(stderr, "bus.dbc line 9: skipped") || !strings.HasSuffix(stderr, "2 more; --all-warnings prints them\n") {
		t.Error(stderr)
	}
	if _, stderr, _ = runDBCCommand(t, flawed, "--all-warnings"); strings.Count(stderr, "skipped") != dbcWarningsShown+2 {
		t.Error(stderr)
	}
}

func TestDBCRefusesAnotherKindOfFile(t *testing.T) {
	if _, _, err := runDBCCommand(t, "time,g\n"); err == nil || !strings.Contains(err.Error(), "bus.dbc: not a DBC file") {
		t.Error(err)
	}
}
