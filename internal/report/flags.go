package report

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// DataFlag names a campaign's data folder, for a shell in any folder.
func DataFlag(campaign store.Campaign) string {
	return "--data " + quoted(filepath.Dir(campaign.Database))
}

// BenchFlags let replay play a tuple with a campaign's stored settings. They are quoted for a shell.
func BenchFlags(campaign store.Campaign) string {
	return fmt.Sprintf("%s%s --campaign %d", busFlags(campaign.Bench), DataFlag(campaign), campaign.ID)
}

// replayFlags are those that replay needs for a stored trial.
func replayFlags(campaign store.Campaign) string {
	return busFlags(campaign.Bench) + DataFlag(campaign)
}

// busFlags show the reader where a command sends. For any simulated ECU that is the in-process bus.
func busFlags(bench trial.Target) string {
	switch {
	case bench.Simulated:
		return "--bus sim "
	case bench.Bus == trial.BusSocketCAN:
		return "--bus socketcan --interface " + quoted(bench.Interface) + " "
	}
	return ""
}

func quoted(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

var plainWord = regexp.MustCompile(`^[\w./:@-]+$`)
