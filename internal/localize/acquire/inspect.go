package acquire

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/xcp"
	"edrbench/internal/localize/symbols"
)

// abilities says which of the optional ways to read memory a slave has, and how fast they are.
type abilities struct {
	uploads, checksums bool
	// strong is set if equal checksums prove equal memory.
	strong bool
	// exchange is the time from a command to its reply, and a checksum takes perByte more for each byte.
	exchange, perByte time.Duration
	// longest is the most bytes in one checksum, and alignment divides a checksum's address and size.
	longest, alignment int
}

// inspect does all the checks that need the ECU but no stimulus, so that a refusal costs no trial.
func (s *Session) inspect(ctx context.Context, bus can.Bus) error {
	slave, err := s.findAbilities(ctx, bus)
	if err == nil && s.Table != nil && s.CheckSymbols {
		err = s.checkBuild(ctx, slave)
	}
	if err == nil {
		err = s.checkReadable(ctx, slave)
	}
	if err == nil {
		err = s.master.Explore(ctx, blocksOf(s.memory), s.allVariables(), s.Period)
	}
	if s.limits = s.master.Limits(); err == nil {
		err = s.fitWindow(ctx, bus)
	}
	if err == nil {
		s.slave = slave
	}
	return err
}

func (s *Session) findAbilities(ctx context.Context, bus can.Bus) (*abilities, error) {
	const (
		tries = 8
		// A checksum of this size ends within the timeout even on a slow ECU, and no slave takes more than mostAtOnce.
		timedSize, mostAtOnce = 1 << 10, 32 << 10
	)
	slave, began := &abilities{alignment: 1}, bus.Now()
	for range tries {
		if err := s.master.Stop(ctx); err != nil {
			return nil, err
		}
	}
	slave.exchange = (bus.Now() - began) / tries
	largest := aligned(slices.MaxFunc(s.memory, func(a, b symbols.Range) int { return a.Size - b.Size }), xcp.ChecksumAlignment)
	_, err := s.master.Upload(ctx, xcp.Block{Address: uint32(s.memory[0].Address), Size: 1})
	if slave.uploads = err == nil; err != nil && !xcp.Unavailable(err) {
		return nil, err
	}
	// A slave may limit the size, so it grows until that is refused or would outlast a period.
	for size := surveyBlock; size <= mostAtOnce && (size <= timedSize || time.Duration(size/2)*slave.perByte < s.Period); size *= 2 {
		block, began := xcp.Block{Address: uint32(largest.Address), Size: min(size, largest.Size)}, bus.Now()
		sum, err := s.master.Checksum(ctx, block)
		if xcp.Unavailable(err) {
			break
		} else if err != nil {
			return nil, err
		}
		slave.checksums, slave.strong, slave.longest = true, sum.Strong(), max(block.Size, surveyBlock)
		slave.perByte = max(bus.Now()-began-2*slave.exchange, 0) / time.Duration(block.Size)
		if block.Size < size {
			break
		}
	}
	if !slave.strong {
		slave.alignment = xcp.ChecksumAlignment
	}
	return slave, nil
}

// checkReadable tries both ends of each region.
func (s *Session) checkReadable(ctx context.Context, slave *abilities) error {
	if !slave.uploads {
		return nil
	}
	for _, region := range s.memory {
		for _, address := range []symbols.Address{region.Address, region.End() - 1} {
			if _, err := s.master.Upload(ctx, xcp.Block{Address: uint32(address), Size: 1}); err != nil {
				return fmt.Errorf("reading %v, of the %d bytes at %v: %w; list what may be read in xcp.regions", address, region.Size, region.Address, err)
			}
		}
	}
	return nil
}

// fitWindow measures a full window, and narrows it until the slave keeps up.
func (s *Session) fitWindow(ctx context.Context, bus can.Bus) error {
	cells := cellsOf(s.memory, s.Table, s.limits.Granularity)
	for {
		_, err := s.measure(ctx, bus, s.window(cells))
		if s.packets > fewestPackets && isTooWide(err) {
			s.narrow(err)
			continue
		} else if err != nil {
			return err
		}
		// The slave may just have told the id of its packets.
		packets, err := s.budget(s.master.SlaveIDs())
		if err != nil {
			return fmt.Errorf("%w: %w", xcp.ErrUnsupported, err)
		}
		s.packets = min(s.packets, packets)
		return nil
	}
}

// checkBuild compares what the symbol file fixes with the ECU.
func (s *Session) checkBuild(ctx context.Context, slave *abilities) error {
	build := s.Table.Build()
	var (
		checked bool
		err     error
	)
	if build.EPK != "" {
		checked, err = s.checkEPK(ctx, build)
	} else {
		checked, err = s.checkImages(ctx, build.Images, slave.checksums)
	}
	if err == nil && !checked {
		s.caveat("the symbols could not be checked against the ECU, which takes an EPK, or code that XCP may read; " +
			"if they are of another build, the names will be wrong")
	}
	return err
}

func (s *Session) checkEPK(ctx context.Context, build symbols.Build) (checked bool, _ error) {
	for _, image := range build.Images {
		text, err := s.master.UploadFrom(ctx, 0, xcp.Block{Address: uint32(image.Address), Size: len(image.Data)})
		if err == nil {
			return true, image.Check(image.Address, text)
		} else if !xcp.Unavailable(err) {
			return false, err
		}
	}
	reported, err := s.master.EPK(ctx)
	if err != nil || reported == "" {
		return false, err
	}
	return true, build.CheckEPK(reported)
}

// checkImages compares all of the code and constants by checksums. Without them it uploads an even sample.
func (s *Session) checkImages(ctx context.Context, images []symbols.Image, checksums bool) (checked bool, _ error) {
	const pieceSize, uploadedPieces = 512, 32
	total := 0
	for _, image := range images {
		total += len(image.Data)
	}
	sampleEvery, trusted := max(total/pieceSize/uploadedPieces, 1), false
	for _, image := range images {
		for i, piece := range split([]symbols.Range{{Address: image.Address, Size: len(image.Data)}}, pieceSize) {
			if piece.End() > math.MaxUint32 {
				break
			}
			block, want := xcp.Block{Address: uint32(piece.Address), Size: piece.Size}, image.Data[i*pieceSize:][:piece.Size]
			differs := false
			if checksums && piece == aligned(piece, xcp.ChecksumAlignment) {
				sum, err := s.master.Checksum(ctx, block)
				if err != nil && !xcp.Unavailable(err) {
					return false, err
				} else if err == nil && sum.Of(want) {
					checked, trusted = true, true
					continue
				}
				differs = err == nil
			}
			if !differs && i%sampleEvery != 0 {
				continue
			}
			got, err := s.master.Upload(ctx, block)
			if xcp.Unavailable(err) && differs && trusted {
				return true, &symbols.MismatchError{Difference: fmt.Sprintf("the checksum of the %d bytes at %v is not the file's", piece.Size, piece.Address)}
			} else if xcp.Unavailable(err) {
				break
			}
			if err = errors.Join(err, image.Check(piece.Address, got)); err != nil {
				return true, err
			}
			// Equal bytes with another checksum mean that the slave has an algorithm of its own.
			checked, checksums = true, checksums && !differs
		}
	}
	return checked, nil
}
