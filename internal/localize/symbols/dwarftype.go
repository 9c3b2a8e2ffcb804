package symbols

import (
	"cmp"
	"debug/dwarf"
	"encoding/binary"
	"math"
	"slices"
	"strings"
)

// The encodings of DWARF's base types that are not read as unsigned.
const (
	encodingComplex    = 0x03
	encodingFloat      = 0x04
	encodingSigned     = 0x05
	encodingSignedChar = 0x06
)

// typeOf is the layout of an entry's type, or nil. Many entries share one.
func (d *debugInfo) typeOf(entry *dwarf.Entry, depth int) *shape {
	offset, typed := entry.Val(dwarf.AttrType).(dwarf.Offset)
	found, seen := d.shapes[offset]
	if !typed || seen || depth >= deepestType {
		return found
	}
	d.shapes[offset] = nil
	if declared := d.follow(entry, dwarf.AttrType); declared != nil {
		d.shapes[offset] = d.shapeOf(declared, depth+1)
	}
	return d.shapes[offset]
}

// number is a constant attribute, or otherwise if the entry has none. No value is large enough to overflow a sum.
func number(entry *dwarf.Entry, attribute dwarf.Attr, otherwise int) int {
	if value, constant := entry.Val(attribute).(int64); constant {
		return int(min(max(value, -maxSymbolSize), maxSymbolSize))
	}
	return otherwise
}

func nameOf(entry *dwarf.Entry) string {
	name, _ := entry.Val(dwarf.AttrName).(string)
	return strings.ToValidUTF8(name, "?")
}

func (d *debugInfo) shapeOf(t *dwarf.Entry, depth int) *shape {
	size := number(t, dwarf.AttrByteSize, 0)
	switch t.Tag {
	case dwarf.TagTypedef, dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagAtomicType, dwarf.TagPackedType:
		return d.typeOf(t, depth)
	case dwarf.TagArrayType:
		var dimensions []int
		for _, bounds := range d.children(t) {
			dimensions = append(dimensions, number(bounds, dwarf.AttrCount, number(bounds, dwarf.AttrUpperBound, -1)+1))
		}
		return arrayOf(d.typeOf(t, depth), dimensions)
	case dwarf.TagPointerType, dwarf.TagReferenceType, dwarf.TagRvalueReferenceType:
		return pointerShape(cmp.Or(max(size, 0), d.addressSize), d.sizeOfTarget(t))
	case dwarf.TagEnumerationType:
		return d.enumeration(t, size, depth)
	default:
	}
	if size <= 0 {
		return nil
	}
	switch encoding := number(t, dwarf.AttrEncoding, 0); {
	case t.Tag == dwarf.TagStructType || t.Tag == dwarf.TagClassType || t.Tag == dwarf.TagUnionType:
		return d.structure(t, size, depth)
	case encoding == encodingSigned || encoding == encodingSignedChar:
		return &shape{size: size, kind: Signed}
	case encoding == encodingFloat && size >= 4:
		return &shape{size: size, kind: Float}
	case encoding == encodingComplex && size >= 8:
		return arrayOf(&shape{size: size / 2, kind: Float}, []int{2})
	}
	return &shape{size: size}
}

// sizeOfTarget does not lay the target out, since that may hold the pointer.
func (d *debugInfo) sizeOfTarget(pointer *dwarf.Entry) int {
	target := d.follow(pointer, dwarf.AttrType)
	for depth := 0; target != nil && target.Tag != dwarf.TagArrayType && depth < deepestType; depth++ {
		if size := number(target, dwarf.AttrByteSize, 0); size > 0 {
			return size
		}
		target = d.follow(target, dwarf.AttrType)
	}
	return 0
}

func (d *debugInfo) enumeration(t *dwarf.Entry, size, depth int) *shape {
	enumeration := &shape{size: size, meaning: &meaning{}}
	underlying := d.typeOf(t, depth)
	if underlying != nil {
		enumeration.size = cmp.Or(size, underlying.size)
	}
	for _, enumerator := range d.children(t) {
		if value, constant := enumerator.Val(dwarf.AttrConstValue).(int64); constant {
			enumeration.meaning.names = append(enumeration.meaning.names, valueName{value, value, nameOf(enumerator)})
			if value < 0 {
				enumeration.kind = Signed
			}
		}
	}
	if underlying != nil && underlying.kind == Signed {
		enumeration.kind = Signed
	}
	if enumeration.size <= 0 {
		return nil
	}
	return enumeration
}

