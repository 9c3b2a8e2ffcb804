package symbols

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"edrbench/internal/input/userfile"
)

// description gathers an A2L file's objects. They are shaped at the end, as a type may follow its use.
type description struct {
	order   ByteOrder
	build   Build
	objects []object
	// definitions holds the blocks that others refer to by name.
	definitions map[reference]*block
	shapes      map[reference]*shape
	tables      map[string]valueNames
}

// reference is a name among those of one kind of definition.
type reference struct {
	among namespace
	name  string
}

type namespace int

const (
	types namespace = iota
	recordLayouts
	conversions
	valueTables
)

type object struct {
	*block
	place
}

// fixedWords is how many positional words each kind of block that is read starts with.
func fixedWords(kind string) int {
	switch kind {
	case "MOD_COMMON", "MOD_PAR", "RECORD_LAYOUT", "COMPU_METHOD", "COMPU_VTAB", "COMPU_VTAB_RANGE":
		return 1
	case "TYPEDEF_STRUCTURE", "STRUCTURE_COMPONENT", "TYPEDEF_BLOB":
		return 3
	case "INSTANCE", "BLOB":
		return 4
	case "MEASUREMENT", "TYPEDEF_MEASUREMENT", "TYPEDEF_CHARACTERISTIC":
		return 8
	case "CHARACTERISTIC":
		return 9
	case "AXIS_PTS":
		return 10
	}
	return 0
}

func parseA2L(data []byte) (program, error) {
	text, err := userfile.UTF8.Text(data)
	if err != nil {
		return program{}, err
	}
	d := description{definitions: map[reference]*block{}, shapes: map[reference]*shape{}, tables: map[string]valueNames{}}
	if err := scanBlocks(string(text), func(kind string) bool { return fixedWords(kind) > 0 }, d.add); err != nil {
		return program{}, err
	}
	var symbols []Symbol
	for _, o := range d.objects {
		if layout := d.shapeOf(o.block, 0); layout != nil {
			symbols = append(symbols, Symbol{
				Name: strings.Clone(o.words[0].text), Range: Range{o.address, layout.size}, Constant: d.isCalibration(o.block),
				extension: o.extension, order: cmp.Or(o.byteOrder(), d.order), shape: layout,
			})
		}
	}
	return program{all: joinFlags(symbols), build: d.build}, nil
}

func (d *description) add(b *block) error {
	if len(b.words) < fixedWords(b.kind) {
		// No variable depends on these, so a damaged one need not spoil the file.
		if b.kind == "MOD_PAR" || b.kind == "AXIS_PTS" || strings.HasPrefix(b.kind, "COMPU_") {
			return nil
		}
		return fmt.Errorf("%s has %d of its %d fields", b.kind, len(b.words), fixedWords(b.kind))
	}
	name := b.words[0].text
	switch b.kind {
	case "MOD_COMMON":
		d.order = b.byteOrder()
	case "MOD_PAR":
		d.build = b.build()
	case "RECORD_LAYOUT":
		d.definitions[reference{recordLayouts, name}] = b
	case "COMPU_METHOD":
		d.definitions[reference{conversions, name}] = b
	case "COMPU_VTAB", "COMPU_VTAB_RANGE":
		d.definitions[reference{valueTables, name}] = b
	case "MEASUREMENT", "CHARACTERISTIC", "INSTANCE", "BLOB", "AXIS_PTS":
		if b.kind == "MEASUREMENT" && numberShape(b.words[2]) == nil {
			return fmt.Errorf("MEASUREMENT %.80s has the unknown data type %.40q", name, b.words[2].text)
		}
		at, err := b.place()
		// Generators write 0 for what the linker has not placed.
		if err != nil || at.address == 0 {
			return err
		}
		d.objects = append(d.objects, object{b, at})
	default:
		d.definitions[reference{types, name}] = b
	}
	return nil
}

func (d *description) isCalibration(b *block) bool {
	if b.kind == "INSTANCE" {
		declared := d.definitions[reference{types, b.words[2].text}]
		return declared != nil && declared.kind == "TYPEDEF_CHARACTERISTIC"
	}
	return b.kind == "CHARACTERISTIC" || b.kind == "AXIS_PTS"
}

