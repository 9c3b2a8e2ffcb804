package symbols

import (
	"fmt"
	"slices"
)

// Build is what a symbol file fixes of the ECU, by which another build can be told from its own.
type Build struct {
	// EPK is an A2L file's name for the build. It may be empty.
	EPK string
	// Images are an ELF file's code and constants, or the EPK at its addresses.
	Images []Image
}

// Image is what a stretch of memory must hold.
type Image struct {
	Name    string
	Address Address
	Data    []byte
}

const epkName = "the EPK"

// Build tells how to check the symbols against an ECU.
func (t *Table) Build() Build { return t.build }

// MismatchError means that the symbols are of another build than the ECU's.
type MismatchError struct{ Difference string }

func (e *MismatchError) Error() string {
	return "the symbols are of another build than the ECU's, and would give wrong names: " + e.Difference
}

// CheckEPK compares the EPK that an ECU reports.
func (b Build) CheckEPK(reported string) error {
	if reported == b.EPK {
		return nil
	}
	return &MismatchError{fmt.Sprintf("the EPK is %.80q in the file and %.80q in the ECU", b.EPK, reported)}
}

// Check compares the part of the image that some memory of the ECU overlaps.
func (m Image) Check(address Address, memory []byte) error {
	from, to := max(address, m.Address), min(address+Address(len(memory)), m.Address+Address(len(m.Data)))
	for at := from; at < to; at++ {
		want, got := m.Data[at-m.Address:to-m.Address], memory[at-address:to-address]
		switch {
		case want[0] == got[0]:
		case m.Name == epkName:
			return Build{EPK: string(m.Data)}.CheckEPK(string(memory[from-address : to-address]))
		default:
			const shown = 4
			return &MismatchError{fmt.Sprintf("at %v, in %.40s, the file has % X and the ECU % X",
				at, m.Name, want[:min(len(want), shown)], got[:min(len(got), shown)])}
		}
	}
	return nil
}

// covers reports whether any symbol overlaps any of the regions.
func (t *Table) covers(regions []Range) bool {
	return slices.ContainsFunc(regions, func(r Range) bool {
		return slices.ContainsFunc(t.symbols, func(s Symbol) bool { return s.Address < r.End() && r.Address < s.End() })
	})
}

// Match returns the table for some memory of an ECU, and refuses symbols that cannot be of it. Without an
// extension it takes the lowest that has symbols there. The frame holds the regions' bytes, or is nil.
// A nil table matches anything.
func (t *Table) Match(regions []Range, extension *int, frame []byte) (*Table, error) {
	if t == nil {
		return nil, nil
	}
	extensions := t.Extensions(true)
	if extension != nil {
		extensions = []int{*extension}
	}
	for _, e := range extensions {
		if in := t.In(e); in.covers(regions) {
			return in, in.checkFrame(regions, frame)
		}
	}
	if others := t.Extensions(true); extension != nil && len(others) > 0 && !slices.Equal(others, []int{0}) && !slices.Equal(others, extensions) {
		return nil, fmt.Errorf("no symbol of address extension %d lies in the captured memory; the file has the extensions %v", *extension, others)
	}
	all, captured := t.In(extensions[0]), Join(regions)
	return nil, fmt.Errorf("no symbol lies in the captured memory, so the file is of another build or the addresses are wrong: "+
		"the symbols are at %v to %v, and the memory at %v to %v",
		all.symbols[0].Address, all.reach[len(all.reach)-1]-1, captured[0].Address, captured[len(captured)-1].End()-1)
}

func (t *Table) checkFrame(regions []Range, frame []byte) error {
	// An EPK's address has no extension, so in another one the same address may hold anything.
	if frame == nil || t.format == A2L && t.extension != 0 {
		return nil
	}
	for _, region := range regions {
		for _, image := range t.build.Images {
			if err := image.Check(region.Address, frame[:region.Size]); err != nil {
				return err
			}
		}
		frame = frame[region.Size:]
	}
	return nil
}