// structure takes the members of a base class for its own. Of a union's members, the first that fits is found.
// Those with bit fields come first, since they are why most unions of a firmware exist.
func (d *debugInfo) structure(t *dwarf.Entry, size, depth int) *shape {
	var (
		withFields, plain []member
		fields            []bitField
	)
	for _, entry := range d.children(t) {
		if entry.Tag != dwarf.TagMember && entry.Tag != dwarf.TagInheritance || entry.Val(dwarf.AttrDeclaration) != nil {
			continue
		}
		inner, offset := d.typeOf(entry, depth), memberOffset(entry)
		switch {
		case inner == nil || offset < 0:
		case number(entry, dwarf.AttrBitSize, 0) > 0:
			if f := d.bitField(entry, inner, offset); f.name != "" && f.start >= 0 && f.end() <= 8*int64(size) {
				fields = append(fields, f)
			}
		// An empty base class has a size, and takes no room.
		case offset > size-inner.size, entry.Tag == dwarf.TagInheritance && len(inner.members) == 0:
		case t.Tag == dwarf.TagUnionType && slices.ContainsFunc(inner.members, func(m member) bool { return m.shape.hasFields() }):
			withFields = append(withFields, member{nameOf(entry), offset, inner})
		default:
			plain = append(plain, member{nameOf(entry), offset, inner})
		}
	}
	return &shape{size: size, members: append([]member{}, slices.Concat(d.words(fields), withFields, plain)...)}
}

// memberOffset is -1 for a member whose place is only known at run time.
func memberOffset(entry *dwarf.Entry) int {
	expression, computed := entry.Val(dwarf.AttrDataMemberLoc).([]byte)
	if !computed {
		return number(entry, dwarf.AttrDataMemberLoc, 0)
	}
	if offset, fixed := constantOffset(expression); fixed && offset <= maxSymbolSize {
		return int(offset)
	}
	return -1
}

// bitField counts its bits from the start of the structure: from the low end of each byte in a
// little-endian ECU, and from the high end in a big-endian one.
type bitField struct {
	field
	start, width int64
}

func (f bitField) end() int64 { return f.start + f.width }

func (d *debugInfo) bitField(entry *dwarf.Entry, declared *shape, offset int) bitField {
	f := bitField{field: field{name: nameOf(entry), signed: declared.kind == Signed, names: declared.valueNames()}}
	f.width = int64(number(entry, dwarf.AttrBitSize, 0))
	// Before version 4, and often since, DWARF counts from the highest bit of the word that holds the field.
	fromTop := int64(number(entry, dwarf.AttrBitOffset, 0))
	switch {
	case entry.Val(dwarf.AttrBitOffset) == nil:
		f.start = 8*int64(offset) + int64(number(entry, dwarf.AttrDataBitOffset, 0))
	case d.order == binary.BigEndian:
		f.start = 8*int64(offset) + fromTop
	default:
		f.start = 8*int64(offset+number(entry, dwarf.AttrByteSize, declared.size)) - fromTop - f.width
	}
	return f
}

// words joins the bit fields that share bytes. Where a packed structure chains more than eight bytes,
// the field at the limit is named in both words.
func (d *debugInfo) words(fields []bitField) []member {
	slices.SortStableFunc(fields, func(a, b bitField) int { return cmp.Compare(a.start, b.start) })
	var words []member
	for len(fields) > 0 {
		start, end, count := fields[0].start/8*8, int64(0), 0
		for ; count < min(len(fields), mostFields) && (count == 0 || fields[count].start < end); count++ {
			end = min(max(end, (fields[count].end()+7)/8*8), start+64)
		}
		word := &shape{size: int(end-start) / 8, meaning: &meaning{}}
		for _, f := range fields[:count] {
			width, shift := min(f.end(), end)-f.start, f.start-start
			if d.order == binary.BigEndian {
				shift = end - f.start - width
			}
			f.mask = math.MaxUint64 >> (64 - width) << shift
			word.meaning.fields = append(word.meaning.fields, f.field)
		}
		words = append(words, member{offset: int(start / 8), shape: word})
		if last := &fields[count-1]; last.end() > end && last.width <= 64 {
			last.start, last.width, count = end, last.end()-end, count-1
		}
		fields = fields[count:]
	}
	return words
}
