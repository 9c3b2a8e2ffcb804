package symbols

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// fieldSeparator stands between the names, and between the values, of bit fields that share a word.
const fieldSeparator = "|"

// mostFields is what a word has room for, and what Variable.hidden can mark.
const mostFields = 64

// meaning is what a number's bits stand for, where they are no plain quantity.
type meaning struct {
	names  valueNames
	fields []field
	// word names the bits that belong to no field. It may be empty.
	word string
	// targetSize is that of what a pointer points to, or 0 if that is not known.
	pointer    bool
	targetSize int
}

// field is a bit field. Its name is a member's, or else whole: that of a symbol of its own.
// A field without a name is all that its variable stands for.
type field struct {
	name   string
	whole  bool
	mask   uint64
	signed bool
	names  valueNames
}

// valueNames is an enumeration or a value table.
type valueNames []valueName

type valueName struct {
	low, high int64
	name      string
}

func (names valueNames) text(value uint64, width int, signed bool) string {
	number := int64(value)
	if signed {
		number = number << (64 - width) >> (64 - width)
	}
	if i := slices.IndexFunc(names, func(n valueName) bool { return number >= n.low && number <= n.high }); i >= 0 {
		if names[i].low == names[i].high {
			return names[i].name
		}
		// Two values of one range must not look the same.
		return names[i].name + " (" + strconv.FormatInt(number, 10) + ")"
	}
	if signed {
		return strconv.FormatInt(number, 10)
	}
	return strconv.FormatUint(value, 10)
}

func (s *shape) valueNames() valueNames {
	if s.meaning == nil {
		return nil
	}
	return s.meaning.names
}

func pointerShape(size, targetSize int) *shape {
	return &shape{size: size, meaning: &meaning{pointer: true, targetSize: targetSize}}
}

// Field is one of the bit fields of a variable.
type Field struct {
	Name string
	Mask uint64
}

// Nominal reports whether the variable's values are names, pointers or flags, whose distance means nothing.
func (v Variable) Nominal() bool { return v.meaning != nil && v.Kind != Untyped }

// shown lists the bit fields that the variable's name covers.
func (v Variable) shown() []field {
	if !v.Nominal() {
		return nil
	}
	var fields []field
	for i, f := range v.meaning.fields {
		if v.hidden>>i&1 == 0 {
			fields = append(fields, f)
		}
	}
	return fields
}

// Fields lists the variable's bit fields, if it has any.
func (v Variable) Fields() []Field {
	var fields []Field
	for _, f := range v.shown() {
		name := f.name
		if name == "" {
			name = v.path
		} else if !f.whole {
			name = v.path + "." + name
		}
		fields = append(fields, Field{name, f.mask})
	}
	return fields
}

// named gives the variable the names of its bit fields.
func (v Variable) named() Variable {
	var names []string
	for _, f := range v.Fields() {
		names = append(names, f.Name)
	}
	if names != nil {
		v.Name = strings.Join(names, fieldSeparator)
	}
	return v
}

// Differing narrows a variable of bit fields to those in which two values differ. If only bits differ
// that belong to no field, it is the whole word.
func (v Variable) Differing(a, b uint64) Variable {
	if a == b || len(v.shown()) == 0 {
		return v
	}
	for i, f := range v.meaning.fields {
		if (a^b)&f.mask == 0 {
			v.hidden |= 1 << i
		}
	}
	if len(v.shown()) == 0 {
		v.Name = v.meaning.word
		if v.Name == "" {
			v.Name = "unnamed bits at " + v.Address.String()
		}
	}
	return v.named()
}

// Text writes a value as its type has it: a number, a name, what it points to, or the values of its bit fields.
func (v Variable) Text(value uint64) string {
	switch fields := v.shown(); {
	case v.Kind == Float && v.Size == 4:
		return strconv.FormatFloat(float64(math.Float32frombits(uint32(value))), 'g', -1, 32)
	case v.Kind == Float:
		return strconv.FormatFloat(math.Float64frombits(value), 'g', -1, 64)
	case !v.Nominal():
		return valueNames{}.text(value, 8*v.Size, v.Kind == Signed)
	case v.meaning.pointer:
		return v.table.target(Address(value), v.meaning.targetSize)
	case len(fields) > 0:
		var texts []string
		for _, f := range fields {
			shift := bits.TrailingZeros64(f.mask)
			texts = append(texts, f.names.text(value&f.mask>>shift, bits.Len64(f.mask)-shift, f.signed))
		}
		return strings.Join(texts, fieldSeparator)
	}
	return v.meaning.names.text(value, 8*v.Size, v.Kind == Signed)
}

// target names what a pointer points to. Of the parts that start there, it takes the largest that fits
// the pointer's type. A pointer to bytes may point to anything.
func (t *Table) target(address Address, size int) string {
	if address == 0 {
		return "NULL"
	}
	if name, found := t.functions[address]; found {
		return "&" + name
	}
	symbol := t.symbolAt(address)
	if symbol == nil {
		return address.String()
	}
	p := symbol.descend(address, func(p part) bool { return p.offset == 0 && (size <= 1 || p.shape.size <= size) })
	if p.offset != 0 {
		return "&" + p.nameWithOffset()
	}
	return "&" + p.name
}
