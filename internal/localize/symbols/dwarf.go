package symbols

import (
	"debug/dwarf"
	"debug/elf"
)

const (
	// opAddress is DW_OP_addr, the location of a variable with a fixed address.
	opAddress = 0x03
	// deepestType stops the descent into a type that a damaged file makes contain itself.
	deepestType = 32
)

// debugShapes finds the types of the static variables. What DWARF does not say stays untyped.
func debugShapes(file *elf.File) map[Address]*shape {
	data, err := file.DWARF()
	if err != nil {
		return nil
	}
	shapes, known := map[Address]*shape{}, typeShapes{}
	entries := data.Reader()
	for {
		entry, err := entries.Next()
		if entry == nil || err != nil {
			return shapes
		}
		location, _ := entry.Val(dwarf.AttrLocation).([]byte)
		if entry.Tag != dwarf.TagVariable || len(location) != 1+entries.AddressSize() || location[0] != opAddress {
			continue
		}
		var address Address
		switch entries.AddressSize() {
		case 2:
			address = Address(file.ByteOrder.Uint16(location[1:]))
		case 4:
			address = Address(file.ByteOrder.Uint32(location[1:]))
		case 8:
			address = Address(file.ByteOrder.Uint64(location[1:]))
		}
		if declared := typeOf(data, entry); declared != nil {
			shapes[address] = known.of(declared, 0)
		}
	}
}

// typeOf is a variable's type, which for one that a header declares stands with the declaration.
func typeOf(data *dwarf.Data, variable *dwarf.Entry) dwarf.Type {
	if declaration, ok := variable.Val(dwarf.AttrSpecification).(dwarf.Offset); ok && variable.Val(dwarf.AttrType) == nil {
		entries := data.Reader()
		entries.Seek(declaration)
		variable, _ = entries.Next()
		if variable == nil {
			return nil
		}
	}
	offset, ok := variable.Val(dwarf.AttrType).(dwarf.Offset)
	if !ok {
		return nil
	}
	declared, _ := data.Type(offset)
	return declared
}

// typeShapes remembers the shapes of types, which many variables share.
type typeShapes map[dwarf.Type]*shape

func (known typeShapes) of(t dwarf.Type, depth int) *shape {
	found, seen := known[t]
	if !seen && t != nil && depth < deepestType {
		known[t] = nil
		found = known.build(t, depth+1)
		known[t] = found
	}
	return found
}

func (known typeShapes) build(t dwarf.Type, depth int) *shape {
	kind := Unsigned
	switch t := t.(type) {
	case *dwarf.TypedefType:
		return known.of(t.Type, depth)
	case *dwarf.QualType:
		return known.of(t.Type, depth)
	case *dwarf.ArrayType:
		return arrayOf(known.of(t.Type, depth), []int{int(t.Count)})
	case *dwarf.StructType:
		return known.structure(t, depth)
	case *dwarf.IntType, *dwarf.CharType:
		kind = Signed
	case *dwarf.FloatType:
		kind = Float
	}
	if size := t.Common().ByteSize; size > 0 && size <= maxSymbolSize {
		return &shape{size: int(size), kind: kind}
	}
	return nil
}

// structure leaves out bit fields, which share their bytes. Of a union's members the first that fits is found.
func (known typeShapes) structure(t *dwarf.StructType, depth int) *shape {
	if t.ByteSize <= 0 || t.ByteSize > maxSymbolSize {
		return nil
	}
	whole := &shape{size: int(t.ByteSize), members: []member{}}
	for _, field := range t.Field {
		inner := known.of(field.Type, depth)
		if inner != nil && field.BitSize == 0 && field.ByteOffset >= 0 && field.ByteOffset <= t.ByteSize-int64(inner.size) {
			whole.members = append(whole.members, member{field.Name, int(field.ByteOffset), inner})
		}
	}
	return whole
}
