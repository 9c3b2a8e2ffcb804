package symbols

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func measurement(name, dataType, conversion, rest string) string {
	return "/begin MEASUREMENT " + name + ` "" ` + dataType + " " + conversion + " 0 0 0 1 " + rest + " /end MEASUREMENT\n"
}

func parseText(t *testing.T, text string) *Table {
	t.Helper()
	table, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return table
}

var valuesA2L = measurement("gear", "SBYTE", "gears", "ECU_ADDRESS 0x10") +
	measurement("heat", "UBYTE", "zones", "ECU_ADDRESS 0x11") +
	measurement("status", "UWORD", "NONE", "ECU_ADDRESS 0x12 BIT_MASK 0xFFFF") +
	measurement("door", "UWORD", "NONE", "ECU_ADDRESS 0x12 BIT_MASK 1") +
	measurement("wanted", "UWORD", "gears", "ECU_ADDRESS 0x12 BIT_MASK 0x0F00 /begin BIT_OPERATION RIGHT_SHIFT 8 SIGN_EXTEND /end BIT_OPERATION") +
	measurement("volts", "UBYTE", "scaled", "ECU_ADDRESS 0x14") +
	measurement("current", "UBYTE", "NONE", "ECU_ADDRESS 0x18 ADDRESS_TYPE PLONG") + `
/begin INSTANCE belts "" pair 0x20 /end INSTANCE
/begin TYPEDEF_STRUCTURE pair "" 1
  /begin STRUCTURE_COMPONENT left bit0 0 /end STRUCTURE_COMPONENT /begin STRUCTURE_COMPONENT right bit1 0 /end STRUCTURE_COMPONENT
/end TYPEDEF_STRUCTURE
/begin TYPEDEF_MEASUREMENT bit0 "" UBYTE NONE 0 0 0 1 BIT_MASK 1 /end TYPEDEF_MEASUREMENT
/begin TYPEDEF_MEASUREMENT bit1 "" UBYTE NONE 0 0 0 1 BIT_MASK 2 /end TYPEDEF_MEASUREMENT
/begin COMPU_METHOD gears "" TAB_VERB "%4.0" "" COMPU_TAB_REF gears /end COMPU_METHOD
/begin COMPU_VTAB gears "" TAB_VERB 3 -1 "reverse" 0.0 "\"P\"" 0x1 "drive" DEFAULT_VALUE "none" /end COMPU_VTAB
/begin COMPU_METHOD zones "" TAB_VERB "%4.0" "" COMPU_TAB_REF zone_names /end COMPU_METHOD
/begin COMPU_VTAB_RANGE zone_names "" 2 0 49.5 "cool" 50 99 "hot" /end COMPU_VTAB_RANGE
/begin COMPU_METHOD scaled "" LINEAR "%4.1" "V" COEFFS_LINEAR 0.1 0 STATUS_STRING_REF faults /end COMPU_METHOD
/begin COMPU_VTAB faults "" TAB_VERB 1 255 "open" /end COMPU_VTAB
`

