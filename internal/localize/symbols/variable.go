package symbols

import (
	"slices"
	"strconv"
)

// Kind says how a variable's bytes make a number.
type Kind uint8

// An Untyped variable is one byte of an object whose layout is not known.
const (
	Unsigned Kind = iota
	Signed
	Float
	Untyped
)

// ByteOrder is the order of a number's bytes. It is empty where a file does not say.
type ByteOrder string

// The two byte orders.
const (
	LittleEndian ByteOrder = "little"
	BigEndian    ByteOrder = "big"
)

// Variable is one number in memory: a whole symbol, or an element or member of one. Bit fields that share
// bytes are one variable, with all their names.
type Variable struct {
	// Name is as C would write it, such as queue[3].id, or symbol+offset for a byte of no known type.
	Name string
	// Symbol is the name of the object that holds it.
	Symbol string
	Range
	Kind  Kind
	Order ByteOrder

	meaning *meaning
	// path is Name without the names of bit fields, and hidden has a bit for each field that Name leaves out.
	path   string
	hidden uint64
	// table names what a pointer points to.
	table *Table
}

// shape is a type's layout: an array if it has an element, a structure if it has members, and else a number.
type shape struct {
	size    int
	kind    Kind
	element *shape
	members []member
	meaning *meaning
}

type member struct {
	name   string
	offset int
	shape  *shape
}

// arrayOf nests element in the dimensions, the last of which varies fastest. It is nil if that is too large.
func arrayOf(element *shape, dimensions []int) *shape {
	for _, count := range slices.Backward(dimensions) {
		if element == nil || count <= 0 || element.size <= 0 || count > maxSymbolSize/element.size {
			return nil
		}
		element = &shape{size: count * element.size, element: element}
	}
	return element
}

func (s *shape) isNumber() bool {
	return s.element == nil && s.members == nil && (isNumberSize(s.size) || s.hasFields())
}

func (s *shape) hasFields() bool { return s.meaning != nil && len(s.meaning.fields) > 0 }

func isNumberSize(size int) bool { return size == 1 || size == 2 || size == 4 || size == 8 }

// part is an object, or an element or member of one, and the offset of a byte in it.
type part struct {
	name   string
	shape  *shape
	offset int
}

// descend goes into ever smaller parts that hold the address, until one is enough or has no parts.
func (s *Symbol) descend(address Address, enough func(part) bool) part {
	p := part{s.Name, s.shape, int(address - s.Address)}
	for !enough(p) {
		if element := p.shape.element; element != nil {
			p = part{p.name + "[" + strconv.Itoa(p.offset/element.size) + "]", element, p.offset % element.size}
			continue
		}
		i := slices.IndexFunc(p.shape.members, func(m member) bool { return p.offset >= m.offset && p.offset < m.offset+m.shape.size })
		if i < 0 {
			break
		}
		inner := p.shape.members[i]
		if inner.name != "" {
			p.name += "." + inner.name
		}
		p.offset, p.shape = p.offset-inner.offset, inner.shape
	}
	return p
}

func (p part) nameWithOffset() string { return p.name + "+" + strconv.Itoa(p.offset) }

func (s *Symbol) variableAt(address Address) Variable {
	p := s.descend(address, func(p part) bool { return p.shape.isNumber() })
	if !p.shape.isNumber() {
		return Variable{Name: p.nameWithOffset(), Symbol: s.Name, Range: Range{address, 1}, Kind: Untyped, Order: s.order}
	}
	v := Variable{
		Name: p.name, Symbol: s.Name, Range: Range{address - Address(p.offset), p.shape.size}, Kind: p.shape.kind, Order: s.order,
		meaning: p.shape.meaning, path: p.name,
	}
	return v.named()
}