// shapeOf is the layout of an object, a type or a component, or nil if the file does not give it.
func (d *description) shapeOf(b *block, depth int) *shape {
	var element *shape
	switch b.kind {
	case "MEASUREMENT", "TYPEDEF_MEASUREMENT":
		element = d.withMeaning(numberShape(b.words[2]), b, b.words[3].text)
	case "CHARACTERISTIC":
		element = d.withMeaning(d.named(reference{recordLayouts, b.words[4].text}, depth), b, b.words[6].text)
	case "AXIS_PTS":
		return arrayOf(d.named(reference{recordLayouts, b.words[4].text}, depth), []int{size(b.words[7])})
	case "TYPEDEF_CHARACTERISTIC":
		element = d.withMeaning(d.named(reference{recordLayouts, b.words[3].text}, depth), b, b.words[5].text)
	case "INSTANCE":
		element = d.named(reference{types, b.words[2].text}, depth)
	case "STRUCTURE_COMPONENT":
		element = d.named(reference{types, b.words[1].text}, depth)
	case "BLOB":
		return arrayOf(&shape{size: 1}, []int{size(b.words[3])})
	case "TYPEDEF_BLOB":
		return arrayOf(&shape{size: 1}, []int{size(b.words[2])})
	case "RECORD_LAYOUT":
		for _, keyword := range []string{"FNC_VALUES", "AXIS_PTS_X"} {
			if values := b.after(keyword); len(values) > 1 {
				return numberShape(values[1])
			}
		}
	case "TYPEDEF_STRUCTURE":
		return d.structure(b, depth)
	}
	// The address of such an object holds only a pointer to it.
	if pointer := b.after("ADDRESS_TYPE"); len(pointer) > 0 && element != nil {
		if size := slices.IndexFunc([]string{"PBYTE", "PWORD", "PLONG", "PLONGLONG"}, pointer[0].is); size >= 0 {
			return pointerShape(1<<size, element.size)
		}
	}
	return arrayOf(element, b.dimensions())
}

func (d *description) named(name reference, depth int) *shape {
	found, seen := d.shapes[name]
	if declared := d.definitions[name]; !seen && declared != nil && depth < deepestType {
		d.shapes[name] = nil
		found = d.shapeOf(declared, depth+1)
		d.shapes[name] = found
	}
	return found
}

func (d *description) structure(b *block, depth int) *shape {
	whole := &shape{size: size(b.words[2]), members: []member{}}
	for _, component := range b.blocks {
		if component.kind != "STRUCTURE_COMPONENT" || len(component.words) < fixedWords(component.kind) {
			continue
		}
		if inner, offset := d.shapeOf(component, depth), size(component.words[2]); inner != nil && offset >= 0 && offset+inner.size <= whole.size {
			whole.members = append(whole.members, member{strings.Clone(component.words[0].text), offset, inner})
		}
	}
	whole.members = joinMaskedMembers(whole.members)
	return whole
}

// after returns the words that follow an optional keyword.
func (b *block) after(keyword string) []token {
	options := b.words[min(fixedWords(b.kind), len(b.words)):]
	if i := slices.IndexFunc(options, func(t token) bool { return t.is(keyword) }); i >= 0 {
		return options[i+1:]
	}
	return nil
}

// dimensions leaves out the 1s with which older files fill MATRIX_DIM up to three numbers.
func (b *block) dimensions() []int {
	words := b.after("MATRIX_DIM")
	for _, keyword := range []string{"ARRAY_SIZE", "NUMBER"} {
		if words == nil {
			words = b.after(keyword)
		}
	}
	var counts []int
	for _, word := range words {
		count := size(word)
		if count < 0 {
			break
		}
		if count > 1 {
			counts = append(counts, count)
		}
	}
	if layout := b.after("LAYOUT"); len(layout) > 0 && layout[0].is("COLUMN_DIR") {
		slices.Reverse(counts)
	}
	return counts
}

// byteOrder ignores the old names BIG_ENDIAN and LITTLE_ENDIAN, which tools use both ways round.
func (b *block) byteOrder() ByteOrder {
	switch words := b.after("BYTE_ORDER"); {
	case len(words) == 0:
	case words[0].is("MSB_FIRST"):
		return BigEndian
	case words[0].is("MSB_LAST"):
		return LittleEndian
	}
	return ""
}

// size reads a count or an offset, and is -1 for any other word.
func size(word token) int {
	number, err := parseNumber(word.text)
	if err != nil || word.quoted {
		return -1
	}
	return int(min(number, maxSymbolSize+1))
}

// numberShapes holds the layout of each A2L data type. The shapes are shared, and never change.
var numberShapes = map[string]*shape{
	"UBYTE": {size: 1}, "SBYTE": {size: 1, kind: Signed},
	"UWORD": {size: 2}, "SWORD": {size: 2, kind: Signed}, "FLOAT16_IEEE": {size: 2},
	"ULONG": {size: 4}, "SLONG": {size: 4, kind: Signed}, "FLOAT32_IEEE": {size: 4, kind: Float},
	"A_UINT64": {size: 8}, "A_INT64": {size: 8, kind: Signed}, "FLOAT64_IEEE": {size: 8, kind: Float},
}

// numberShape is nil for an unknown data type.
func numberShape(dataType token) *shape { return numberShapes[strings.ToUpper(dataType.text)] }
