package findings

import (
	"regexp"
	"slices"
	"strings"

	"edrbench/internal/config"
	"edrbench/internal/sim"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// BenchArguments are the flags, each followed by its value, that set up a campaign's bench again. For any
// simulated ECU that is the in-process bus.
func BenchArguments(campaign store.Campaign) []string {
	var words []string
	for _, file := range campaign.Provenance.Files {
		name, shipped := strings.CutPrefix(file.Path, config.ShippedPrefix)
		switch {
		case file.Role == config.RoleBench && !shipped:
			words = append(words, "--config", name)
		case file.Role == config.RoleProfile && name != config.DefaultProfile:
			words = append(words, "--profile", name)
		}
	}
	if name := campaign.Provenance.Setting("scenario.name"); name != "" {
		words = append(words, "--scenario", name)
	}
	if name := campaign.Provenance.Setting("bus.diagnostics_interface"); name != "" && !campaign.Bench.Simulated {
		words = append(words, "--diagnostics-interface", name)
	}
	if bench := campaign.Bench; bench.Simulated {
		words = append(words, "--bus", string(config.BusSim))
		// The default faults go unsaid only where nothing else could have set others.
		if faults := sim.FaultsOf(bench.ECU); !slices.Equal(faults, sim.DefaultFaults()) || len(words) > 2 {
			for _, fault := range faults {
				words = append(words, "--fault", fault)
			}
		}
	} else if bench.Bus == trial.BusSocketCAN {
		words = append(words, "--bus", string(config.BusSocketCAN), "--interface", bench.Interface)
	}
	return words
}

// BenchFlags are the BenchArguments, quoted for a shell.
func BenchFlags(campaign store.Campaign) string {
	words := BenchArguments(campaign)
	for i, word := range words {
		words[i] = quoted(word)
	}
	return strings.Join(words, " ")
}

// replayFlags are those that replay needs for a stored trial.
func replayFlags(from *store.Store, campaign store.Campaign) string {
	return "--data " + quoted(from.Dir()) + " " + BenchFlags(campaign)
}

func quoted(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

var plainWord = regexp.MustCompile(`^[\w./:@-]+$`)
