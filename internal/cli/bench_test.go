package cli

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"edrbench/internal/search/benchmark"
)

func TestBenchShowsAllStrategiesSideBySide(t *testing.T) {
	table, stderr, err := runSearchCommand(newBenchCommand(), "", "--seeds", "2", "--cycles", "10")
	if err != nil || stderr != "" {
		t.Fatalf("got %v, and %q on standard error", err, stderr)
	}
	for _, row := range []string{
		`Coverage .* ea +boundary +random`,
		`largest gap after cycle 10( +\d+ ms){3}`,
		`all regions( +\d+ % \(\d+-\d+\)){3}`,
		`map F1( +[01]\.\d\d){3}`,
		`cycles done( +2){3}`,
	} {
		if !regexp.MustCompile(row + "\n").MatchString(table) {
			t.Errorf("no row matches %s in\n%s", row, table)
		}
	}
}

func TestBenchWritesJSONForTheChosenStrategies(t *testing.T) {
	out, _, err := runSearchCommand(newBenchCommand(), "",
		"--json", "--seeds", "2", "--seed", "7", "--cycles", "5", "--strategy", "random", "--strategy", "ea")
	var report benchmark.Report
	if err != nil || json.Unmarshal([]byte(out), &report) != nil {
		t.Fatalf("got %q, %v", out, err)
	}
	if s := report.Strategies; report.FirstSeed != 7 || len(s) != 2 || s[0].Name != "random" || len(s[1].Regions[2].FoundByCycle) != 5 {
		t.Errorf("got %s", out)
	}
}

func TestBenchRefusesAHugeJob(t *testing.T) {
	_, _, err := runSearchCommand(newBenchCommand(), "", "--seeds", "1000", "--cycles", "25000")
	if exitStatus(err) != exitUsage || !strings.Contains(err.Error(), "the limit is") {
		t.Errorf("got %v", err)
	}
}
