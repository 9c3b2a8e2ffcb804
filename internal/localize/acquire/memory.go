package acquire

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"sort"
	"strings"

	"edrbench/internal/diag/xcp"
	"edrbench/internal/input"
	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/symbols"
)

// pickExtension settles the address extension and takes its symbols. If the variables are all in one
// extension, the bench file need not name it.
func (o *Options) pickExtension() error {
	if o.Table == nil {
		return nil
	}
	extensions := o.Table.Extensions(false)
	if o.AddressExtension == 0 && len(extensions) == 1 && extensions[0] <= math.MaxUint8 {
		o.AddressExtension = extensions[0]
	}
	if o.Table = o.Table.In(o.AddressExtension); len(extensions) > 0 && len(o.Table.RAM()) == 0 {
		return fmt.Errorf("xcp.address_extension: it is %d, and the variables of xcp.symbols have the extensions %v", o.AddressExtension, extensions)
	}
	if len(extensions) > 1 {
		o.note("the variables have the address extensions %v; only those of %d, as xcp.address_extension says, are captured", extensions, o.AddressExtension)
	}
	return nil
}

// regions is the memory that the settings name, in the order of addresses.
func (o Options) regions() ([]symbols.Range, error) {
	var ranges []symbols.Range
	if len(o.Regions) == 0 && o.Table != nil {
		ranges = o.Table.RAM()
	}
	for i, region := range o.Regions {
		found := []symbols.Range{{Address: symbols.Address(region.Address), Size: region.Size}}
		if region.Symbol != "" {
			found = matching(o.Table, region.Symbol)
			if len(found) == 0 {
				return nil, fmt.Errorf("xcp.regions[%d]: no variable of xcp.symbols is named %.80q", i, region.Symbol)
			}
		}
		ranges = append(ranges, found...)
	}
	if len(ranges) == 0 {
		return nil, errors.New("say which memory to capture: set xcp.symbols to the A2L or ELF file of the ECU's build, or list xcp.regions")
	}
	if slices.ContainsFunc(ranges, func(r symbols.Range) bool { return r.End() > math.MaxUint32+1 || r.End() < r.Address }) {
		return nil, errors.New("xcp.regions: XCP reaches only addresses of 32 bits")
	}
	ranges = symbols.Join(ranges)
	if symbols.TotalSize(ranges) > capture.MaxFrameSize {
		return nil, fmt.Errorf("xcp.regions: %d KiB are more than the limit of %d; name the variables that matter", symbols.TotalSize(ranges)>>10, capture.MaxFrameSize>>10)
	}
	_, err := o.Table.Match(ranges, &o.AddressExtension, nil)
	return ranges, input.Under("xcp.symbols", err)
}

// allVariables is the memory of the symbols that XCP can reach, whatever the regions.
func (o Options) allVariables() []xcp.Block {
	if o.Table == nil {
		return nil
	}
	return blocksOf(where(o.Table.RAM(), func(r symbols.Range) bool { return r.End() <= math.MaxUint32+1 }))
}

// matching finds the variables by a pattern in which only * is special, since their names may hold brackets.
func matching(table *symbols.Table, pattern string) []symbols.Range {
	expression, err := regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
	if table == nil || err != nil {
		return nil
	}
	var ranges []symbols.Range
	for _, symbol := range table.Symbols() {
		if !symbol.Constant && slices.ContainsFunc(symbol.Names(), expression.MatchString) {
			ranges = append(ranges, symbol.Range)
		}
	}
	return ranges
}

func aligned(r symbols.Range, granularity int) symbols.Range {
	start := r.Address - r.Address%symbols.Address(granularity)
	return symbols.Range{Address: start, Size: (int(r.End()-start) + granularity - 1) / granularity * granularity}
}

