package acquire

import (
	"context"
	"slices"
	"time"

	"edrbench/internal/localize/symbols"
)

// watch looks for changes that last only a moment, in stretches where the sweep saw none. One checksum
// covers kilobytes, so a few stretches can be checked in every period. A stretch that stirs is split
// and watched again, until it fits a window.
func (s *Session) watch(ctx context.Context, seen *sightings, quiet []symbols.Range, pair []*run) error {
	const (
		shareOfPasses = 3
		// A round is planned to leave this much of a period for delays.
		slack = 0.9
	)
	// Large stretches gain the most from a pass, so they go first.
	slices.SortStableFunc(quiet, func(a, b symbols.Range) int { return b.Size - a.Size })
	w := watcher{Session: s, seen: seen, waiting: quiet, round: time.Duration(slack * float64(s.Period))}
	for last := s.done + s.passesLeft()/shareOfPasses; s.done < last; {
		group := w.nextGroup()
		if len(group) == 0 {
			break
		}
		if err := w.check(ctx, group, pair); err != nil {
			return err
		}
	}
	seen.busy.add(w.stirred...)
	seen.unproven.add(w.waiting...)
	return nil
}

type watcher struct {
	*Session
	seen *sightings
	// stirred holds the parts of stretches that changed, which go before those that are waiting.
	stirred, waiting []symbols.Range
	// round is the time in which all stretches of a pass must be checked.
	round time.Duration
}

// cost is the time to check a stretch. It is less for one that follows the last in memory.
func (w *watcher) cost(size int, follows bool) time.Duration {
	cost := max(w.commandGap(), w.slave.exchange+time.Duration(size)*w.slave.perByte)
	if !follows {
		cost += max(w.commandGap(), w.slave.exchange)
	}
	return cost
}

// nextGroup takes as many stretches as fit a round, and cuts one that is too long.
func (w *watcher) nextGroup() (group []symbols.Range) {
	left := w.round
	for _, queue := range []*[]symbols.Range{&w.stirred, &w.waiting} {
		for len(*queue) > 0 {
			next := (*queue)[0]
			follows := len(group) > 0 && group[len(group)-1].End() == next.Address
			part := symbols.Range{Address: next.Address, Size: min(next.Size, w.slave.longest)}
			for part.Size > surveyBlock && w.cost(part.Size, follows) > left {
				part.Size = (part.Size - 1) / surveyBlock * surveyBlock
			}
			// A checksum must cover more than DAQ packets would carry in its time.
			cost := w.cost(part.Size, follows)
			worthwhile := cost <= left && time.Duration(part.Size)*w.Period > cost*time.Duration(w.windowSize())
			switch {
			case worthwhile:
				group, left = append(group, part), left-cost
			case len(group) > 0:
				return group
			case queue == &w.stirred:
				part = next
				w.seen.busy.add(part)
			default:
				part = next
				w.seen.unproven.add(part)
			}
			if (*queue)[0] = (symbols.Range{Address: part.End(), Size: next.Size - part.Size}); part == next {
				*queue = (*queue)[1:]
			}
		}
	}
	return group
}

// check watches a group through the failing run, and what stands still there through the neighbour.
func (w *watcher) check(ctx context.Context, group []symbols.Range, pair []*run) error {
	// One late reading in so many is bad luck. More mean that the round is too long.
	const tolerated = 100
	for _, r := range pair {
		watched := *r
		watched.name = "the watch for brief changes in " + r.name
		p, err := w.play(ctx, &watched, measurement{poll: &polling{blocks: group, checksums: true, duringRun: true}})
		if err != nil {
			return err
		}
		var still []symbols.Range
		for i, stretch := range group {
			if p.readings.blocks[i].changed() {
				w.narrowDown(stretch)
			} else {
				still = append(still, stretch)
			}
		}
		if p.readings.late*tolerated > p.readings.count {
			w.round, w.waiting = w.round*4/5, slices.Concat(still, w.waiting)
			return nil
		}
		if group = still; len(group) == 0 {
			break
		}
	}
	return nil
}

func (w *watcher) narrowDown(stretch symbols.Range) {
	if stretch.Size <= max(2*w.windowSize(), surveyBlock) {
		w.seen.brief.add(stretch)
		return
	}
	// The parts follow each other, so that as many as possible fit one round.
	parts := max(int((w.round-w.cost(stretch.Size, false))/w.cost(0, true))+1, 2)
	size := (stretch.Size + parts*surveyBlock - 1) / (parts * surveyBlock) * surveyBlock
	w.stirred = append(w.stirred, split([]symbols.Range{stretch}, size)...)
}
