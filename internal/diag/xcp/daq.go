package xcp

import (
	"context"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
)

// MaxPackets keeps a list's packet numbers clear of the overload bit and of the replies.
const MaxPackets = packetService - overloadBit

// Block is a stretch of the ECU's memory.
type Block struct {
	Address uint32
	Size    int
}

// Limits is what a slave tells of its DAQ.
type Limits struct {
	BigEndian  bool
	PacketSize int
	// Granularity divides the address and the size of every block.
	Granularity int

	entrySize int
	// Each packet starts with header bytes, and the first of a list has timestamp more.
	header, timestamp int
	overloadInID      bool
	// list is the number of the first dynamic list.
	list uint16
	// These are set while the slave has neither told nor shown the header, or the entries' sizes and the timestamp.
	guessedHeader, guessedResolution bool
}

func (l Limits) overhead(packet int) int {
	if packet == 0 {
		return l.header + l.timestamp
	}
	return l.header
}

// pack lays the blocks out as entries in at most so many packets, and counts the bytes that fit.
func (l Limits) pack(blocks []Block, most int) (packets [][]Block, size int) {
	room := 0
	for _, block := range blocks {
		for block.Size > 0 {
			if room < l.Granularity {
				if len(packets) == most {
					return packets, size
				}
				room, packets = l.PacketSize-l.overhead(len(packets)), append(packets, nil)
			}
			n := min(block.Size, min(room, l.entrySize)/l.Granularity*l.Granularity)
			packets[len(packets)-1] = append(packets[len(packets)-1], Block{block.Address, n})
			block, room, size = Block{block.Address + uint32(n), block.Size - n}, room-n, size+n
		}
	}
	return packets, size
}

// Fit is how many bytes, from the start of the blocks on, go into so many packets.
func (l Limits) Fit(blocks []Block, packets int) int {
	_, size := l.pack(blocks, min(packets, MaxPackets))
	return size
}

// Start has the slave send the blocks after every event, in place of whatever it measured before.
func (m *Master) Start(ctx context.Context, blocks []Block) (*Samples, error) {
	whole := 0
	for _, block := range blocks {
		whole += block.Size
	}
	packets, size := m.limits.pack(blocks, MaxPackets)
	if size == 0 || size < whole {
		return nil, fmt.Errorf("%d bytes do not make a DAQ list of 1 to %d packets", whole, MaxPackets)
	}
	return m.start(ctx, packets)
}

// sequence sends commands until one fails.
type sequence struct {
	*Master
	reply []byte
	err   error
}

func (s *sequence) send(ctx context.Context, c command, arguments ...[]byte) {
	if s.err == nil {
		s.reply, s.err = s.request(ctx, c, slices.Concat(arguments...)...)
	}
}

func (m *Master) word(value int) []byte { return m.order.AppendUint16(nil, uint16(value)) }

// configure makes the packets the slave's only dynamic list, and returns the size of each.
func (m *Master) configure(ctx context.Context, packets [][]Block) ([]int, error) {
	list, reserved, sizes := m.word(int(m.limits.list)), []byte{0}, make([]int, len(packets))
	// A master that died may have left its list running.
	s := sequence{Master: m, err: m.Stop(ctx)}
	s.send(ctx, cmdFreeDAQ)
	s.send(ctx, cmdAllocDAQ, reserved, m.word(1))
	s.send(ctx, cmdAllocODT, reserved, list, []byte{byte(len(packets))})
	for i, entries := range packets {
		s.send(ctx, cmdAllocEntry, reserved, list, []byte{byte(i), byte(len(entries))})
	}
	for i, entries := range packets {
		s.send(ctx, cmdSetDAQPointer, reserved, list, []byte{byte(i), 0})
		for _, entry := range entries {
			s.send(ctx, cmdWriteDAQ, []byte{wholeElement, byte(entry.Size), byte(m.settings.AddressExtension)}, m.order.AppendUint32(nil, entry.Address))
			sizes[i] += entry.Size
		}
	}
	return sizes, s.err
}

