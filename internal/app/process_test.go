package app_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"edrbench/internal/app"
	"edrbench/internal/app/apptest"
	"edrbench/internal/rig"
	"edrbench/internal/trial"
)

// diesOnce is an ECU that refuses every request. At its first start, the first request kills it.
const diesOnce = `
while read time word; do
  case $word in
  7F1#*) mkdir "$0" 2>/dev/null && { echo "null pointer" >&2; exit 4; }
         service=${word#7F1#??}; reply=7F9#037F${service%????????????}31;;
  poll)  [ -z "$reply" ] || echo "$time $reply"; reply=; echo "(9999.0) next";;
  esac
done`

func TestAProgramThatDiedIsStartedAgain(t *testing.T) {
	benchFile := fmt.Sprintf("bus: {kind: process, command: [sh, -c, %q, %q]}", diesOnce, filepath.Join(t.TempDir(), "died"))
	core, log := observer.New(zap.InfoLevel)
	opened, err := apptest.MustCompile(t, benchFile).Open(app.Use{Log: zap.New(core)})
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	_, err = opened.Identify(t.Context())
	if err == nil || rig.FaultOf(err).Reason != trial.ReasonLinkDown || !strings.Contains(err.Error(), "exit status 4") {
		t.Errorf("at first: %v", err)
	}
	if log.FilterMessage("null pointer").Len() != 1 {
		t.Errorf("its standard error is not in the log: %v", log.All())
	}
	target, err := opened.Identify(t.Context())
	if err != nil || target.Bus != trial.BusProcess || !target.Simulated || target.OwnSimulator() {
		t.Errorf("then: %+v, %v", target, err)
	}
}

// A replay names the bus with a flag, and loads these settings before it finds the campaign's bench file.
func TestTheProgramIsNeededOnlyToOpenTheBus(t *testing.T) {
	_, err := apptest.MustCompile(t, "bus: {kind: process}").Open(app.Use{Log: zap.NewNop()})
	if err == nil || !strings.Contains(err.Error(), "bus.command: the process bus needs a program") {
		t.Error(err)
	}
}
