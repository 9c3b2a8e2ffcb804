package acquire

import (
	"cmp"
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
	ids := o.SlaveCANIDs()
	return o.Frame(ids[len(ids)-1], make([]byte, size))
}

// budget is how many DAQ packets can be sent in each period without delaying the stimulus.
// The slave sends on slaveIDs, the replies' first.
func (o Options) budget(slaveIDs []can.ID) (int, error) {
	packet, stimulus := o.fullPacket(), o.Rig.Stimulus
	if stimulus.Wiring.Outside != nil {
		return 0, errors.New("injection.mode: each pass must start at a set time, which the mode command cannot promise; use stream or parameters")
	}
	each, taken := can.FrameTime(&packet, o.Link.Bitrate, o.Link.DataBitrate), 0.0
	ids := []can.ID{o.Rig.Diagnostics.RequestCANID(), o.Rig.Diagnostics.ResponseCANID()}
	if o.Link.Shared {
		taken, ids = stimulus.Load(o.Link.Bitrate, o.Link.DataBitrate), append(ids, stimulus.Wiring.IDs()...)
	}
	for _, id := range append([]can.ID{o.CommandCANID()}, slaveIDs...) {
		if slices.Contains(ids, id) {
			return 0, fmt.Errorf("xcp: the id %v is in use for the stimulus or the diagnostics", id)
		}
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
	key, daqID := "xcp.response_id", slaveIDs[0]
	if len(slaveIDs) > 1 {
		key, daqID = "xcp.daq_ids", slices.MinFunc(slaveIDs[1:], func(a, b can.ID) int { return cmp.Compare(priority(a), priority(b)) })
	}
	if o.Link.Shared && priority(daqID) < priority(timed) {
		packets = min(packets, int(stimulus.TimingTolerance/each))
		if packets < fewestPackets {
			return 0, fmt.Errorf("%s: %v wins the bus against %v, and would delay the stimulus past its tolerance", key, daqID, timed)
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

// timekeeper counts the rig time of a capture, on the bus's clock.
type timekeeper struct {
	// starts has the start of every pass, and done counts those that were of use.
	starts []time.Duration
	done   int
	// expected is the length of a pass until there are some to go by.
	expected time.Duration
}

// passTime is what a pass usually costs, with its share of the passes that are played again.
func (k *timekeeper) passTime() time.Duration {
	const recent = 15
	var lengths []time.Duration
	for i := max(1, len(k.starts)-recent); i < len(k.starts); i++ {
		lengths = append(lengths, k.starts[i]-k.starts[i-1])
	}
	if len(lengths) == 0 {
		return k.expected
	}
	slices.Sort(lengths)
	return max(lengths[len(lengths)/2], grid) * time.Duration(len(k.starts)) / time.Duration(max(k.done, 1))
}

func (k *timekeeper) spent() time.Duration {
	if len(k.starts) == 0 {
		return 0
	}
	return k.starts[len(k.starts)-1] - k.starts[0] + k.passTime()
}

// passesLeft is how many more passes fit the rig time. A little is kept back for bad luck.
func (s *Session) passesLeft() int {
	const usable = 0.97
	return max(int((time.Duration(usable*float64(s.RigTime))-s.spent())/s.passTime()), 0)
}