func TestA2LNamesValuesAndBits(t *testing.T) {
	table := parseText(t, valuesA2L)
	for _, test := range []struct {
		address Address
		a, b    uint64
		want    string
	}{
		{0x10, 0xFF, 0, `gear: reverse, "P"`},
		{0x10, 1, 0xFE, "gear: drive, -2"},
		{0x11, 49, 50, "heat: cool (49), hot (50)"},
		{0x12, 0x0101, 0x0100, "door: 1, 0"},
		{0x13, 0x0F01, 0x0101, "wanted: reverse, drive"},
		{0x12, 0x0101, 0x0200, "door|wanted: 1|drive, 0|2"},
		{0x12, 0x0003, 0x0001, "status: 3, 1"},
		{0x14, 255, 120, "volts: open, 120"},
		{0x1B, 0x11, 0, "current: &heat, NULL"},
		{0x20, 3, 1, "belts.right: 1, 0"},
	} {
		whole, _ := table.At(test.address)
		v := whole.Differing(test.a, test.b)
		if got := v.Name + ": " + v.Text(test.a) + ", " + v.Text(test.b); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
	if symbol, _ := table.Named("wanted"); symbol.Address != 0x12 {
		t.Errorf("a flag is at %v", symbol.Address)
	}
}

func TestAddressesOfInterfaces(t *testing.T) {
	for data, want := range map[string]place{
		"ETK KP_BLOB 0x500 INTERN 1 RASTER 2":                    {0x500, 0},
		"ASAP1B_ADDRESS KP_BLOB 0x500":                           {0x500, 0},
		"ASAP1B_KWP2000 KP_BLOB 0x500 EXTERN 1":                  {0x500, 0},
		"ASAP1B_CCP KP_BLOB 0x00 0x500 1 RASTER 1":               {0x500, 0},
		"ASAP1B_CCP /begin KP_BLOB 2 0x500 1 /end KP_BLOB":       {0x500, 2},
		`CANAPE_EXT 100 LINK_MAP "m" 0x500 0x1 0 0x0 1 0x87 0x0`: {0x500, 1},
		"E_TARGET KP_BLOB 0xFFFFFFFF 0xFFFFFFFF 2 1001":          {},
	} {
		table, err := Parse([]byte(measurement("m", "UBYTE", "NONE", "/begin IF_DATA "+data+" /end IF_DATA")))
		var got place
		if err == nil {
			got = place{table.Symbols()[0].Address, table.Extension()}
		}
		if got != want {
			t.Errorf("%s: got %v, %v", data, got, err)
		}
	}
}

func TestEachAddressExtensionHasItsOwnSymbols(t *testing.T) {
	table := parseText(t, measurement("stored", "UBYTE", "NONE", "ECU_ADDRESS_EXTENSION 2 ECU_ADDRESS 0x40")+
		measurement("live", "UWORD", "NONE", "ECU_ADDRESS 0x40")+
		`/begin BLOB far "" 0x80 4 ECU_ADDRESS_EXTENSION 2 /end BLOB`)
	for _, test := range []struct {
		address   Address
		extension *int
		want      string
	}{
		{0x40, nil, "live"}, {0x40, new(2), "stored"}, {0x80, nil, "far[0]"},
		{0x80, new(0), "the file has the extensions [0 2]"}, {0x40, new(1), "no symbol of address extension 1"},
		{0x90, nil, "the symbols are at 0x00000040 to 0x00000041, and the memory at 0x00000090"},
	} {
		matched, err := table.Match([]Range{{test.address, 1}}, test.extension, nil)
		if v, _ := matched.At(test.address); v.Name != test.want && (err == nil || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%v: got %s, %v; want %s", test.address, v.Name, err, test.want)
		}
	}
}

func TestTheEPKTellsAnotherBuild(t *testing.T) {
	table := parseText(t, `/begin MOD_PAR "" ADDR_EPK 0x100 EPK "R12" /end MOD_PAR`+measurement("m", "UBYTE", "NONE", "ECU_ADDRESS 0xFF"))
	if _, err := table.Match([]Range{{0xFF, 5}}, nil, []byte("?R12?")); err != nil {
		t.Error(err)
	}
	if _, err := table.Match([]Range{{0xFF, 5}}, nil, []byte("?R13?")); err == nil || !strings.Contains(err.Error(), `"R12" in the file and "R13" in the ECU`) {
		t.Error(err)
	}
}

func loadFiles(t testing.TB, files map[string]string) (*Table, error) {
	t.Helper()
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(folder, "main.a2l"), "")
}

func TestIncludedFilesAreReadAndKept(t *testing.T) {
	table, err := loadFiles(t, map[string]string{
		"main.a2l": "/begin MODULE m \"\"\r\n/* /include \"no.a2l\" */ /include \"Parts\\new.A2L\" /include parts/last.inc\r\n" +
			"/begin IF_DATA XCP /include \"absent.a2l\" /end IF_DATA /end MODULE",
		"parts/new.a2l":  "\uFEFF" + measurement("a", "UBYTE", "NONE", "ECU_ADDRESS 1") + `/include "../b.a2l" // no line end`,
		"b.a2l":          measurement("b", "UBYTE", "NONE", "ECU_ADDRESS 2"),
		"parts/last.inc": measurement("c", "UBYTE", "NONE", "ECU_ADDRESS 3"),
	})
	if err != nil {
		t.Fatal(err)
	}
	if _, source := table.Source(); len(table.Symbols()) != 3 || len(parseText(t, string(source)).Symbols()) != 3 {
		t.Errorf("got %v from %s", table.Symbols(), source)
	}
}

func TestFaultsOfIncludedFilesNameTheFileAndLine(t *testing.T) {
	for part, want := range map[string]string{
		"\n\n" + measurement("a", "INT", "NONE", ""): "included file part.a2l: line 3: MEASUREMENT a has the unknown data type",
		"\n/include gone.a2l":                        `included file part.a2l: line 2: the included file "gone.a2l" is missing`,
		"/include part.a2l":                          "the file includes itself",
		"\n/* open":                                  `line 2: /include "part.a2l": line 2: a comment is never closed`,
		"\n\n\n":                                     "main.a2l: line 3: /end MODUL does not match",
	} {
		_, err := loadFiles(t, map[string]string{"main.a2l": "/begin MODULE m \"\"\n/include part.a2l\n/end MODUL", "part.a2l": part})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzIncludes checks that what is kept of several files gives the same symbols alone.
func FuzzIncludes(f *testing.F) {
	f.Add(`/begin MODULE m "" /include "part.a2l" /end MODULE`, valuesA2L)
	f.Fuzz(func(t *testing.T, main, part string) {
		// A path that leads out of the test's folder would make the result depend on the machine.
		if paths := strings.NewReplacer("/begin", "", "/end", "", "/include", "", `\"`, "").Replace(main + part); strings.ContainsAny(paths, `/\`) {
			t.Skip()
		}
		table, err := loadFiles(t, map[string]string{"main.a2l": main, "part.a2l": part})
		if err != nil {
			return
		}
		if _, source := table.Source(); len(parseText(t, string(source)).Symbols()) != len(table.Symbols()) {
			t.Errorf("the symbols of %q differ", source)
		}
	})
}
