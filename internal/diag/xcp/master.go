package xcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/can"
)

const (
	connectAttempts = 3
	// A command is sent again busyRetries times, and a slave may ask for more time pendingLimit times.
	busyRetries, pendingLimit = 10, 40
	busyPause                 = 10 * time.Millisecond
)

// Master talks to one slave. After an error, start over with Connect.
type Master struct {
	settings Settings
	bus      can.Bus
	order    byteOrder
	limits   Limits
	// commandSize is the longest packet of a command or a reply.
	commandSize int
	keyRefusal  error
}

// NewMaster returns a master that is not connected.
func NewMaster(settings Settings) *Master { return &Master{settings: settings} }

// Connect opens a session, unlocks the DAQ resource if it is locked, and learns what the slave can do.
func (m *Master) Connect(ctx context.Context, bus can.Bus) (Limits, error) {
	m.bus = bus
	reply, err := m.request(ctx, cmdConnect, 0)
	for attempt := 1; errors.Is(err, ErrSilent) && attempt < connectAttempts; attempt++ {
		reply, err = m.request(ctx, cmdConnect, 0)
	}
	if err != nil {
		return Limits{}, err
	}
	resources, mode := reply[1], reply[2]
	m.limits = Limits{BigEndian: mode&modeBigEndian != 0}
	m.order = orderOf(m.limits.BigEndian)
	m.commandSize, m.limits.PacketSize = min(int(reply[3]), m.settings.longestFrame()), int(m.order.Uint16(reply[4:]))
	switch {
	case resources&resourceDAQ == 0:
		err = fmt.Errorf("%w: it has no DAQ", ErrUnsupported)
	case mode&modeGranularity != 0:
		err = fmt.Errorf("%w: its addresses count words, not bytes", ErrUnsupported)
	case min(m.commandSize, m.limits.PacketSize) < can.MaxClassicLen:
		err = fmt.Errorf("%w: its packets are shorter than 8 bytes", ErrUnsupported)
	default:
		m.limits.PacketSize = min(m.limits.PacketSize, m.settings.longestFrame())
		if err = m.unlock(ctx); err == nil {
			err = m.learnLimits(ctx)
		}
	}
	return m.limits, err
}

func (m *Master) learnLimits(ctx context.Context) error {
	processor, err := m.request(ctx, cmdProcessorInfo)
	if err != nil {
		return err
	}
	resolution, err := m.request(ctx, cmdResolutionInfo)
	if err != nil {
		return err
	}
	l := &m.limits
	l.overloadInID, l.list, l.header = processor[1]&daqOverloadInID != 0, uint16(processor[6]), 1+int(processor[7]>>6)
	l.Granularity, l.entrySize = int(resolution[1]), int(resolution[2])
	if resolution[5]&timestampFixed != 0 {
		l.timestamp = int(resolution[5] & timestampSize)
	}
	switch {
	case processor[1]&daqDynamic == 0:
		return fmt.Errorf("%w: it has only static DAQ lists", ErrUnsupported)
	case !slices.Contains([]int{1, 2, 4, 8}, l.Granularity) || min(l.entrySize, l.PacketSize-l.header-l.timestamp) < l.Granularity:
		return fmt.Errorf("%w: no DAQ entry fits its first packet", ErrUnsupported)
	}
	return nil
}

// Disconnect stops all measurement and ends the session.
func (m *Master) Disconnect(ctx context.Context) error {
	_, err := m.request(ctx, cmdStartStopSynch, stopAll)
	if err == nil {
		_, err = m.request(ctx, cmdDisconnect)
	}
	return err
}

// request returns the positive reply, which is as long as the command's form says. A command is not
// repeated after a silence, since WRITE_DAQ and the allocations must not be carried out twice.
func (m *Master) request(ctx context.Context, c command, arguments ...byte) ([]byte, error) {
	frame, form := m.settings.Frame(m.settings.CommandCANID(), append([]byte{byte(c)}, arguments...)), forms[c]
	for retries, pause := 0, time.Duration(0); ; retries, pause = retries+1, busyPause {
		if err := Listen(ctx, m.bus, m.bus.Now()+pause, func(*can.Event) bool { return true }); err != nil {
			return nil, err
		}
		if err := m.bus.Send(&frame); err != nil {
			return nil, err
		}
		reply, err := m.await(ctx)
		switch {
		case err != nil:
			return nil, err
		case reply == nil:
			return nil, fmt.Errorf("%w to %s on id %v within %v", ErrSilent, form.name, m.settings.ResponseCANID(), m.settings.Timeout)
		case reply[0] == packetReply && len(reply) >= form.reply:
			return reply, nil
		case reply[0] == packetReply || len(reply) < 2:
			return nil, fmt.Errorf("the XCP reply % X to %s is too short", reply, form.name)
		case Code(reply[1]) != CodeBusy || retries == busyRetries:
			return nil, &RefusalError{form.name, Code(reply[1])}
		}
	}
}

// await returns the next reply or refusal, or nil if none comes in time.
func (m *Master) await(ctx context.Context) (reply []byte, err error) {
	for range pendingLimit {
		pending := false
		err = Listen(ctx, m.bus, m.bus.Now()+m.settings.Timeout, func(event *can.Event) bool {
			switch packet := event.Frame.Payload(); {
			case event.Echo || event.Frame.ID != m.settings.ResponseCANID() || len(packet) == 0:
			case packet[0] >= packetError:
				reply = slices.Clone(packet)
			case packet[0] == packetEvent && len(packet) > 1:
				pending = packet[1] == eventPending
			}
			return reply == nil && !pending
		})
		if !pending {
			break
		}
	}
	return reply, err
}

// Listen shows every frame up to a time to see, until that returns false.
func Listen(ctx context.Context, bus can.Bus, until time.Duration, see func(*can.Event) bool) error {
	var event can.Event
	for ctx.Err() == nil {
		slice := min(until, bus.Now()+can.CancelLatency)
		err := bus.Receive(slice, &event)
		switch fault, isFault := errors.AsType[*can.Fault](err); {
		case err == nil && (!see(&event) || event.At > until), errors.Is(err, can.ErrTimeout) && slice == until:
			return nil
		case err != nil && !errors.Is(err, can.ErrTimeout) && (!isFault || fault.Kind != can.FaultNotice):
			return err
		}
	}
	return ctx.Err()
}