// cellsOf cuts regions into the pieces that a window never splits: a variable, whose bytes must come from one pass.
func cellsOf(regions []symbols.Range, table *symbols.Table, granularity int) []symbols.Range {
	var widened, cells []symbols.Range
	for _, region := range regions {
		widened = append(widened, aligned(region, granularity))
	}
	for _, region := range symbols.Join(widened) {
		for address := region.Address; address < region.End(); address = cells[len(cells)-1].End() {
			size := 1
			if variable, named := table.At(address); named {
				size = int(min(variable.End(), region.End()) - address)
			}
			cells = append(cells, aligned(symbols.Range{Address: address, Size: size}, granularity))
		}
	}
	return cells
}

func blocksOf(ranges []symbols.Range) []xcp.Block {
	var blocks []xcp.Block
	for _, r := range ranges {
		blocks = append(blocks, xcp.Block{Address: uint32(r.Address), Size: r.Size})
	}
	return blocks
}

// split cuts ranges into pieces of at most size bytes.
func split(ranges []symbols.Range, size int) []symbols.Range {
	var pieces []symbols.Range
	for _, r := range ranges {
		for at := 0; at < r.Size; at += size {
			pieces = append(pieces, symbols.Range{Address: r.Address + symbols.Address(at), Size: min(size, r.Size-at)})
		}
	}
	return pieces
}

// area is a set of addresses: ranges in order that do not touch.
type area []symbols.Range

func (a *area) add(ranges ...symbols.Range) { *a = symbols.Join(slices.Concat(*a, ranges)) }

func (a area) overlaps(r symbols.Range) bool {
	i := sort.Search(len(a), func(i int) bool { return a[i].End() > r.Address })
	return i < len(a) && a[i].Address < r.End()
}

// windowSize is the most bytes in a window.
func (s *Session) windowSize() int { return s.packets * int(s.fullPacket().Len-1) }

// window returns as many of the first cells as fit the packet budget, and at least one.
func (s *Session) window(cells []symbols.Range) []symbols.Range {
	cells = cells[:min(len(cells), s.packets*s.limits.PacketSize)]
	n, room := 1, s.limits.Fit(blocksOf(symbols.Join(cells)), s.packets)-cells[0].Size
	for ; n < len(cells) && cells[n].Size <= room; n++ {
		room -= cells[n].Size
	}
	return cells[:n]
}

func (s *Session) windows(cells []symbols.Range) int {
	count := 0
	for ; len(cells) > 0; count++ {
		cells = cells[len(s.window(cells)):]
	}
	return count
}

// recording holds each cell's values, frame after frame.
type recording map[symbols.Range][]byte

// add splits a pass's samples by cell.
func (r recording) add(window []symbols.Range, samples []byte) {
	size, offset := symbols.TotalSize(window), 0
	for _, cell := range window {
		track := make([]byte, 0, len(samples)/size*cell.Size)
		for at := offset; at < len(samples); at += size {
			track = append(track, samples[at:at+cell.Size]...)
		}
		r[cell], offset = track, offset+cell.Size
	}
}

func (r recording) changes(cell symbols.Range) bool {
	track := r[cell]
	return !bytes.Equal(track[cell.Size:], track[:len(track)-cell.Size])
}

// firstDifference is the first frame in which two recordings of the same times differ, or -1.
func (r recording) firstDifference(other recording, cell symbols.Range) int {
	a, b := r[cell], other[cell]
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return i / cell.Size
		}
	}
	return -1
}

// dump stitches the cells into whole frames.
func (r recording) dump(cells []symbols.Range) []byte {
	size, offset := symbols.TotalSize(cells), 0
	frames := len(r[cells[0]]) / cells[0].Size
	dump := make([]byte, frames*size)
	for _, cell := range cells {
		track := r[cell]
		for frame := range frames {
			copy(dump[frame*size+offset:], track[frame*cell.Size:][:cell.Size])
		}
		offset += cell.Size
	}
	return dump
}

func where(cells []symbols.Range, wanted func(symbols.Range) bool) []symbols.Range {
	return slices.DeleteFunc(slices.Clone(cells), func(cell symbols.Range) bool { return !wanted(cell) })
}
