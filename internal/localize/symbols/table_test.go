package symbols

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func sample(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func checkTable(t *testing.T, data []byte, want map[Address]string, ram []Range) {
	t.Helper()
	table, err := Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	for address, text := range want {
		got := ""
		if v, found := table.At(address); found {
			got = fmt.Sprintf("%s %c%d %s at %x", v.Name, "usf?"[v.Kind], 8*v.Size, v.Order, uint64(v.Address))
		}
		if got != text {
			t.Errorf("%v is %q, want %q", address, got, text)
		}
	}
	if got := table.RAM(); !slices.Equal(got, ram) {
		t.Errorf("the RAM is %v, want %v", got, ram)
	}
}

func TestA2LAsToolsSaveIt(t *testing.T) {
	plain := sample(t, "ecu.a2l")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(plain)
	if err != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{
		"plain": plain, "UTF-16": wide, "BOM and CRLF": append([]byte("\uFEFF"), bytes.ReplaceAll(plain, []byte("\n"), []byte("\r\n"))...),
		"Latin-1": bytes.ReplaceAll(plain, []byte("km/h"), []byte("\xb0")), "upper case": bytes.ReplaceAll(plain, []byte("/begin"), []byte("/BEGIN")),
	} {
		t.Run(name, func(t *testing.T) {
			checkTable(t, data, map[Address]string{
				0: "", 0xFFF: "", 0x100A: "", 0x1040: "", 0x9999: "",
				0x1001: "speed u16 big at 1000",
				0x1009: "history[3] s16 little at 1008",
				0x1013: "grid[1][0] u8 big at 1013",
				0x1024: "old[1] f32 big at 1024",
				0x1031: "status.low u8 big at 1031",
				0x1032: "status u32 big at 1030",
				0x1034: "door_open|door_locked u8 big at 1034",
				0x2002: "slots[0]+2 ?8 big at 2002",
				0x200F: "slots[1].data[1] u16 big at 200e",
				0x201F: "stack[15] u8 big at 201f",
				0x8008: "limits[2] s32 big at 8008",
			}, []Range{{0x1000, 0x35}, {0x2000, 0x20}})
		})
	}
}

func TestELFWithDWARF(t *testing.T) {
	checkTable(t, sample(t, "firmware.elf"), map[Address]string{
		0x20000009: "grid[1][1] s16 little at 20000008",
		0x20000010: "",
		0x2000002C: "queue[1].id u16 little at 2000002c",
		0x2000002E: "queue[1].level s8 little at 2000002e",
		0x2000002F: "queue[1].ready|queue[1].lost u8 little at 2000002f",
		0x20000043: "queue[2].samples[1] f32 little at 20000040",
		0x20000044: "state u32 little at 20000044",
		0x20000049: "both.word u32 little at 20000048",
		0x2000004C: "ticks.0 u32 little at 2000004c",
		0x080480A8: "limit s32 little at 80480a8",
	}, []Range{{0x20000000, 0x50}})
}

func TestELFWithoutDWARF(t *testing.T) {
	checkTable(t, bytes.ReplaceAll(sample(t, "firmware.elf"), []byte(".debug_"), []byte(".other_")), map[Address]string{
		0x2000002E: "queue+14 ?8 little at 2000002e",
		0x20000045: "state u32 little at 20000044",
	}, []Range{{0x20000000, 0x50}})
}

func TestBadFilesNameTheCause(t *testing.T) {
	a2l := string(sample(t, "ecu.a2l"))
	for data, want := range map[string]string{
		"":                                      "neither an ELF nor an A2L",
		"name,address\n":                        "neither an ELF nor an A2L",
		"/begin PROJECT p /end PROJECT":         "no variable with an address",
		"/begin A /* x":                         "line 1: a comment is never closed",
		"/begin A\n\"x":                         "line 2: a text in quotation marks is never closed",
		"/begin A /end B":                       "/end B does not match /begin A",
		"/end A":                                "has no /begin",
		"/begin MEASUREMENT m /end MEASUREMENT": "has 1 of its 8 fields",
		strings.Repeat("/begin A ", 100):        "nested more than 64 deep",
		strings.Split(a2l, "/end MODULE")[0]:    "ends within /begin MODULE of line 4",
		strings.Replace(a2l, "SWORD", "INT", 1): `line 14: MEASUREMENT history has the unknown data type "INT"`,
		strings.Replace(a2l, "4098", "@h@", 1):  `history has the address "@h@"`,
		strings.Replace(a2l, ".aml", ".a2l", 1): `line 5: the included file "XCP_104.a2l" is missing`,
		string(sample(t, "firmware.elf")[:900]): "damaged ELF file",
	} {
		if _, err := Parse([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAddressesInJSON(t *testing.T) {
	var got []Address
	if err := json.Unmarshal([]byte(`[16, "0x10", "0X1f", "010"]`), &got); err != nil || !slices.Equal(got, []Address{16, 16, 31, 10}) {
		t.Errorf("got %v, %v", got, err)
	}
	if text, _ := json.Marshal(got[2]); string(text) != `"0x0000001F"` {
		t.Errorf("got %s", text)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample(f, "ecu.a2l"))
	f.Add([]byte(valuesA2L))
	for _, name := range []string{"firmware", "lto", "dwarf2", "big-endian", "classes"} {
		f.Add(sample(f, name+".elf"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		table, err := Parse(data)
		if err != nil {
			return
		}
		for _, symbol := range table.Symbols() {
			for _, address := range []Address{symbol.Address, symbol.End() - 1} {
				v, found := table.At(address)
				if !found || !v.Contains(address) || v.Size > 8 || v.Differing(0, 5).Text(5) == "" && !v.Nominal() {
					t.Errorf("%v of %s is %+v", address, symbol.Name, v)
				}
			}
		}
	})
}

func TestAnA2LFileIsReadInItsEncodingAndKeptAsUTF8(t *testing.T) {
	// In Shift-JIS this description ends in the byte of a backslash.
	const text = "/begin MEASUREMENT level \"\x95\x5c\" UBYTE NONE 0 0 0 255 ECU_ADDRESS 0x10 /end MEASUREMENT\n"
	path := filepath.Join(t.TempDir(), "ecu.a2l")
	if err := os.WriteFile(path, []byte("ASAP2_VERSION 1 71\n"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(path, ""); err == nil || !strings.Contains(err.Error(), "`encoding`") {
		t.Errorf("without the encoding: %v", err)
	}
	table, err := Load(path, "shift_jis")
	if err != nil {
		t.Fatal(err)
	}
	if _, source := table.Source(); !strings.Contains(string(source), `"表"`) || table.Symbols()[0].Address != 0x10 {
		t.Errorf("got %v from %s", table.Symbols(), source)
	}
}
