package symbols

import (
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"strings"
)

// The operations of DWARF's expressions that give a fixed address or offset.
const (
	opAddress      = 0x03
	opPlusConstant = 0x23
	opAddressIndex = 0xA1
)

// deepestType stops the descent into a type that a damaged file makes contain itself.
const deepestType = 32

// declaration is what the source code says of a static variable.
type declaration struct {
	// name has the namespaces, classes and functions around it, as in C++.
	name  string
	shape *shape
}

// debugInfo reads DWARF's entries itself, since dwarf.Type drops base classes, atomics and references.
type debugInfo struct {
	data  *dwarf.Data
	order binary.ByteOrder
	// addresses is the section in which DWARF 5 may keep them.
	addresses   []byte
	addressSize int
	shapes      map[dwarf.Offset]*shape
}

// readDWARF finds the static variables by address. What DWARF does not say stays untyped.
func readDWARF(file *elf.File) map[Address]declaration {
	data, err := file.DWARF()
	if err != nil {
		return nil
	}
	d := &debugInfo{data: data, order: file.ByteOrder, shapes: map[dwarf.Offset]*shape{}}
	d.addresses = sectionData(file, ".debug_addr")
	// The standard library first takes this section's header for offsets, and fails on a big-endian one.
	const offsets, header = ".debug_str_offsets", 8
	if content := sectionData(file, offsets); len(content) >= header {
		clear(content[:header])
		if data.AddSection(offsets, content) != nil {
			return nil
		}
	}
	variables, scopes := d.walk()
	found := map[Address]declaration{}
	for address, variable := range variables {
		var declared declaration
		// After link-time optimisation, and for a variable that a header declares, the entry refers to others for the rest.
		for depth := 0; variable != nil && depth < deepestType; depth++ {
			if name, named := variable.Val(dwarf.AttrName).(string); named {
				declared.name = strings.ToValidUTF8(scopes[variable.Offset]+name, "?")
			}
			if declared.shape == nil {
				declared.shape = d.typeOf(variable, 0)
			}
			variable = d.follow(variable, dwarf.AttrAbstractOrigin, dwarf.AttrSpecification)
		}
		found[address] = declared
	}
	return found
}

// sectionData is empty for a section that is missing or damaged.
func sectionData(file *elf.File, name string) []byte {
	if section := file.Section(name); section != nil {
		if content, err := section.Data(); err == nil {
			return content
		}
	}
	return nil
}

// walk lists the variables that have a fixed address, and the scope of each declaration that has one.
func (d *debugInfo) walk() (variables map[Address]*dwarf.Entry, scopes map[dwarf.Offset]string) {
	const longestScope = 1000
	variables, scopes = map[Address]*dwarf.Entry{}, map[dwarf.Offset]string{}
	var (
		open        = []string{""}
		addressBase int64
	)
	entries := d.data.Reader()
	for entry, err := entries.Next(); entry != nil && err == nil; entry, err = entries.Next() {
		scope := open[len(open)-1]
		switch entry.Tag {
		case 0:
			open = open[:max(len(open)-1, 1)]
		case dwarf.TagCompileUnit:
			addressBase, _ = entry.Val(dwarf.AttrAddrBase).(int64)
			open, scope, d.addressSize = open[:1], "", entries.AddressSize()
		case dwarf.TagVariable, dwarf.TagMember:
			if scope != "" && (entry.Tag == dwarf.TagVariable || entry.Val(dwarf.AttrDeclaration) != nil) {
				scopes[entry.Offset] = scope
			}
			if address, fixed := d.addressOf(entry, addressBase); fixed {
				variables[address] = entry
			}
		case dwarf.TagNamespace, dwarf.TagClassType, dwarf.TagStructType, dwarf.TagSubprogram:
			if name, named := entry.Val(dwarf.AttrName).(string); named && entry.Children && len(scope) < longestScope {
				scope += name + "::"
			}
		default:
		}
		if entry.Children {
			open = append(open, scope)
		}
	}
	return variables, scopes
}

func (d *debugInfo) addressOf(variable *dwarf.Entry, base int64) (Address, bool) {
	location, _ := variable.Val(dwarf.AttrLocation).([]byte)
	if len(location) < 2 {
		return 0, false
	}
	var address []byte
	rest := location[1:]
	switch index, length := binary.Uvarint(rest); {
	case location[0] == opAddress && len(rest) >= d.addressSize:
		address, rest = rest, rest[d.addressSize:]
	case location[0] == opAddressIndex && length > 0 && index < uint64(len(d.addresses)):
		if at := base + int64(index)*int64(d.addressSize); at >= 0 && at < int64(len(d.addresses)) {
			address, rest = d.addresses[at:], rest[length:]
		}
	}
	// A compiler may merge variables, and then gives each as an offset from the first.
	offset, fixed := constantOffset(rest)
	switch {
	case !fixed || len(address) < d.addressSize:
	case d.addressSize == 2:
		return Address(d.order.Uint16(address)) + Address(offset), true
	case d.addressSize == 4:
		return Address(d.order.Uint32(address)) + Address(offset), true
	case d.addressSize == 8:
		return Address(d.order.Uint64(address)) + Address(offset), true
	}
	return 0, false
}

// constantOffset reads an expression that is empty or adds a constant.
func constantOffset(expression []byte) (uint64, bool) {
	if len(expression) == 0 {
		return 0, true
	}
	offset, length := binary.Uvarint(expression[1:])
	return offset, expression[0] == opPlusConstant && length > 0 && length == len(expression)-1
}

// follow returns the entry that the first of the attributes refers to, or nil.
func (d *debugInfo) follow(entry *dwarf.Entry, attributes ...dwarf.Attr) *dwarf.Entry {
	for _, attribute := range attributes {
		if offset, refers := entry.Val(attribute).(dwarf.Offset); refers {
			entries := d.data.Reader()
			entries.Seek(offset)
			target, _ := entries.Next() // a damaged entry is no entry
			return target
		}
	}
	return nil
}

func (d *debugInfo) children(parent *dwarf.Entry) []*dwarf.Entry {
	entries := d.data.Reader()
	entries.Seek(parent.Offset)
	if _, err := entries.Next(); err != nil || !parent.Children {
		return nil
	}
	var children []*dwarf.Entry
	for child, err := entries.Next(); child != nil && child.Tag != 0 && err == nil; child, err = entries.Next() {
		children = append(children, child)
		entries.SkipChildren()
	}
	return children
}
