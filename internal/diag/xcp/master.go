package xcp

import (
	"context"
	"encoding/binary"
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
	// daqIDs are the ids that DAQ packets may have. askedID is set once the slave was asked for its own.
	daqIDs  []can.ID
	askedID bool
}

// NewMaster returns a master that is not connected.
func NewMaster(settings Settings) *Master {
	return &Master{settings: settings, daqIDs: settings.SlaveCANIDs()}
}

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
	m.order = orderOf(mode&modeBigEndian != 0)
	m.commandSize = min(int(reply[3]), m.settings.longestFrame())
	packetSize := min(int(m.order.Uint16(reply[4:])), m.settings.longestFrame())
	switch {
	case resources&resourceDAQ == 0:
		err = fmt.Errorf("%w: it has no DAQ", ErrUnsupported)
	case mode&modeGranularity != 0:
		err = fmt.Errorf("%w: its addresses count words, not bytes", ErrUnsupported)
	case min(m.commandSize, packetSize) < can.MaxClassicLen:
		err = fmt.Errorf("%w: its packets are shorter than 8 bytes", ErrUnsupported)
	default:
		if err = m.unlock(ctx); err == nil && m.limits.PacketSize == 0 {
			err = m.learnLimits(ctx, packetSize)
		}
	}
	return m.limits, err
}

// learnLimits asks the two optional commands once. For a slave without them it starts from the usual values.
func (m *Master) learnLimits(ctx context.Context, packetSize int) error {
	l := Limits{BigEndian: m.order == binary.BigEndian, PacketSize: packetSize, Granularity: 1, header: 1, entrySize: packetSize}
	switch processor, err := m.request(ctx, cmdProcessorInfo); {
	case Unavailable(err):
		l.guessedHeader, l.overloadInID = true, true
	case err != nil:
		return err
	case processor[1]&daqDynamic == 0:
		return fmt.Errorf("%w: it has only static DAQ lists", ErrUnsupported)
	default:
		l.overloadInID, l.list, l.header = processor[1]&daqOverloadInID != 0, uint16(processor[6]), 1+int(processor[7]>>6)
	}
	switch resolution, err := m.request(ctx, cmdResolutionInfo); {
	case Unavailable(err):
		l.guessedResolution = true
	case err != nil:
		return err
	default:
		l.Granularity, l.entrySize = int(resolution[1]), int(resolution[2])
		if resolution[5]&timestampFixed != 0 {
			l.timestamp = int(resolution[5] & timestampSize)
		}
	}
	if !slices.Contains([]int{1, 2, 4, 8}, l.Granularity) || min(l.entrySize, l.PacketSize-l.header-l.timestamp) < l.Granularity {
		return fmt.Errorf("%w: no DAQ entry fits its first packet", ErrUnsupported)
	}
	m.limits = l
	return nil
}

// Limits is what the master knows of the slave so far.
func (m *Master) Limits() Limits { return m.limits }

// Stop stops all measurement. A slave that has no DAQ list may refuse that, and has nothing to stop.
func (m *Master) Stop(ctx context.Context) error {
	_, err := m.request(ctx, cmdStartStopSynch, stopAll)
	if IsRefusal(err, CodeDAQConfig) || IsRefusal(err, CodeSequence) {
		return nil
	}
	return err
}

// Disconnect stops all measurement and ends the session.
func (m *Master) Disconnect(ctx context.Context) error {
	err := m.Stop(ctx)
	if err == nil {
		_, err = m.request(ctx, cmdDisconnect)
	}
	return err
}

// request returns the positive reply, which is as long as the command's form says. A command is not
// repeated after a silence, since WRITE_DAQ and the allocations must not be carried out twice.
func (m *Master) request(ctx context.Context, c command, arguments ...byte) ([]byte, error) {
	frame := m.frame(c, arguments)
	for retries, pause := 0, time.Duration(0); ; retries, pause = retries+1, busyPause {
		if err := Listen(ctx, m.bus, m.bus.Now()+pause, func(*can.Event) bool { return true }); err != nil {
			return nil, err
		}
		if err := m.bus.Send(&frame); err != nil {
			return nil, err
		}
		reply, err := m.await(ctx)
		if err != nil {
			return nil, err
		}
		if err = m.check(c, reply); err == nil {
			return reply, nil
		} else if !IsRefusal(err, CodeBusy) || retries == busyRetries {
			return nil, err
		}
	}
}

func (m *Master) frame(c command, arguments []byte) can.Frame {
	return m.settings.Frame(m.settings.CommandCANID(), append([]byte{byte(c)}, arguments...))
}

// check returns nil for a whole positive reply. A nil reply is one that never came.
func (m *Master) check(c command, reply []byte) error {
	switch form := forms[c]; {
	case reply == nil:
		return fmt.Errorf("%w to %s on id %v within %v", ErrSilent, form.name, m.settings.ResponseCANID(), m.settings.Timeout)
	case reply[0] == packetReply && len(reply) >= form.reply:
		return nil
	case reply[0] == packetReply || len(reply) < 2:
		return fmt.Errorf("the XCP reply % X to %s is %w", reply, form.name, errShortReply)
	default:
		return &RefusalError{form.name, Code(reply[1])}
	}
}

// answer returns the reply or refusal that a frame holds, if any, and whether the slave asks for more time.
func (m *Master) answer(event *can.Event) (reply []byte, pending bool) {
	switch packet := event.Frame.Payload(); {
	case event.Echo || event.Frame.ID != m.settings.ResponseCANID() || len(packet) == 0:
		return nil, false
	case packet[0] >= packetError:
		return slices.Clone(packet), false
	default:
		return nil, packet[0] == packetEvent && len(packet) > 1 && packet[1] == eventPending
	}
}

// await returns the next reply or refusal, or nil if none comes in time.
func (m *Master) await(ctx context.Context) (reply []byte, err error) {
	for range pendingLimit {
		pending := false
		err = Listen(ctx, m.bus, m.bus.Now()+m.settings.Timeout, func(event *can.Event) bool {
			reply, pending = m.answer(event)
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
