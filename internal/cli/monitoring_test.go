//go:build peers

package cli

import (
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"edrbench/internal/app/daemon"
)

const (
	prometheusFolder = "../../configs/prometheus"
	dashboardFile    = "../../configs/grafana/edrbench.json"
)

// mustSucceed runs another program and returns what it said.
func mustSucceed(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, output)
	}
	return string(output)
}

func fileText(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestPromtoolPassesTheExamples(t *testing.T) {
	t.Parallel()
	mustSucceed(t, exec.Command("promtool", "check", "config", "--lint-fatal", prometheusFolder+"/prometheus.yml"))
	mustSucceed(t, exec.Command("promtool", "test", "rules", prometheusFolder+"/edrbench.rules.test.yml"))
}

// startPrometheus runs the shipped example against a daemon, at a faster pace.
func startPrometheus(t *testing.T, target string) *background {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(prometheusFolder)); err != nil {
		t.Fatal(err)
	}
	config := filepath.Join(folder, "prometheus.yml")
	example := fileText(t, config)
	if !strings.Contains(example, daemon.DefaultAddress) {
		t.Fatalf("the example does not scrape %s", daemon.DefaultAddress)
	}
	if err := os.WriteFile(config, []byte(strings.NewReplacer(daemon.DefaultAddress, target, "15s", "1s").Replace(example)), 0o600); err != nil {
		t.Fatal(err)
	}
	prometheus := startBackground(t, exec.Command("prometheus", "--config.file", config,
		"--storage.tsdb.path", filepath.Join(folder, "data"), "--web.listen-address", "127.0.0.1:0"))
	prometheus.until("it is ready", func() bool {
		_, ready := prometheus.get("/-/ready")
		return ready
	})
	return prometheus
}

// hasData reports whether a query gives at least one number.
func hasData(t *testing.T, prometheus *background, query string) bool {
	t.Helper()
	body, ok := prometheus.get("/api/v1/query?query=" + url.QueryEscape("("+query+") > -Inf"))
	var answer struct {
		Data struct{ Result []json.RawMessage }
	}
	if err := json.Unmarshal([]byte(body), &answer); err != nil || !ok {
		t.Fatalf("%s: %s", query, body)
	}
	return len(answer.Data.Result) > 0
}

func dashboardQueries(t *testing.T, instance string) (queries []string) {
	t.Helper()
	var dashboard struct {
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr string }
		}
	}
	if err := json.Unmarshal([]byte(fileText(t, dashboardFile)), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("the dashboard has no panels: %v", err)
	}
	variables := strings.NewReplacer("$instance", instance, "$__rate_interval", "1m")
	for _, panel := range dashboard.Panels {
		if len(panel.Targets) == 0 && panel.Type != "row" {
			t.Errorf("the panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			queries = append(queries, variables.Replace(target.Expr))
		}
	}
	return queries
}

// ruleSelectors lists every series that the rules read, with its label matchers.
func ruleSelectors(t *testing.T) []string {
	t.Helper()
	selector := regexp.MustCompile(`\b(up\b|process_\w+|(instance:)?edrbench_[\w:]+)(\{[^}]*\})?`)
	selectors := selector.FindAllString(fileText(t, prometheusFolder, "edrbench.rules.yml"), -1)
	if len(selectors) == 0 {
		t.Fatal("the rules read no series")
	}
	return slices.Compact(slices.Sorted(slices.Values(selectors)))
}

func TestPrometheusScrapesARunningCampaign(t *testing.T) {
	t.Parallel()
	daemon := serveSimulated(t, t.TempDir(), "--trials", "0")
	prometheus := startPrometheus(t, daemon.address())
	prometheus.until("it has seen the campaign advance, and evaluated the rules", func() bool {
		return hasData(t, prometheus, `changes(edrbench_campaign_trials[1m]) >= 2
			and on (instance) instance:edrbench_campaign_active:info
			and on (instance) ALERTS{alertname="EdrbenchNewFailure", alertstate="firing", simulated="1"}`)
	})

	for _, query := range append(dashboardQueries(t, daemon.address()), ruleSelectors(t)...) {
		// Only a fleet has series for each rig.
		if !hasData(t, prometheus, query) && !strings.Contains(query, "edrbench_rig_") {
			t.Errorf("no data: %s", query)
		}
	}
	if failed, _ := prometheus.get("/api/v1/rules"); strings.Contains(failed, `"lastError"`) {
		t.Errorf("a rule cannot be evaluated: %s", failed)
	}

	page, _ := daemon.get("/metrics")
	lint := exec.Command("promtool", "check", "metrics")
	lint.Stdin = strings.NewReader(page)
	mustSucceed(t, lint)
	for _, probe := range []string{"/healthz", "/readyz"} {
		if body, ok := daemon.get(probe); !ok {
			t.Errorf("%s: %s", probe, body)
		}
	}
}
