// Package dbc embeds the reference bench's DBC file.
package dbc

import _ "embed"

// Reference describes the messages that the simulated ECU listens to by default.
//
//go:embed reference.dbc
var Reference []byte
