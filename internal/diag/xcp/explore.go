package xcp

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
)

// The longest header of a DAQ packet, and the longest timestamp.
const longestHeader, longestTimestamp = 4, 4

// Explore finds by trial what a slave without the DAQ info commands does not tell: the sizes of its
// entries, and where in a packet the data starts. Data read from the wrong place would look like any other.
// The memory is what will be measured, and period is that of the event. The spare memory is only read if
// the other holds no value to look for in a packet, as is common while an ECU is idle.
func (m *Master) Explore(ctx context.Context, memory, spare []Block, period time.Duration) error {
	l := &m.limits
	if !l.guessedHeader && !l.guessedResolution {
		return nil
	}
	if l.guessedResolution {
		if err := m.findEntrySizes(ctx, memory); err != nil {
			return err
		}
	}
	for _, blocks := range [][]Block{memory, spare} {
		if found, err := m.findByContent(ctx, blocks, period); found || err != nil {
			return err
		}
	}
	// Without known content, the lengths tell, unless the slave pads its packets.
	switch seen, err := m.twoPackets(ctx, alignedStart(memory[0], l.Granularity), period); {
	case err != nil:
		return err
	case len(seen[0]) == 0 || len(seen[1]) == 0:
		return ErrNoPackets
	case len(seen[1][0]) < can.MaxClassicLen && m.adopt(len(seen[0][0])-l.Granularity, len(seen[1][0])-l.Granularity):
		return nil
	}
	return fmt.Errorf("%w: it does not tell the layout of its DAQ packets, and no known value could be found in them; "+
		"that takes UPLOAD, and a steady value above 1 in xcp.regions or xcp.symbols", ErrUnsupported)
}

// findByContent uploads some values, and looks for them in the packets that measure them.
func (m *Master) findByContent(ctx context.Context, memory []Block, period time.Duration) (found bool, _ error) {
	landmarks, err := m.landmarks(ctx, memory)
	for _, mark := range landmarks {
		seen, err := m.twoPackets(ctx, mark.Block, period)
		if err != nil || m.adopt(startOf(seen[0], mark.data), startOf(seen[1], mark.data)) {
			return err == nil, err
		}
	}
	return false, err
}

// adopt takes the places of the data in the first and the second packet, if a slave can have them.
func (m *Master) adopt(first, second int) bool {
	l, timestamp := &m.limits, first-second
	if second < 1 || second > longestHeader || !slices.Contains([]int{0, 1, 2, longestTimestamp}, timestamp) || first+l.Granularity > l.PacketSize ||
		!l.guessedHeader && second != l.header {
		return false
	}
	l.header, l.timestamp, l.guessedHeader, l.guessedResolution = second, timestamp, false, false
	return true
}

// alignedStart is size bytes from the start of a block, or from just before it.
func alignedStart(block Block, size int) Block {
	return Block{block.Address - block.Address%ChecksumAlignment, size}
}

// findEntrySizes tries the smallest and the largest entry on a list that is never started.
func (m *Master) findEntrySizes(ctx context.Context, memory []Block) error {
	l, largest := &m.limits, slices.MaxFunc(memory, func(a, b Block) int { return a.Size - b.Size })
	firstAccepted := func(sizes ...int) (size int, err error) {
		for _, size = range sizes {
			if _, err = m.configure(ctx, [][]Block{{alignedStart(largest, size)}}); !Unavailable(err) {
				break
			}
		}
		return size, err
	}
	var err error
	if l.Granularity, err = firstAccepted(1, 2, 4); err != nil {
		return err
	}
	sizes := slices.DeleteFunc([]int{(l.PacketSize - 1) / l.Granularity * l.Granularity, 8, 6, 4, 2}, func(size int) bool {
		return size >= l.PacketSize || size%l.Granularity != 0
	})
	l.entrySize, err = firstAccepted(append(sizes, l.Granularity)...)
	return err
}

// landmark is an entry whose content can be told from a packet's other bytes.
type landmark struct {
	Block
	data []byte
}

// landmarks looks through the start of the memory for some. It finds none in a slave without UPLOAD.
func (m *Master) landmarks(ctx context.Context, memory []Block) ([]landmark, error) {
	const wanted, stride, mostBytes = 12, 64, 64 << 10
	// Packets are numbered with the first two, and padded with the others.
	const commonBytes = "\x00\x01\x55\xAA\xCC\xFF"
	var found []landmark
	size, read := m.limits.Granularity, 0
	for _, block := range memory {
		for at := 0; at < block.Size && len(found) < wanted && read < mostBytes; at, read = at+stride, read+stride {
			part := alignedStart(Block{Address: block.Address + uint32(at)}, min(stride, block.Size-at))
			data, err := m.Upload(ctx, part)
			if IsRefusal(err, CodeAccessDenied) {
				break
			}
			if Unavailable(err) {
				return found, nil
			} else if err != nil {
				return nil, err
			}
			// Neighbours often change together, so a few of each part are enough.
			for i, limit := 0, len(found)+wanted/3; i+size <= len(data) && len(found) < limit; i += size {
				if bytes.IndexByte([]byte(commonBytes), data[i]) < 0 {
					found = append(found, landmark{Block{part.Address + uint32(i), size}, data[i:][:size]})
				}
			}
		}
	}
	return found, nil
}

// twoPackets measures an entry in the first and in the second packet of a list, for some periods.
func (m *Master) twoPackets(ctx context.Context, entry Block, period time.Duration) (seen [2][][]byte, err error) {
	const periods = 8
	samples, err := m.start(ctx, [][]Block{{entry}, {entry}})
	if err != nil {
		return seen, err
	}
	err = Listen(ctx, m.bus, m.bus.Now()+periods*period, func(event *can.Event) bool {
		if packet := event.Frame.Payload(); !event.Echo && len(packet) > 0 && slices.Contains(samples.ids, event.Frame.ID) {
			if number := int(packet[0]) - samples.first; number == 0 || number == 1 {
				seen[number] = append(seen[number], slices.Clone(packet))
			}
		}
		return true
	})
	return seen, err
}

// startOf is the only place after the packet's number at which all packets hold data, or else -1.
func startOf(packets [][]byte, data []byte) int {
	start := -1
	for at := 1; at <= longestHeader+longestTimestamp && len(packets) > 0; at++ {
		if slices.ContainsFunc(packets, func(packet []byte) bool { return !bytes.HasPrefix(packet[min(at, len(packet)):], data) }) {
			continue
		}
		if start >= 0 {
			return -1
		}
		start = at
	}
	return start
}
