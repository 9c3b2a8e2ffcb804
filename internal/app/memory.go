package app

import (
	"cmp"
	"fmt"

	"edrbench/internal/can/socketcan"
	"edrbench/internal/localize/acquire"
	"edrbench/internal/localize/symbols"
	"edrbench/internal/sim"
	"edrbench/internal/trial"
)

// Memory says how to capture the memory of the ECU that identified itself on an opened rig. The caller adds the failure.
func (b *Setup) Memory(opened *Opened, identified trial.Target) (acquire.Options, error) {
	c := b.Config
	options := acquire.Options{
		Settings: c.XCP, Tester: opened.Tester, Space: c.Search.Space,
		Link: acquire.Link{Bitrate: c.Bus.Bitrate, DataBitrate: c.Bus.DataBitrate, Shared: true},
	}
	if buses, wired := opened.Rig.Transport.(*interfaces); wired {
		// An interface that cannot be asked has the bench file's bitrates.
		link, _ := socketcan.Inspect(buses.diagnostics)
		if link.Up && c.XCP.FD && !link.FD {
			return options, fmt.Errorf("xcp.fd is set, and %s is not set up for CAN FD", link.Name)
		}
		options.Link = acquire.Link{
			Bitrate: cmp.Or(link.Bitrate, c.Bus.Bitrate), DataBitrate: cmp.Or(link.DataBitrate, c.Bus.DataBitrate),
			Shared: buses.diagnostics == buses.stimulus,
		}
	}
	var err error
	if identified.Simulated {
		options.Table, err = symbols.Parse(sim.A2L())
	} else if c.XCP.Symbols != "" {
		options.Table, err = symbols.Load(c.XCP.Symbols, c.Encoding)
	}
	if err != nil {
		return options, c.Blame(fmt.Errorf("xcp.symbols: %w", err))
	}
	return options, nil
}
