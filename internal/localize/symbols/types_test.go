package symbols

import (
	"bytes"
	"debug/elf"
	"slices"
	"strings"
	"testing"
)

// initialValues reads every variable from the bytes that the compiler wrote for it.
func initialValues(t *testing.T, name string) map[string]string {
	t.Helper()
	table, err := Parse(sample(t, name))
	if err != nil {
		t.Fatal(err)
	}
	file, err := elf.NewFile(bytes.NewReader(sample(t, name)))
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]string{}
	for _, section := range file.Sections {
		data, _ := section.Data()
		for offset := range data {
			v, named := table.At(Address(section.Addr) + Address(offset))
			if !named || section.Flags&elf.SHF_ALLOC == 0 || v.Address != Address(section.Addr)+Address(offset) {
				continue
			}
			content := slices.Clone(data[offset:][:v.Size])
			if v.Order == LittleEndian {
				slices.Reverse(content)
			}
			var value uint64
			for _, b := range content {
				value = value<<8 | uint64(b)
			}
			values[v.Name] = v.Text(value)
			for _, f := range v.Fields() {
				alone := v.Differing(0, f.Mask)
				values[alone.Name] = alone.Text(value)
			}
		}
	}
	return values
}

func checkValues(t *testing.T, file string, want map[string]string) map[string]string {
	t.Helper()
	got := initialValues(t, file)
	for name, value := range want {
		if got[name] != value {
			t.Errorf("%s: %s is %q, want %q", file, name, got[name], value)
		}
	}
	return got
}

func TestValuesReadAsTheSourceWroteThem(t *testing.T) {
	for _, file := range []string{"lto.elf", "dwarf2.elf", "big-endian.elf", "thumb.elf"} {
		got := checkValues(t, file, map[string]string{
			"flags.kind": "2", "flags.triggered": "1", "flags.trend": "-3", "flags.squib": "FIRED",
			"flags.kind|flags.triggered|flags.trend": "2|1|-3",
			"packed.head":                            "1", "packed.low": "703710", "packed.high": "9", "packed.tail": "-2",
			"status.bits.door": "0", "status.bits.belt": "1", "gear": "REVERSE", "other": "7", "level": "-5",
			"slots[1][0].id": "3", "slots[1][1].data[1]": "6",
			"links.slot": "&slots[1][1]", "links.byte": "&slots[1][1].data[2]", "links.handler": "&_start",
			"links.none": "NULL", "links.wild": "0x00000044",
		})
		// Each compiler has its own name for a static variable within a function.
		if got["gain.0"] != "1.5" && got["_start.gain"] != "1.5" {
			t.Errorf("%s has no gain of 1.5: %v", file, got)
		}
	}
}

func TestClassesOfCPlusPlus(t *testing.T) {
	checkValues(t, "classes.elf", map[string]string{
		"edr::store.count": "7", "edr::store.phase": "writing", "edr::store.limit": "&edr::limit", "edr::Store::instances": "2",
	})
}

func TestSymbolsOfAnotherBuildAreRefused(t *testing.T) {
	table, err := Parse(sample(t, "thumb.elf"))
	if err != nil {
		t.Fatal(err)
	}
	version, _ := table.Named("version")
	gear, _ := table.Named("gear")
	for _, test := range []struct {
		regions     []Range
		frame, want string
	}{
		{[]Range{{gear.Address, 1}, version.Range}, "?v1.2\x00", ""},
		{[]Range{{gear.Address, 1}, version.Range}, "?v1.3\x00", "in section .rodata, the file has 32 00 and the ECU 33 00"},
		{[]Range{{0x7000_0000, 2}}, "ab", "no symbol lies in the captured memory"},
	} {
		_, err := table.Match(test.regions, new(3), []byte(test.frame))
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q: got %v, want %q", test.frame, err, test.want)
		}
	}
}
