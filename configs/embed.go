// Package configs embeds the defaults that ship in the binary.
package configs

import "embed"

// Bench is the reference bench file, which also supplies the defaults.
//
//go:embed bench.yaml
var Bench []byte

// Shipped holds the regulation profiles and the record layouts.
//
//go:embed profiles layouts
var Shipped embed.FS
