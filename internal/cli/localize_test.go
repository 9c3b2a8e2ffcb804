package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"edrbench/internal/localize"
	"edrbench/internal/localize/localizetest"
)

func savedCaptures(t *testing.T, c localizetest.Case) string {
	t.Helper()
	dir := t.TempDir()
	if err := c.Set.Save(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func localizeOutput(t *testing.T, args ...string) (string, error) {
	var out bytes.Buffer
	cmd := newLocalizeCommand()
	cmd.SetArgs(args)
	cmd.SetOut(&out)
	cmd.SetErr(&bytes.Buffer{})
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

func TestLocalizeShowsBothMethodsSideBySide(t *testing.T) {
	picture := filepath.Join(t.TempDir(), "updates.svg")
	out, err := localizeOutput(t, "--captures", savedCaptures(t, localizetest.Lamps(5)[0]), "--svg", picture)
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{
		`Time +240 ms \(frame 44\) +230 ms \(frame 43\)`, `Sequence +turn, 3 of 5 +turn, 4 of 5: disconnected`,
		`Candidates +1 0x00002F7F turn_output +R1 0x00002F7F turn_output`, `1 turn_output +stays 3 at 240 ms, passing 1`,
	} {
		if !regexp.MustCompile(line).MatchString(out) {
			t.Errorf("no %s in\n%s", line, out)
		}
	}
	if drawn, _ := os.ReadFile(picture); !bytes.Contains(drawn, []byte("1. turn_output")) {
		t.Errorf("the picture is %q", drawn)
	}
}

func TestLocalizeKeepsTheResultWithAFinding(t *testing.T) {
	data, captures := folderInUse(t), savedCaptures(t, localizetest.Window(0)[1])
	out, err := localizeOutput(t, "--captures", captures, "--data", data, "--finding", "1", "--json")
	if err != nil {
		t.Fatal(err)
	}
	var printed struct {
		Candidates []struct {
			Symbol, Address string
			Rank            int
		}
	}
	if err := json.Unmarshal([]byte(out), &printed); err != nil {
		t.Fatal(err)
	}
	if first := printed.Candidates[0]; first.Symbol != "reverse_goal" || first.Address != "0x400000F3" || first.Rank != 1 {
		t.Errorf("got %+v", first)
	}
	if kept, err := localize.Results(data, 2); err != nil || len(kept) != 1 || kept[0].Origin.Finding != 1 {
		t.Errorf("kept %v, %v", kept, err)
	}
	if _, err := localizeOutput(t, "--captures", captures, "--data", data, "--finding", "2"); err == nil || !strings.Contains(err.Error(), "no finding 2") {
		t.Errorf("got %v", err)
	}
}
