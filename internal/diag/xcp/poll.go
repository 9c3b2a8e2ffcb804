package xcp

import (
	"errors"
	"time"

	"edrbench/internal/can"
)

// Poll reads blocks in turn, over and over, while others use the bus.
type Poll struct {
	Blocks []Block
	// Checksums asks for each block's checksum. Otherwise it asks for the content, and a block must fit one reply.
	Checksums bool
	// Gap is the least time from one command to the next, which bounds the load on the bus.
	Gap time.Duration
	// See gets each reading, with the index of its block and the time of the reply.
	See func(block int, at time.Duration, reading []byte)

	// Readings counts them, and Err is the fault that ended the poll.
	Readings int
	Err      error

	master *Master
	// awaited is the command that is not yet answered, or 0. due is the time of the next, or of giving up.
	awaited   command
	sent, due time.Duration
	// delays counts the replies of "busy" and "pending" to the command in hand.
	delays int
	// placed says that the slave's MTA is at the next block. paused holds the next command back.
	placed, paused bool
}

// Poller runs a Poll within every wait on a bus, so that it goes on while the stimulus is played.
type Poller struct{ poll *Poll }

// Start begins a poll in a master's session. The master must send nothing else until Stop.
func (p *Poller) Start(master *Master, poll *Poll) { p.poll, poll.master = poll, master }

// Stop ends the poll, if there is one. It waits for the reply that is still owed, which the master would take for its own.
func (p *Poller) Stop() {
	poll := p.poll
	if poll == nil {
		return
	}
	var event can.Event
	for poll.paused = true; poll.awaited != 0 && poll.Err == nil; {
		if err := poll.master.bus.Receive(poll.due, &event); err != nil && !errors.Is(err, can.ErrTimeout) {
			poll.Err = err
		}
	}
	p.poll = nil
}

// On returns the bus with the poller riding on it. The master's bus must be this one, or lead to it.
func (p *Poller) On(bus can.Bus) can.Bus { return &polledBus{bus, p} }

type polledBus struct {
	can.Bus
	*Poller
}

// Receive hands on every frame, the poll's too.
func (b *polledBus) Receive(deadline time.Duration, event *can.Event) error {
	for poll := b.poll; poll != nil && poll.Err == nil && (!poll.paused || poll.awaited != 0); {
		err := b.Bus.Receive(min(deadline, poll.due), event)
		if err == nil {
			poll.take(event)
		}
		if !errors.Is(err, can.ErrTimeout) {
			return err
		}
		now := b.Now()
		if now >= poll.due {
			poll.step(b.Bus, now)
		}
		if now >= deadline {
			return err
		}
	}
	return b.Bus.Receive(deadline, event)
}

func (p *Poll) next() int { return p.Readings % len(p.Blocks) }

// step sends the next command, or gives up on the last.
func (p *Poll) step(bus can.Bus, now time.Duration) {
	m, block := p.master, p.Blocks[p.next()]
	var arguments []byte
	switch {
	case p.awaited != 0:
		p.Err = m.check(p.awaited, nil)
		return
	case !p.placed:
		p.awaited, arguments = cmdSetMTA, m.mtaArguments(m.settings.AddressExtension, block.Address)
	case p.Checksums:
		p.awaited, arguments = cmdChecksum, m.checksumArguments(block.Size)
	default:
		p.awaited, arguments = cmdUpload, []byte{byte(block.Size)}
	}
	frame := m.frame(p.awaited, arguments)
	p.sent, p.due, p.Err = now, now+m.settings.Timeout, bus.Send(&frame)
}

func (p *Poll) take(event *can.Event) {
	if p.awaited == 0 {
		return
	}
	reply, pending := p.master.answer(event)
	if pending && p.delays < pendingLimit {
		p.due, p.delays = event.At+p.master.settings.Timeout, p.delays+1
	}
	if reply == nil {
		return
	}
	answered, index := p.awaited, p.next()
	p.awaited, p.due, p.Err = 0, p.sent+p.Gap, p.master.check(answered, reply)
	if IsRefusal(p.Err, CodeBusy) && p.delays < busyRetries {
		p.due, p.delays, p.Err = event.At+busyPause, p.delays+1, nil
		return
	}
	p.delays, p.placed = 0, true
	block := p.Blocks[index]
	if p.Err == nil && answered == cmdUpload {
		reply, p.Err = uploaded(reply, block.Size)
	} else if p.Err == nil && answered == cmdChecksum {
		reply = reply[4:8]
	}
	if p.Err == nil && answered != cmdSetMTA {
		p.See(index, event.At, reply)
		p.Readings++
		p.placed = p.Blocks[p.next()].Address == block.Address+uint32(block.Size)
	}
}
