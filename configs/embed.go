// Package configs embeds the defaults that ship in the binary.
package configs

import "embed"

// Bench is the reference bench file, which also supplies the defaults.
//
//go:embed bench.yaml
var Bench []byte

// Shipped holds the regulation profiles, the record layouts and the scenarios.
//
//go:embed profiles layouts scenarios
var Shipped embed.FS
