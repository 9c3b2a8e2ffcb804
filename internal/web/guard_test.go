package web

import (
	"net/http"
	"strings"
	"testing"

	"edrbench/internal/config"
)

func TestGuard(t *testing.T) {
	const pause, status = "POST " + Prefix + "/pause", "GET " + Prefix + "/status"
	type attempt struct {
		route   string
		headers []string
		status  int
		part    string
	}
	everywhere := []attempt{
		{"GET /", nil, 200, "<title>edrbench"},
		{status, []string{"Host", "localhost:9732"}, 200, "paused"},
		{status, []string{"Host", "[::1]:9732"}, 200, "paused"},
		{status, []string{"Host", "other.example"}, 403, "not this machine"},
		{"GET /", []string{"Host", "bench1.other.example"}, 403, "not this machine"},
		{"GET /metrics", []string{"Host", "other.example"}, 200, "edrbench_"},
		{"GET /healthz", []string{"Host", "other.example"}, 200, "ok"},
		{"GET /readyz", []string{"Host", "other.example"}, 200, "ok"},
		{pause, []string{"Origin", "http://other.example", "Authorization", "Bearer secret"}, 403, "another origin"},
		{pause, []string{"Sec-Fetch-Site", "same-site", "Authorization", "Bearer secret"}, 403, "another origin"},
		{"POST " + Prefix + "/campaigns/check", nil, 200, "problems"},
	}
	for name, test := range map[string]struct {
		guard    Guard
		attempts []attempt
	}{
		"loopback": {Guard{}, []attempt{
			{pause, []string{"Sec-Fetch-Site", "same-origin"}, 200, "paused"},
			{status, []string{"Host", "192.0.2.1"}, 403, "not this machine"},
		}},
		"exposed": {Guard{Exposed: true, Names: []string{"", "bench1"}}, []attempt{
			{status, []string{"Host", "192.0.2.1:9732"}, 200, "paused"},
			{status, []string{"Host", "Bench1.:9732"}, 200, "paused"},
			{pause, []string{"Authorization", "Bearer "}, 403, config.EnvToken},
		}},
		"with a token": {Guard{Exposed: true, Token: "secret"}, []attempt{
			{pause, nil, 401, config.EnvToken},
			{"DELETE " + Prefix + "/campaigns", []string{"Authorization", "Bearer secre"}, 401, "is not the daemon's"},
			{pause, []string{"Authorization", "Bearer secret"}, 200, "paused"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			d := startDaemon(t, test.guard)
			for _, a := range append(test.attempts, everywhere...) {
				if got, text, _ := d.request(a.route, "", a.headers...); got != a.status || !strings.Contains(text, a.part) {
					t.Errorf("%s %q: got %d %.200s, want %d with %q", a.route, a.headers, got, text, a.status, a.part)
				}
			}
			if got, _, header := d.request("GET /js/main.js", ""); got != http.StatusOK || header.Get("Content-Security-Policy") != consolePolicy {
				t.Errorf("got %d with the headers %v", got, header)
			}
		})
	}
}
