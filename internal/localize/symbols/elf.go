package symbols

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"strings"
)

func parseELF(data []byte) (p program, err error) {
	// The standard library's readers say that they may panic on a damaged file.
	defer func() {
		if cause := recover(); cause != nil {
			p, err = program{}, fmt.Errorf("damaged ELF file: %v", cause)
		}
	}()
	file, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return p, fmt.Errorf("damaged ELF file: %w", err)
	}
	if file.Type == elf.ET_REL {
		return p, errors.New("this is an object file, whose variables have no addresses yet; give the linked program")
	}
	for _, section := range file.Sections {
		if section.Flags&elf.SHF_COMPRESSED != 0 && section.Size > MaxFileSize {
			return p, fmt.Errorf("the section %.40q unpacks to more than %d MiB", section.Name, MaxFileSize>>20)
		}
	}
	entries, err := file.Symbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		return p, errors.New("the ELF file is stripped of its symbols; give the one that the linker wrote")
	} else if err != nil {
		return p, fmt.Errorf("damaged ELF file: %w", err)
	}
	order := LittleEndian
	if file.Data == elf.ELFDATA2MSB {
		order = BigEndian
	}
	declared := readDWARF(file)
	p.functions, p.build.Images = map[Address]string{}, readOnlyImages(file, data)
	for _, entry := range entries {
		name := cleanName(entry.Name)
		if elf.ST_TYPE(entry.Info) == elf.STT_FUNC {
			p.functions[Address(entry.Value)] = name
		}
		if elf.ST_TYPE(entry.Info) != elf.STT_OBJECT || int(entry.Section) >= len(file.Sections) || entry.Size > maxSymbolSize {
			continue
		}
		flags := file.Sections[entry.Section].Flags
		if flags&elf.SHF_ALLOC == 0 {
			continue
		}
		source := declared[Address(entry.Value)]
		if strings.HasPrefix(name, mangledPrefix) && source.name != "" {
			name = source.name
		}
		symbol := Symbol{
			Name: name, Range: Range{Address(entry.Value), int(entry.Size)},
			Constant: flags&elf.SHF_WRITE == 0, order: order, shape: source.shape,
		}
		if symbol.shape == nil || symbol.shape.size != symbol.Size {
			symbol.shape = &shape{size: symbol.Size}
		}
		p.all = append(p.all, symbol)
	}
	return p, nil
}

// mangledPrefix starts the linker's name for an object of C++.
const mangledPrefix = "_Z"

// cleanName drops what link-time optimisation adds to the name of a static object.
func cleanName(name string) string {
	for _, suffix := range []string{".lto_priv.", ".llvm."} {
		name, _, _ = strings.Cut(name, suffix)
	}
	return strings.ToValidUTF8(name, "?")
}

// readOnlyImages lists the code and the constants. It leaves out notes, which need not be flashed.
func readOnlyImages(file *elf.File, data []byte) []Image {
	var images []Image
	for _, s := range file.Sections {
		inFile := s.Size > 0 && s.Offset <= uint64(len(data)) && s.Size <= uint64(len(data))-s.Offset
		if inFile && s.Type == elf.SHT_PROGBITS && s.Flags&(elf.SHF_ALLOC|elf.SHF_WRITE|elf.SHF_COMPRESSED) == elf.SHF_ALLOC {
			images = append(images, Image{"section " + cleanName(s.Name), Address(s.Addr), data[s.Offset:][:s.Size]})
		}
	}
	return images
}
