package capture

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"edrbench/internal/input/suggest"
	"edrbench/internal/localize/symbols"
)

const (
	shortestPeriod = time.Microsecond
	longestPeriod  = time.Minute
)

// Validate reports the first thing that makes the set unfit for analysis, by the manifest's keys.
func (s *Set) Validate() error {
	if err := s.validateOutline(); err != nil {
		return err
	}
	total, functions := 0, map[string]bool{}
	for i := range s.Runs {
		run := &s.Runs[i]
		if err := s.validateDump(run); err != nil {
			return runError(i, run, err)
		}
		total += len(run.Dump)
		for _, input := range run.Inputs {
			if run.Role == Single {
				functions[cmp.Or(input.Function, run.Function)] = true
			}
		}
	}
	switch {
	case total > MaxTotalSize:
		return errTooLarge()
	case len(functions) > MaxFunctions:
		return fmt.Errorf("runs: %d functions are more than the limit of %d", len(functions), MaxFunctions)
	}
	return nil
}

func errTooLarge() error {
	return fmt.Errorf("the dumps together are larger than the limit of %d MiB", MaxTotalSize>>20)
}

func runError(i int, run *Run, err error) error {
	if run.File == "" {
		return fmt.Errorf("runs[%d]: %w", i, err)
	}
	return fmt.Errorf("runs[%d] (%.80s): %w", i, run.File, err)
}

// validateOutline checks all that can be checked before a dump is read.
func (s *Set) validateOutline() error {
	if s.Period < shortestPeriod || s.Period > longestPeriod {
		return errors.New("period_ms must be from 0.001 to 60000")
	}
	if orders := []symbols.ByteOrder{symbols.LittleEndian, symbols.BigEndian}; !slices.Contains(orders, s.ByteOrder) {
		return fmt.Errorf(`byte_order must be "little" or "big", not %.40q`, s.ByteOrder)
	}
	if err := validateRegions(s.Regions); err != nil {
		return err
	}
	if len(s.Runs) > MaxRuns {
		return fmt.Errorf("runs: %d are more than the limit of %d", len(s.Runs), MaxRuns)
	}
	for i := range s.Runs {
		if err := s.Runs[i].validateRole(); err != nil {
			return runError(i, &s.Runs[i], err)
		}
	}
	switch failing, neighbours := len(s.WithRole(Failing)), len(s.WithRole(Neighbour)); {
	case failing == 0:
		return errors.New(`runs: none has the role "failing"`)
	case neighbours > 1:
		return fmt.Errorf(`runs: %d have the role "neighbour"; keep the nearest and call the others "passing"`, neighbours)
	case neighbours == 0 && len(s.WithRole(Single)) == 0:
		return errors.New(`runs: there is nothing to compare the failing run with; add a "neighbour" or "single" runs`)
	}
	return nil
}

func validateRegions(regions []symbols.Range) error {
	if len(regions) == 0 || len(regions) > MaxRegions {
		return fmt.Errorf("regions must list from 1 to %d ranges of memory", MaxRegions)
	}
	total := 0
	for i, region := range regions {
		if region.Size <= 0 || region.End() < region.Address {
			return fmt.Errorf("regions[%d]: %d bytes at %v are no range of memory", i, region.Size, region.Address)
		}
		if region.Size > MaxFrameSize-total {
			return fmt.Errorf("regions: a frame is larger than the limit of %d KiB", MaxFrameSize>>10)
		}
		total += region.Size
		for j, earlier := range regions[:i] {
			if earlier.Contains(region.Address) || region.Contains(earlier.Address) {
				return fmt.Errorf("regions[%d] overlaps regions[%d]", i, j)
			}
		}
	}
	return nil
}

func (r *Run) validateRole() error {
	roles := []Role{Single, Failing, Neighbour, Passing}
	switch {
	case !slices.Contains(roles, r.Role):
		return suggest.Unknown("role", r.Role, roles)
	case r.Role == Single && r.Function == "":
		return errors.New(`a "single" run needs the name of its function`)
	case r.Role == Single && len(r.Inputs) == 0:
		return errors.New(`a "single" run needs its inputs`)
	}
	return nil
}

func (s *Set) validateDump(run *Run) error {
	size, frames := s.FrameSize(), s.Frames(run)
	switch {
	case len(run.Dump)%size != 0:
		return fmt.Errorf("%d bytes are not a whole number of frames of %d bytes; the dump is cut short, or regions is wrong", len(run.Dump), size)
	case frames < 2 || frames > MaxFrames:
		return fmt.Errorf("a run must have from 2 to %d frames, not %d", MaxFrames, frames)
	case run.Zero < 0 || run.Zero >= frames:
		return fmt.Errorf("zero is %d, but the frames are 0 to %d", run.Zero, frames-1)
	}
	for i, input := range run.Inputs {
		if input.Frame < 0 || input.Frame >= frames {
			return fmt.Errorf("inputs[%d]: frame is %d, but the frames are 0 to %d", i, input.Frame, frames-1)
		}
	}
	for i, unstable := range run.Unstable {
		if _, inside := s.Offset(unstable.Address); !inside || unstable.Size <= 0 || unstable.Size > MaxFrameSize {
			return fmt.Errorf("unstable[%d]: %d bytes at %v are not within regions", i, unstable.Size, unstable.Address)
		}
	}
	return nil
}
