//go:build cankernel

package cli

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"edrbench/internal/campaign"
	"edrbench/internal/can"
	"edrbench/internal/store"
	"edrbench/internal/trial"
	"edrbench/internal/web"
)

// steered is `edrbench serve` as a program that uses its API sees it.
type steered struct {
	*background
	api string
}

func serveOnVcan0(t *testing.T, flags string) steered {
	t.Helper()
	daemon := startBackground(t, edrbenchCommand(t, strings.Fields("serve --listen 127.0.0.1:0"+onVcan0+flags)...))
	return steered{daemon, "http://" + daemon.address() + web.Prefix}
}

func (s steered) statusIn(response *http.Response, err error) (status campaign.Status) {
	s.t.Helper()
	noError(s.t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		s.t.Fatalf("%s: %s\n%s", response.Request.URL, response.Status, s.log())
	}
	noError(s.t, json.NewDecoder(response.Body).Decode(&status))
	return status
}

func (s steered) command(route string) campaign.Status {
	s.t.Helper()
	return s.statusIn(http.Post(s.api+route, "application/json", strings.NewReader(`{"campaign":1}`)))
}

func (s steered) untilStatus(what string, holds func(campaign.Status) bool) (status campaign.Status) {
	s.t.Helper()
	s.until(what, func() bool {
		time.Sleep(90 * time.Millisecond) // each request costs an emulated machine dearly
		status = s.statusIn(http.Get(s.api + "/status"))
		return holds(status)
	})
	return status
}

// untilProblem waits for what the console shows as a banner.
func (s steered) untilProblem(kind trial.IncidentKind, detail string) {
	s.t.Helper()
	status := s.untilStatus(string(kind), func(now campaign.Status) bool { return now.Problem != nil && now.Problem.Kind == kind })
	if _, ready := s.get("/readyz"); ready || !strings.Contains(status.Problem.Detail, detail) || status.Tested != 0 {
		s.t.Errorf("ready is %t with the problem %+v, after %d tests", ready, status.Problem, status.Tested)
	}
}

func TestKernelSteeringInTheMiddleOfATrial(t *testing.T) {
	t.Setenv("EDRBENCH_CAMPAIGN_MAX_BACKOFF", "200ms")
	data, bench := t.TempDir(), " --config "+briefBenchWith(t, impatient)
	// Each trivial event lasts long enough for a command to arrive during it.
	suite := filepath.Join(data, "suite.csv")
	noError(t, os.WriteFile(suite, []byte("t_start,t_end\n-900,-300\n-850,-350\n"), 0o600))
	flags := bench + " --data " + data + " --suite " + suite
	powerOn := func(fault string) (powerOff func()) {
		ecu := launchSim(t, "--interface vcan0 --fault "+fault+bench)
		return func() {
			ecu.signal(t, syscall.SIGKILL)
			<-ecu.ended
		}
	}
	awaitTrial := func() {
		sensor := watch(t, "vcan0", sensorID())
		defer sensor.Close()
		awaitTrivialEvent(t, sensor)
	}
	paused := func(s campaign.Status) bool { return s.State == campaign.StatePaused }

	powerOff, daemon := powerOn("none"), serveOnVcan0(t, flags+" --paused")
	daemon.untilStatus("the control trial has passed", paused)
	daemon.command("/step")
	awaitTrial()
	daemon.stop(syscall.SIGKILL)

	powerOff()
	daemon = serveOnVcan0(t, flags)
	daemon.untilStatus("it has restarted", paused)
	daemon.command("/resume")
	daemon.untilProblem(trial.IncidentRigFault, "did not answer")
	powerOff = powerOn("dead-time")
	daemon.untilProblem(trial.IncidentBenchChanged, "dead-time")
	powerOff()
	powerOn("none")
	daemon.untilStatus("the rig works again", func(s campaign.Status) bool { return s.Problem == nil })

	awaitTrial()
	if s := daemon.command("/pause"); s.State != campaign.StatePausing || s.Tested != 0 || !s.Resumed {
		t.Fatalf("a pause in the trial that was killed before gave %+v", s)
	}
	if s := daemon.untilStatus("it has paused", paused); s.Tested != 1 {
		t.Fatalf("the trial in progress did not get its verdict: %+v", s)
	}

	daemon.command("/step")
	awaitTrial()
	if s := daemon.command("/stop"); s.End != store.EndStopped || s.Complete || !strings.Contains(s.Shortfall, "only 1 of the suite's 2") {
		t.Errorf("a stop in the second trial gave %+v", s)
	}
	sensor := watch(t, "vcan0", sensorID())
	// The trivial event would last 500 frames.
	const longest = 200
	for frames, event := 0, (can.Event{}); frames == 0 || accelerating(event); frames++ {
		if noError(t, sensor.Receive(sensor.Now()+time.Minute, &event)); frames > longest {
			t.Fatal("the trivial event goes on after the stop")
		}
	}
	h := readHistory(t, data)
	if want := (trial.Point{Start: -900, End: -300}); len(h.archive) != 1 || h.archive[0].Point != want || h.archive[0].Verdict != trial.Pass {
		t.Errorf("only the one whole trial may have a verdict, and it passes: %+v", h.archive)
	}
	if len(h.incidents) == 0 || slices.ContainsFunc(h.incidents, func(incident trial.Incident) bool { return incident.Ended.IsZero() }) {
		t.Errorf("the outage must be on record, and over: %+v", h.incidents)
	}
}
