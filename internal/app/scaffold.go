package app

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"edrbench/configs"
	shipped "edrbench/dbc"
	"edrbench/internal/config"
	"edrbench/internal/edr"
	"edrbench/internal/input"
)

// Scaffold writes a bench file, a DBC and a layout into a folder, and returns their paths. It
// overwrites nothing.
func Scaffold(folder, profileName string) ([]string, error) {
	profiles, c := config.Shipped(config.RoleProfile), &Config{Source: config.Nothing().File}
	if err := input.OneOf("profile", profileName, profiles...); err != nil {
		return nil, err
	}
	profile, _, err := readYAML(c, config.RoleProfile, profileName, edr.ParseProfile)
	if err != nil {
		return nil, err
	}
	layout, err := config.ShippedOrOwn(config.RoleLayout, profile.Layout)
	if err != nil {
		return nil, err
	}
	bench := strings.NewReplacer(
		"\nprofile: gb39732 # or cfr563, cfr563-20s, r160,", fmt.Sprintf("\nprofile: %s # %s,", profileName, strings.Join(profiles, ", ")),
		"\nlayout: \"\"", "\nlayout: layout.yaml",
		"\ndbc: \"\"", "\ndbc: bench.dbc",
		"delay: 5100ms", fmt.Sprintf("delay: %dms", (profile.PreCrash.Window+100*time.Millisecond).Milliseconds()),
	).Replace(string(configs.Bench))

	files := []config.File{{Name: config.BenchFileName, Data: []byte(bench)}, {Name: "bench.dbc", Data: shipped.Reference}, {Name: "layout.yaml", Data: layout.Data}}
	var paths []string
	for _, file := range files {
		path := filepath.Join(folder, file.Name)
		if _, err := os.Lstat(path); err == nil {
			return nil, fmt.Errorf("%s exists already, so nothing was written; name another folder", path)
		}
		paths = append(paths, path)
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	for i, file := range files {
		if err := os.WriteFile(paths[i], file.Data, 0o666); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
