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
	objects []object
	// types holds the record layouts and the type definitions, by kind and name.
	types  map[typeName]*block
	shapes map[typeName]*shape
}

type typeName struct {
	layout bool
	name   string
}

type object struct {
	*block
	address Address
}

// fixedWords is how many positional words each kind of block that is read starts with.
func fixedWords(kind string) int {
	switch kind {
	case "MOD_COMMON", "RECORD_LAYOUT":
		return 1
	case "TYPEDEF_STRUCTURE", "STRUCTURE_COMPONENT":
		return 3
	case "INSTANCE", "BLOB":
		return 4
	case "MEASUREMENT", "TYPEDEF_MEASUREMENT", "TYPEDEF_CHARACTERISTIC":
		return 8
	case "CHARACTERISTIC":
		return 9
	}
	return 0
}

func parseA2L(data []byte) ([]Symbol, error) {
	text, err := userfile.UTF8.Text(data)
	if err != nil {
		return nil, err
	}
	d := description{types: map[typeName]*block{}, shapes: map[typeName]*shape{}}
	if err := scanBlocks(string(text), func(kind string) bool { return fixedWords(kind) > 0 }, d.add); err != nil {
		return nil, err
	}
	var symbols []Symbol
	masked := map[Range]int{}
	for _, o := range d.objects {
		layout := d.shapeOf(o.block, 0)
		if layout == nil {
			continue
		}
		symbol := Symbol{
			Name: strings.Clone(o.words[0].text), Range: Range{o.address, layout.size},
			Constant: d.isCalibration(o.block), order: cmp.Or(o.byteOrder(), d.order), shape: layout,
		}
		// Flags that share a word are one symbol with all their names, so that none is blamed for another.
		if o.after("BIT_MASK") != nil {
			if first, shared := masked[symbol.Range]; shared && strings.Count(symbols[first].Name, "|") < 64 {
				symbols[first].Name += "|" + symbol.Name
				continue
			}
			masked[symbol.Range] = len(symbols)
		}
		symbols = append(symbols, symbol)
	}
	return symbols, nil
}

func (d *description) add(b *block) error {
	if len(b.words) < fixedWords(b.kind) {
		return fmt.Errorf("%s has %d of its %d fields", b.kind, len(b.words), fixedWords(b.kind))
	}
	name := b.words[0].text
	var address []token
	switch b.kind {
	case "MOD_COMMON":
		d.order = b.byteOrder()
	case "MEASUREMENT":
		if numberShape(b.words[2]) == nil {
			return fmt.Errorf("MEASUREMENT %.80s has the unknown data type %.40q", name, b.words[2].text)
		}
		address = b.after("ECU_ADDRESS")
	case "CHARACTERISTIC", "INSTANCE":
		address = b.words[3:]
	case "BLOB":
		address = b.words[2:]
	default:
		d.types[typeName{b.kind == "RECORD_LAYOUT", name}] = b
	}
	if len(address) == 0 || slices.ContainsFunc(b.blocks, func(inner *block) bool { return strings.HasPrefix(inner.kind, "VIRTUAL") }) {
		return nil
	}
	number, err := parseNumber(address[0].text)
	if err != nil {
		return fmt.Errorf("%s %.80s has the address %.40q, which is no number", b.kind, name, address[0].text)
	}
	// Generators write 0 for what the linker has not placed.
	if number != 0 {
		d.objects = append(d.objects, object{b, Address(number)})
	}
	return nil
}

func (d *description) isCalibration(b *block) bool {
	if b.kind == "INSTANCE" {
		declared := d.types[typeName{name: b.words[2].text}]
		return declared != nil && declared.kind == "TYPEDEF_CHARACTERISTIC"
	}
	return b.kind == "CHARACTERISTIC"
}

// shapeOf is the layout of an object, a type or a component, or nil if the file does not give it.
func (d *description) shapeOf(b *block, depth int) *shape {
	var element *shape
	switch b.kind {
	case "MEASUREMENT", "TYPEDEF_MEASUREMENT":
		element = numberShape(b.words[2])
	case "CHARACTERISTIC":
		element = d.named(typeName{true, b.words[4].text}, depth)
	case "TYPEDEF_CHARACTERISTIC":
		element = d.named(typeName{true, b.words[3].text}, depth)
	case "INSTANCE":
		element = d.named(typeName{name: b.words[2].text}, depth)
	case "STRUCTURE_COMPONENT":
		element = d.named(typeName{name: b.words[1].text}, depth)
	case "BLOB":
		return arrayOf(&shape{size: 1}, []int{size(b.words[3])})
	case "RECORD_LAYOUT":
		if values := b.after("FNC_VALUES"); len(values) > 1 {
			return numberShape(values[1])
		}
	case "TYPEDEF_STRUCTURE":
		return d.structure(b, depth)
	}
	return arrayOf(element, b.dimensions())
}

func (d *description) named(name typeName, depth int) *shape {
	found, seen := d.shapes[name]
	if declared := d.types[name]; !seen && declared != nil && depth < deepestType {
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
	return whole
}

// after returns the words that follow an optional keyword.
func (b *block) after(keyword string) []token {
	options := b.words[fixedWords(b.kind):]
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
