package diverge

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"edrbench/internal/localize/memory"
)

// series is a variable's values in one run, frame by frame on the failing run's time axis.
type series []uint64

func (s series) written(t int) bool { return t > 0 && t < len(s) && s[t] != s[t-1] }

func (s series) writes() (count int) {
	for t := range s {
		if s.written(t) {
			count++
		}
	}
	return count
}

// lastWrite is the frame, up to t, in which the value of frame t came.
func (s series) lastWrite(t int) int {
	for t > 0 && !s.written(t) {
		t--
	}
	return t
}

func (s series) writtenWithin(from, to int) bool {
	for t := max(from, 1); t <= min(to, len(s)-1); t++ {
		if s.written(t) {
			return true
		}
	}
	return false
}

// frameSet has a bit for each frame. Most variables seldom change, so the work is done only where they do.
type frameSet []uint64

const wordSize = 64

func (s frameSet) add(t int) { s[t/wordSize] |= 1 << (t % wordSize) }

func (s frameSet) addAll(other frameSet) {
	for i, word := range other {
		s[i] |= word
	}
}

// count is the number of frames from one to another that are in the set.
func (s frameSet) count(from, to int) (count int) {
	from, to = max(from, 0), min(to, len(s)*wordSize-1)
	for i := from / wordSize; from <= to && i <= to/wordSize; i++ {
		word := s[i]
		if i == from/wordSize {
			word &= math.MaxUint64 << (from % wordSize)
		}
		if i == to/wordSize {
			word &= math.MaxUint64 >> (wordSize - 1 - to%wordSize)
		}
		count += bits.OnesCount64(word)
	}
	return count
}

func (s frameSet) isEmpty() bool { return slices.Max(s) == 0 }

// stretches cuts the frames from 0 to length before each frame of the set. It yields the first of each part, and the one past its last.
func (s frameSet) stretches(length int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		from := 0
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				t := i*wordSize + bits.TrailingZeros64(word)
				if t > from && !yield(from, t) {
					return
				}
				from = t
			}
		}
		yield(from, length)
	}
}

// writeLog has the frames in which a run changes each variable.
type writeLog struct {
	words int
	all   []uint64
}

func (l writeLog) of(index int) frameSet { return l.all[index*l.words:][:l.words] }

func (c *comparison) logWrites(r reference) writeLog {
	words := (c.length + wordSize - 1) / wordSize
	log := writeLog{words, make([]uint64, words*len(c.layout.Variables))}
	for t := 1; t < c.length; t++ {
		for _, offset := range memory.Differing(c.frame(r, t-1), c.frame(r, t)) {
			log.of(c.layout.Owner(offset)).add(t)
		}
	}
	return log
}

// read puts a variable's values in a run into values.
func (c *comparison) read(values series, index int, r reference) {
	for from, to := range r.writes.of(index).stretches(c.length) {
		fill(values[from:to], c.layout.Variables[index].Bits(c.frame(r, from)))
	}
}

func fill[T any](all []T, value T) {
	for i := range all {
		all[i] = value
	}
}
