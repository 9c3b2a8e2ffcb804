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

// Variable is one number in memory: a whole symbol, or an element or member of one.
type Variable struct {
	// Name is as C would write it, such as queue[3].id, or symbol+offset for a byte of no known type.
	Name string
	// Symbol is the name of the object that holds it.
	Symbol string
	Range
	Kind  Kind
	Order ByteOrder
}

// shape is a type's layout: an array if it has an element, a structure if it has members, and else a number.
type shape struct {
	size    int
	kind    Kind
	element *shape
	members []member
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

func isNumberSize(size int) bool { return size == 1 || size == 2 || size == 4 || size == 8 }

func (s *Symbol) variableAt(address Address) Variable {
	name, offset, within := s.Name, int(address-s.Address), s.shape
	found := Variable{Symbol: s.Name, Order: s.order}
	for within != nil && offset < within.size {
		if within.element != nil {
			within = within.element
			name += "[" + strconv.Itoa(offset/within.size) + "]"
			offset %= within.size
			continue
		}
		if within.members == nil && isNumberSize(within.size) {
			found.Name, found.Kind, found.Range = name, within.kind, Range{address - Address(offset), within.size}
			return found
		}
		i := slices.IndexFunc(within.members, func(m member) bool { return offset >= m.offset && offset < m.offset+m.shape.size })
		if i < 0 {
			break
		}
		inner := within.members[i]
		if inner.name != "" {
			name += "." + inner.name
		}
		offset, within = offset-inner.offset, inner.shape
	}
	found.Name, found.Kind, found.Range = name+"+"+strconv.Itoa(offset), Untyped, Range{address, 1}
	return found
}
