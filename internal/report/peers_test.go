//go:build peers

package report

import (
	"os/exec"
	"strings"
	"testing"

	"edrbench/internal/store"
)

func TestPythonReadsTheJUnit(t *testing.T) {
	python := exec.Command("/usr/bin/python3", "-c", `import sys, xml.etree.ElementTree as tree
suite = tree.parse(sys.stdin.buffer).find("testsuite")
print(suite.get("name"), suite.get("tests"), len(suite.findall("testcase")), len(suite.findall("testcase/failure")))`)
	python.Stdin = strings.NewReader(story{passes: 3, failures: 1, end: store.EndTrials}.write(t, JUnit))
	got, err := python.CombinedOutput()
	if want := "[SIMULATED ECU] Trivial event before a crash: " + hostileName + " 6 6 1\n"; err != nil || string(got) != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
