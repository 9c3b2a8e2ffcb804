package report

import (
	"fmt"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"edrbench/internal/conform"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Commands lead back to a stored trial. They work in any folder.
type Commands struct {
	// Replay plays the trial again, or judges it again if it was played elsewhere.
	Replay string `json:"replay"`
	// Trace prints its frames. It is empty if they were not kept.
	Trace string `json:"trace"`
}

// CommandsFor needs the campaign with the bench of the trial's rig.
func CommandsFor(c store.Campaign, played store.Trial) Commands {
	commands := Commands{Replay: replayTrial(c, played)}
	if played.HasTrace {
		commands.Trace = fmt.Sprintf("edrbench trace %d %s", played.ID, dataFlag(c))
	}
	return commands
}

func replayTrial(c store.Campaign, played store.Trial) string {
	if c.Mode == store.ModeLog {
		// edrbench has no rig with this ECU, and a replay would play on the simulated one.
		return fmt.Sprintf("edrbench judge --trial %d %s", played.ID, dataFlag(c))
	}
	command := replayCommand(c, fmt.Sprint(played.ID), played.Rig)
	switch locks := c.Conformance != nil && conform.Locks(played.Point); {
	case locks && c.Bench.Simulated:
		return command + " --allow-locking"
	case locks:
		// Pasting a command must not use up a real ECU.
		return command + " # this may lock records for good, and so needs --allow-locking"
	}
	return command
}

// replayInCampaign plays a point, or the crash alone, with the campaign's settings. rig is empty outside a fleet.
func replayInCampaign(c store.Campaign, what, rig string) string {
	if c.Mode == store.ModeLog {
		return fmt.Sprintf("edrbench judge --campaign %d %s", c.ID, dataFlag(c))
	}
	return fmt.Sprintf("%s --campaign %d", replayCommand(c, what, rig), c.ID)
}

// replayCommand names the bus, so that the reader sees where it sends. edrbench's simulator replays on the in-process bus.
func replayCommand(c store.Campaign, what, rig string) string {
	words := []string{"edrbench replay", what}
	if rig != "" {
		words = append(words, "--rig", shellescape.Quote(rig))
	}
	switch {
	case c.Bench.Bus == trial.BusProcess:
		words = append(words, "--bus process")
	case c.Bench.Simulated:
		words = append(words, "--bus sim")
	case c.Bench.Bus == trial.BusSocketCAN:
		words = append(words, "--bus socketcan --interface", shellescape.Quote(c.Bench.Interface))
	}
	return strings.Join(append(words, dataFlag(c)), " ")
}

func dataFlag(c store.Campaign) string {
	return "--data " + shellescape.Quote(filepath.Dir(c.Database))
}
