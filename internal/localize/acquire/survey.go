package acquire

import (
	"bytes"
	"context"
	"slices"
	"time"

	"edrbench/internal/localize/symbols"
)

// surveyBlock is the number of bytes in one checksum of a sweep.
const surveyBlock = 32

// sightings is what the survey saw of the memory. What is in none of the areas has been shown, at the
// task's rate, to stand still in the failing run and in its neighbour.
type sightings struct {
	// busy holds the blocks in which something changes, and brief those in which it does so only for a moment.
	busy, brief area
	// unproven was not seen to change, but a change for a moment could have been missed.
	unproven area
	// changed has the bytes that were seen to change in any run. differing has those that
	// end unlike the neighbour's, and the same in two passes of the failing run.
	changed, differing area
	// little is set if there is so little memory that it is simply recorded whole.
	little bool
}

// survey finds the memory that is worth recording, with far fewer passes than recording it would take.
func (s *Session) survey(ctx context.Context, cells []symbols.Range, runs plan) (sightings, error) {
	// With fewer windows, the survey would cost more than it can save.
	const worthSurveying = 8
	var seen sightings
	seen.little = s.windows(cells) < worthSurveying
	if seen.little || !s.slave.uploads && !s.slave.checksums {
		seen.unproven.add(cells...)
		return seen, nil
	}
	swept := slices.Concat([]*run{s.control}, runs.pair, runs.far[:min(len(runs.far), 1)])
	if !s.slave.checksums {
		seen.unproven.add(cells...)
	} else if err := s.sweepChecksums(ctx, &seen, swept, runs.pair); err != nil {
		return seen, err
	}
	if !s.slave.uploads {
		seen.changed = seen.busy
		return seen, nil
	}
	return seen, s.sweepBytes(ctx, &seen, swept, runs.pair)
}

// sweep polls blocks through each run, at a slow rate. It returns each run's readings, and all of them as one.
func (s *Session) sweep(ctx context.Context, blocks []symbols.Range, checksums bool, runs []*run) (each [][]blockReadings, all []blockReadings, _ error) {
	all = make([]blockReadings, len(blocks))
	for i, r := range runs {
		surveyed := *r
		surveyed.name = "the survey of " + r.name
		p, err := s.play(ctx, &surveyed, measurement{poll: &polling{blocks: blocks, checksums: checksums, roundFirst: i == 0}})
		if err != nil {
			return nil, nil, err
		}
		each = append(each, p.readings.blocks)
		for j, b := range p.readings.blocks {
			all[j].compare(b.first)
			for k, bits := range b.varied {
				all[j].varied[k] |= bits
			}
		}
	}
	return each, all, nil
}

// sweepChecksums finds the blocks with lasting changes, and then watches the rest for brief ones.
func (s *Session) sweepChecksums(ctx context.Context, seen *sightings, swept, pair []*run) error {
	var widened area
	for _, region := range s.memory {
		widened.add(aligned(region, s.slave.alignment))
	}
	blocks := split(widened, surveyBlock)
	_, all, err := s.sweep(ctx, blocks, true, swept)
	if err != nil {
		return err
	}
	var busy, quiet []symbols.Range
	for i, block := range blocks {
		if all[i].changed() {
			busy = append(busy, block)
		} else {
			quiet = append(quiet, block)
		}
	}
	seen.busy.add(busy...)
	if !s.slave.strong {
		seen.unproven.add(quiet...)
	}
	return s.watch(ctx, seen, symbols.Join(quiet), pair)
}

// sweepBytes tells which bytes of the remaining memory change, and which differ between the pair.
func (s *Session) sweepBytes(ctx context.Context, seen *sightings, swept, pair []*run) error {
	var remaining area
	remaining.add(slices.Concat(seen.busy, seen.unproven)...)
	blocks := split(remaining, s.master.UploadSize())
	if len(blocks) == 0 {
		return nil
	}
	// The failing run is played once more, to tell noise from differences. A slow slave leaves no time for that.
	const slowRound = 20 * time.Second
	runs, repeated := slices.Concat(swept, pair[:1]), len(swept)
	if time.Duration(len(blocks))*s.slave.exchange > slowRound {
		runs, repeated = swept[:1+len(pair)], 1
	}
	each, all, err := s.sweep(ctx, blocks, false, runs)
	if err != nil {
		return err
	}
	failing, neighbour, again := each[1], each[len(pair)], each[repeated]
	var changed, differing []symbols.Range
	for i, block := range blocks {
		for k, bits := range all[i].varied {
			at := symbols.Range{Address: block.Address + symbols.Address(k), Size: 1}
			if bits != 0 {
				changed = append(changed, at)
			}
			// An ECU that hung may not have answered for every block.
			ended := failing[i].last != nil && neighbour[i].last != nil
			if ended && bytes.Equal(failing[i].last, again[i].last) && failing[i].last[k] != neighbour[i].last[k] {
				differing = append(differing, at)
			}
		}
	}
	seen.changed.add(changed...)
	seen.differing.add(differing...)
	return nil
}
