package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"edrbench/configs"
	"edrbench/internal/input"
	"edrbench/internal/input/strictyaml"
	"edrbench/internal/input/suggest"
	"edrbench/internal/input/userfile"
)

// The roles of the files that describe a bench.
const (
	RoleBench   = "bench"
	RoleProfile = "profile"
	RoleLayout  = "layout"
	RoleDBC     = "dbc"
	RolePulse   = "pulse"
	// RoleScenario is a partial bench file that lies between the defaults and the user's own.
	RoleScenario = "scenario"
)

// BenchFileName is the name that init gives the bench file.
const BenchFileName = "bench.yaml"

// File is a file as it was read, so that its hash is that of what was used.
type File struct {
	Role, Name string
	Data       []byte
	// Shipped marks a file that came out of the binary.
	Shipped bool
}

// Path names the file in a way that holds in any folder.
func (f File) Path() string {
	if f.Shipped {
		return "shipped:" + f.Name
	}
	absolute, _ := filepath.Abs(f.Name)
	return cmp.Or(absolute, f.Name)
}

// Blame puts the name of a user's file before an error.
func (f File) Blame(err error) error {
	if f.Shipped {
		return err
	}
	return input.Under(f.Name, err)
}

// Shipped lists the names of the profiles, layouts or scenarios in the binary.
func Shipped(role string) []string {
	entries, _ := configs.Shipped.ReadDir(role + "s")
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	return names
}

// ShippedOrOwn reads a file of the binary by its name, or else one of the user's by its path.
func ShippedOrOwn(role, name string) (File, error) {
	if data, err := configs.Shipped.ReadFile(role + "s/" + strings.ToLower(name) + ".yaml"); err == nil {
		return File{Role: role, Name: strings.ToLower(name), Data: data, Shipped: true}, nil
	}
	data, err := userfile.Read(name, strictyaml.MaxFileSize)
	if errors.Is(err, fs.ErrNotExist) && filepath.Ext(name) == "" {
		err = suggest.Unknown(role, filepath.Base(name), Shipped(role))
	}
	return File{Role: role, Name: name, Data: data}, input.Under(role, err)
}

// SHA256 is the hash of the content, in hexadecimal.
func (f File) SHA256() string { return fmt.Sprintf("%x", sha256.Sum256(f.Data)) }
