package acquire

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/xcp"
)

// fewestPackets is how many packets the widest variable needs.
const fewestPackets = 2

// Link is the bus that XCP runs on.
type Link struct {
	Bitrate, DataBitrate int
	// Shared is set if the stimulus is on it too.
	Shared bool
}

func (o Options) fullPacket() can.Frame {
	size := can.MaxClassicLen
	if o.FD {
		size = can.MaxFDLen
	}
	return o.Frame(o.ResponseCANID(), make([]byte, size))
}

// budget is how many DAQ packets can be sent in each period without delaying the stimulus.
func (o Options) budget() (int, error) {
	packet, stimulus := o.fullPacket(), o.Rig.Stimulus
	if stimulus.Wiring.Outside != nil {
		return 0, errors.New("injection.mode: each pass must start at a set time, which the mode command cannot promise; use stream or parameters")
	}
	each, taken := can.FrameTime(&packet, o.Link.Bitrate, o.Link.DataBitrate), 0.0
	ids := []can.ID{o.Rig.Diagnostics.RequestCANID(), o.Rig.Diagnostics.ResponseCANID()}
	if o.Link.Shared {
		taken, ids = stimulus.Load(o.Link.Bitrate, o.Link.DataBitrate), append(ids, stimulus.Wiring.IDs()...)
	}
	if slices.Contains(ids, o.CommandCANID()) || slices.Contains(ids, o.ResponseCANID()) {
		return 0, fmt.Errorf("xcp: the id %v or %v is in use for the stimulus or the diagnostics", o.CommandCANID(), o.ResponseCANID())
	}
	packets := min(int(time.Duration((o.MaxLoad-taken)*float64(o.Period))/each), xcp.MaxPackets)
	if packets < fewestPackets {
		return 0, fmt.Errorf("xcp.max_load: %.0f %% leaves no room for DAQ beside the %.0f %% of the cyclic frames", 100*o.MaxLoad, 100*taken)
	}
	var timed can.ID
	if wires := stimulus.Wiring; wires.Acceleration != nil {
		timed = wires.Acceleration.Message.ID
	} else {
		timed = wires.Request.Message.ID
	}
	// A period's packets come in one burst, and all of it goes before a frame that loses the arbitration.
	if o.Link.Shared && priority(o.ResponseCANID()) < priority(timed) {
		packets = min(packets, int(stimulus.TimingTolerance/each))
		if packets < fewestPackets {
			return 0, fmt.Errorf("xcp.response_id: %v wins the bus against %v, and would delay the stimulus past its tolerance", o.ResponseCANID(), timed)
		}
	}
	return packets, nil
}

// priority is lower for the id that wins the arbitration.
func priority(id can.ID) uint32 {
	const extension = 18
	if id.Extended {
		return id.Value
	}
	return id.Value << extension
}