func (m *Master) start(ctx context.Context, packets [][]Block) (*Samples, error) {
	l, list := m.limits, m.word(int(m.limits.list))
	sizes, err := m.configure(ctx, packets)
	if err == nil && !m.askedID {
		err = m.askID(ctx, list)
	}
	samples := &Samples{ids: m.daqIDs, limits: l, sizes: sizes}
	for _, size := range sizes {
		samples.Size += size
	}
	var mode byte
	if l.timestamp > 0 {
		mode = listTimestamp
	}
	const everyEvent, lowestPriority = 1, 0
	s := sequence{Master: m, err: err}
	s.send(ctx, cmdSetListMode, []byte{mode}, list, m.word(m.settings.Event), []byte{everyEvent, lowestPriority})
	s.send(ctx, cmdStartStopList, []byte{listSelect}, list)
	// Packets are numbered within their list unless the number is all the header there is.
	if s.err == nil && l.header == 1 {
		samples.first = int(s.reply[1])
		samples.limits.overloadInID = l.overloadInID && samples.first+len(packets) <= overloadBit
	}
	if s.send(ctx, cmdStartStopSynch, []byte{startSelected}); s.err != nil {
		return nil, s.err
	}
	return samples, nil
}

// askID learns the id of a list's packets from a slave that has the optional GET_DAQ_ID.
func (m *Master) askID(ctx context.Context, list []byte) error {
	reply, err := m.request(ctx, cmdTransport, append([]byte{transportDAQID}, list...)...)
	if err != nil && !Unavailable(err) {
		return err
	}
	if m.askedID = true; err == nil {
		value := m.order.Uint32(reply[4:])
		id := can.ID{Value: value & can.MaxExtendedID, Extended: value&extendedID != 0 || value&can.MaxExtendedID > can.MaxStandardID}
		if value != 0 && id != m.settings.CommandCANID() && !slices.Contains(m.daqIDs, id) {
			m.daqIDs = append(m.daqIDs, id)
		}
	}
	return nil
}

// SlaveIDs lists the ids that the slave is known to send, the replies' first.
func (m *Master) SlaveIDs() []can.ID { return slices.Clone(m.daqIDs) }

// Samples gathers a running list's packets into one sample for each event.
type Samples struct {
	// Size is the number of bytes in a sample, and Data holds the samples one after another.
	Size int
	Data []byte
	// Times has the arrival of each sample's first packet.
	Times []time.Duration
	// Err is the first loss or overload. Nothing is gathered after it.
	Err error

	ids    []can.ID
	limits Limits
	first  int
	sizes  []int
	// next is the packet that is awaited, and began the time of the sample that it belongs to.
	next  int
	began time.Duration
}

// Restart forgets what has been gathered, and waits for the start of the next sample.
func (s *Samples) Restart() { s.Data, s.Times, s.Err, s.next = s.Data[:0], s.Times[:0], nil, 0 }

// Take looks at any frame of the bus. A loss of whole samples shows only in Times.
func (s *Samples) Take(event *can.Event) {
	if !slices.Contains(s.ids, event.Frame.ID) || event.Echo || event.Frame.Len == 0 || s.Err != nil {
		return
	}
	packet := event.Frame.Payload()
	switch number := int(packet[0]) - s.first; {
	case packet[0] == packetEvent && len(packet) > 1 && packet[1] == eventTerminated:
		s.Err = fmt.Errorf("%w: the ECU ended the session", ErrLost)
	case packet[0] == packetEvent && len(packet) > 1 && packet[1] == eventOverload,
		packet[0] < packetService && s.limits.overloadInID && packet[0]&overloadBit != 0:
		s.Err = ErrOverload
	case packet[0] >= packetService, number != 0 && len(s.Data) == 0:
	case number != s.next:
		s.Err = fmt.Errorf("%w: packet %d came in place of %d", ErrLost, number, s.next)
	case len(packet) < s.limits.overhead(number)+s.sizes[number]:
		s.Err = fmt.Errorf("%w: packet %d is cut short", ErrLost, number)
	default:
		if number == 0 {
			s.began = event.At
		}
		s.Data = append(s.Data, packet[s.limits.overhead(number):][:s.sizes[number]]...)
		s.next = (number + 1) % len(s.sizes)
		if s.next == 0 {
			s.Times = append(s.Times, s.began)
		}
	}
}
