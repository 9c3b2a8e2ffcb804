package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"edrbench/configs"
	shipped "edrbench/dbc"
	"edrbench/internal/input/suggest"
)

// BenchFileName is the name that Scaffold gives the bench file.
const BenchFileName = "bench.yaml"

// Scaffold writes a bench file, a DBC and a layout into a folder, and returns their paths. It
// overwrites nothing.
func Scaffold(folder, profileName string) ([]string, error) {
	if !slices.Contains(Shipped(profiles), profileName) {
		return nil, suggest.Unknown("profile", profileName, Shipped(profiles))
	}
	c := Config{Bench: Bench{Profile: profileName}}
	profile, _, err := c.ReadProfile()
	if err != nil {
		return nil, err
	}
	c.Layout = profile.Layout
	_, layout, err := c.ReadLayout()
	if err != nil {
		return nil, err
	}
	bench := strings.NewReplacer(
		"\nprofile: gb39732 # or cfr563, cfr563-20s, r160,", fmt.Sprintf("\nprofile: %s # %s,", profileName, strings.Join(Shipped(profiles), ", ")),
		"\nlayout: \"\"", "\nlayout: layout.yaml",
		"\ndbc: \"\"", "\ndbc: bench.dbc",
		"delay: 5100ms", fmt.Sprintf("delay: %dms", (profile.PreCrash.Window+100*time.Millisecond).Milliseconds()),
	).Replace(string(configs.Bench))

	files := []File{{Name: BenchFileName, Data: []byte(bench)}, {Name: "bench.dbc", Data: shipped.Reference}, {Name: "layout.yaml", Data: layout.Data}}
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
