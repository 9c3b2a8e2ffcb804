package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"edrbench/configs"
	shipped "edrbench/dbc"
	"edrbench/internal/can/dbc"
	"edrbench/internal/edr"
	"edrbench/internal/input/strictyaml"
	"edrbench/internal/input/suggest"
	"edrbench/internal/input/table"
	"edrbench/internal/input/userfile"
	"edrbench/internal/rig/stimulus"
)

// The roles of the files that describe a bench.
const (
	RoleBench   = "bench"
	RoleProfile = "profile"
	RoleLayout  = "layout"
	RoleDBC     = "dbc"
	RolePulse   = "pulse"
)

// The folders of configs.Shipped.
const (
	profiles  = "profiles"
	layouts   = "layouts"
	scenarios = "scenarios"
)

// File is a file as it was read, so that its hash is that of what was used.
type File struct {
	Role, Name string
	Data       []byte
	// Shipped marks a file that came out of the binary.
	Shipped bool
}

// ShippedPrefix marks, in a campaign's provenance, a file that came out of the binary.
const ShippedPrefix = "shipped:"

// Path names the file in a way that holds in any folder.
func (f File) Path() string {
	if f.Shipped {
		return ShippedPrefix + f.Name
	}
	absolute, _ := filepath.Abs(f.Name)
	return cmp.Or(absolute, f.Name)
}

// Shipped lists the names of the "profiles", "layouts" or "scenarios" in the binary.
func Shipped(folder string) []string {
	entries, _ := configs.Shipped.ReadDir(folder)
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	return names
}

// shippedOrOwn reads a file of the binary by its name, or else one of the user's by its path.
func (c *Config) shippedOrOwn(role, folder, name string) (File, error) {
	if data, err := configs.Shipped.ReadFile(folder + "/" + strings.ToLower(name) + ".yaml"); err == nil {
		return File{Role: role, Name: strings.ToLower(name), Data: data, Shipped: true}, nil
	}
	data, err := userfile.Read(name, strictyaml.MaxFileSize)
	if errors.Is(err, fs.ErrNotExist) && filepath.Ext(name) == "" {
		err = suggest.Unknown(role, filepath.Base(name), Shipped(folder))
	}
	if err != nil {
		return File{}, c.Blame(fmt.Errorf("%s: %w", role, err))
	}
	return File{Role: role, Name: name, Data: data}, nil
}

// ReadProfile loads the regulation.
func (c *Config) ReadProfile() (*edr.Profile, File, error) {
	file, err := c.shippedOrOwn(RoleProfile, profiles, c.Profile)
	if err != nil {
		return nil, file, err
	}
	profile, err := edr.ParseProfile(file.Name, file.Data)
	return profile, file, err
}

// ReadLayout loads the record layout.
func (c *Config) ReadLayout() (*edr.Layout, File, error) {
	file, err := c.shippedOrOwn(RoleLayout, layouts, c.Layout)
	if err != nil {
		return nil, file, err
	}
	layout, err := edr.ParseLayout(file.Name, file.Data)
	return layout, file, err
}

// ReadLogLayout loads the layout of the DSSAD's log.
func (c *Config) ReadLogLayout() (*edr.LogLayout, File, error) {
	file, err := c.shippedOrOwn(RoleLayout, layouts, c.Scenario.DSSAD.Layout)
	if err != nil {
		return nil, file, err
	}
	layout, err := edr.ParseLogLayout(file.Name, file.Data)
	return layout, file, err
}

// ReadDBC loads the DBC.
func (c *Config) ReadDBC() (*dbc.Database, File, error) {
	file := File{Role: RoleDBC, Name: "reference.dbc", Data: shipped.Reference, Shipped: true}
	var encoding userfile.Encoding
	if c.DBC != "" {
		data, err := userfile.Read(c.DBC, dbc.MaxFileSize)
		if err != nil {
			return nil, File{}, c.Blame(fmt.Errorf("dbc: %w", err))
		}
		file, encoding = File{Role: RoleDBC, Name: c.DBC, Data: data}, c.Encoding
	}
	database, err := dbc.Parse(file.Name, file.Data, encoding)
	return database, file, err
}

// ReadPulse loads the crash pulse. The half-sine has no file.
func (c *Config) ReadPulse() (stimulus.Pulse, *File, error) {
	crash := c.Stimulus.Crash
	if crash.File == "" {
		return stimulus.HalfSine(crash.DeltaV, crash.Duration), nil, nil
	}
	data, err := userfile.Read(crash.File, table.MaxFileSize)
	if err != nil {
		return nil, nil, c.Blame(fmt.Errorf("stimulus.crash.file: %w", err))
	}
	pulse, err := userfile.Parse(data, c.Encoding, stimulus.ParsePulse)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", crash.File, err)
	}
	return pulse, &File{Role: RolePulse, Name: crash.File, Data: data}, nil
}
