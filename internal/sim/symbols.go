package sim

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"reflect"
	"strings"
	"sync"
)

// hostIsBigEndian decides the ECU's byte order, since its RAM is the host's.
func hostIsBigEndian() bool { return binary.NativeEndian.Uint16([]byte{0, 1}) == 1 }

// epkAddress is where the ECU's flash holds the name of its build.
const epkAddress = 0x08000000

var measurements = sync.OnceValue(func() []byte {
	var out bytes.Buffer
	describe(&out, "", reflect.TypeFor[ram](), RAMAddress)
	return out.Bytes()
})

// epk changes with the RAM's layout, so that one version's symbols are not used for another version's ECU.
var epk = sync.OnceValue(func() string { return fmt.Sprintf("edrbench-sim-%08X", crc32.ChecksumIEEE(measurements())) })

// A2L describes the simulated ECU's RAM. It is the same whichever faults are on.
func A2L() []byte {
	order := "MSB_LAST"
	if hostIsBigEndian() {
		order = "MSB_FIRST"
	}
	var out bytes.Buffer
	fmt.Fprintf(&out, "ASAP2_VERSION 1 71\n/begin PROJECT edrbench \"\"\n/begin MODULE sim %q\n", Marker)
	fmt.Fprintf(&out, "/begin MOD_COMMON \"\" BYTE_ORDER %s /end MOD_COMMON\n", order)
	fmt.Fprintf(&out, "/begin MOD_PAR \"\" ADDR_EPK 0x%08X EPK %q /end MOD_PAR\n", epkAddress, epk())
	out.Write(measurements())
	out.WriteString("/end MODULE\n/end PROJECT\n")
	return out.Bytes()
}

// describe writes a MEASUREMENT for each number, and for each array of numbers.
func describe(out *bytes.Buffer, name string, t reflect.Type, address uintptr) {
	switch {
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			inner := strings.TrimPrefix(name+"."+field.Name, ".")
			if field.Anonymous {
				inner = name
			}
			if field.Name != "_" {
				describe(out, inner, field.Type, address+field.Offset)
			}
		}
	case t.Kind() == reflect.Array && t.Elem().Kind() == reflect.Struct:
		for i := range t.Len() {
			describe(out, fmt.Sprintf("%s[%d]", name, i), t.Elem(), address+uintptr(i)*t.Elem().Size())
		}
	default:
		dimension := ""
		if t.Kind() == reflect.Array {
			dimension, t = fmt.Sprintf(" MATRIX_DIM %d", t.Len()), t.Elem()
		}
		fmt.Fprintf(out, "/begin MEASUREMENT %s \"\" %s ECU_ADDRESS 0x%08X%s /end MEASUREMENT\n", name, dataType(t.Kind()), address, dimension)
	}
}

// dataType is a number's type, conversion, resolution, accuracy and limits.
func dataType(kind reflect.Kind) string {
	name, limits, _ := strings.Cut(map[reflect.Kind]string{
		reflect.Bool: "UBYTE 0 1", reflect.Uint8: "UBYTE 0 255", reflect.Uint16: "UWORD 0 65535", reflect.Int16: "SWORD -32768 32767",
		reflect.Uint32: "ULONG 0 4294967295", reflect.Int32: "SLONG -2147483648 2147483647",
		reflect.Float32: "FLOAT32_IEEE -3.4e38 3.4e38", reflect.Float64: "FLOAT64_IEEE -1.7e308 1.7e308",
	}[kind], " ")
	return name + " NO_COMPU_METHOD 0 0 " + limits
}
