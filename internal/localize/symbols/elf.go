package symbols

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"strings"
)

func parseELF(data []byte) (symbols []Symbol, err error) {
	// The standard library's readers say that they may panic on a damaged file.
	defer func() {
		if cause := recover(); cause != nil {
			symbols, err = nil, fmt.Errorf("damaged ELF file: %v", cause)
		}
	}()
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("damaged ELF file: %w", err)
	}
	if file.Type == elf.ET_REL {
		return nil, errors.New("this is an object file, whose variables have no addresses yet; give the linked program")
	}
	for _, section := range file.Sections {
		if section.Flags&elf.SHF_COMPRESSED != 0 && section.Size > MaxFileSize {
			return nil, fmt.Errorf("the section %.40q unpacks to more than %d MiB", section.Name, MaxFileSize>>20)
		}
	}
	entries, err := file.Symbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		return nil, errors.New("the ELF file is stripped of its symbols; give the one that the linker wrote")
	} else if err != nil {
		return nil, fmt.Errorf("damaged ELF file: %w", err)
	}
	order := LittleEndian
	if file.Data == elf.ELFDATA2MSB {
		order = BigEndian
	}
	shapes := debugShapes(file)
	for _, entry := range entries {
		if elf.ST_TYPE(entry.Info) != elf.STT_OBJECT || int(entry.Section) >= len(file.Sections) || entry.Size > maxSymbolSize {
			continue
		}
		flags := file.Sections[entry.Section].Flags
		if flags&elf.SHF_ALLOC == 0 {
			continue
		}
		symbol := Symbol{
			Name: strings.ToValidUTF8(entry.Name, "?"), Range: Range{Address(entry.Value), int(entry.Size)},
			Constant: flags&elf.SHF_WRITE == 0, order: order, shape: shapes[Address(entry.Value)],
		}
		if symbol.shape == nil || symbol.shape.size != symbol.Size {
			symbol.shape = &shape{size: symbol.Size}
		}
		symbols = append(symbols, symbol)
	}
	return symbols, nil
}
