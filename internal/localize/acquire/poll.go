package acquire

import (
	"context"
	"errors"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/xcp"
	"edrbench/internal/localize/symbols"
)

// polling is a measurement that reads blocks in turn: far more memory than a window, but not in step with the task.
type polling struct {
	blocks    []symbols.Range
	checksums bool
	// roundFirst reads every block before the stimulus, however long that takes.
	roundFirst bool
	// duringRun counts only the readings within the run's times. Otherwise every block is also read after them.
	duringRun bool
}

// readings sums up what one pass read of each block.
type readings struct {
	poll     *xcp.Poll
	from, to time.Duration
	blocks   []blockReadings
	// count counts the readings, and late those that came more than a period after the block's last.
	count, late int
	period      time.Duration
}

type blockReadings struct {
	first, last []byte
	// varied has a bit for each bit that was ever unlike the first reading's.
	varied []byte
	at     time.Duration
}

func (b *blockReadings) changed() bool {
	return slices.ContainsFunc(b.varied, func(bits byte) bool { return bits != 0 })
}

// compare notes where a reading is unlike the first.
func (b *blockReadings) compare(reading []byte) {
	if b.first == nil {
		b.first, b.varied = slices.Clone(reading), make([]byte, len(reading))
	}
	for i, value := range reading {
		b.varied[i] |= value ^ b.first[i]
	}
}

func (r *readings) see(block int, at time.Duration, reading []byte) {
	if at < r.from || at > r.to {
		return
	}
	b := &r.blocks[block]
	if r.count++; b.first != nil && at-b.at > r.period {
		r.late++
	}
	b.compare(reading)
	b.last, b.at = append(b.last[:0], reading...), at
}

// commandGap gives the commands and their replies the share of the bus that DAQ packets would have.
func (s *Session) commandGap() time.Duration { return 2 * s.Period / time.Duration(s.packets) }

func (p *pass) startPoll(ctx context.Context, bus can.Bus) error {
	if err := p.master.Stop(ctx); err != nil {
		return err
	}
	r := &readings{to: can.Never, blocks: make([]blockReadings, len(p.poll.blocks)), period: p.Period}
	r.poll = &xcp.Poll{Blocks: blocksOf(p.poll.blocks), Checksums: p.poll.checksums, Gap: p.commandGap(), See: r.see}
	p.readings = r
	p.Poller.Start(p.master, r.poll)
	if p.poll.roundFirst {
		return p.awaitRound(ctx, bus)
	}
	return nil
}

// awaitRound waits until every block has been read once more.
func (p *pass) awaitRound(ctx context.Context, bus can.Bus) error {
	const patience = 100
	poll := p.readings.poll
	for goal := poll.Readings + len(poll.Blocks); poll.Readings < goal && poll.Err == nil; {
		before := poll.Readings
		err := xcp.Listen(ctx, bus, bus.Now()+patience*p.Timeout, func(*can.Event) bool { return poll.Readings == before && poll.Err == nil })
		if err != nil {
			return err
		} else if poll.Readings == before && poll.Err == nil {
			return errors.New("the memory is not being polled")
		}
	}
	return poll.Err
}

func (p *pass) finishPoll(ctx context.Context, bus can.Bus, end time.Duration) error {
	err := xcp.Listen(ctx, bus, end, func(*can.Event) bool { return true })
	if err == nil {
		err = p.awaitRound(ctx, bus)
	}
	p.Poller.Stop()
	return err
}
