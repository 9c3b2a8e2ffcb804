package capture

import (
	"path/filepath"
	"strings"
	"testing"
)

func loadWithSymbols(t *testing.T, a2l, keys string) (*Set, error) {
	t.Helper()
	dir := folder(t, strings.Replace(validManifest, `"regions"`, keys+`"regions"`, 1))
	if err := writeFile(filepath.Join(dir, "ecu.a2l"), []byte(a2l)); err != nil {
		t.Fatal(err)
	}
	return Load(dir)
}

const inEEPROM = `/begin MEASUREMENT stored "" UWORD C 0 0 0 1 ECU_ADDRESS 0x100 ECU_ADDRESS_EXTENSION 1 /end MEASUREMENT `

func TestTheAddressExtensionChoosesTheSymbolsAndIsSaved(t *testing.T) {
	for keys, want := range map[string]string{``: "state", `"address_extension": 1,`: "stored"} {
		set, err := loadWithSymbols(t, inEEPROM+description, keys)
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		if err := set.Save(dir); err != nil {
			t.Fatal(err)
		}
		if set, err = Load(dir); err != nil {
			t.Fatal(err)
		}
		if got, _ := set.Symbols.At(0x100); got.Name != want {
			t.Errorf("with %q, got %s", keys, got.Name)
		}
	}
}

func TestSymbolsOfOtherMemoryAreRefused(t *testing.T) {
	withEPK := func(epk string) string {
		return description + ` /begin MOD_PAR "" EPK "` + epk + `" ADDR_EPK 0x100 /end MOD_PAR`
	}
	for _, test := range []struct{ a2l, keys, want string }{
		{strings.Replace(description, "0x100", "0x900", 1), ``, "no symbol lies in the captured memory"},
		{inEEPROM + description, `"address_extension": 2,`, "the file has the extensions [0 1]"},
		{withEPK("v2"), ``, `the EPK is "v2" in the file and "ab" in the ECU`},
	} {
		if _, err := loadWithSymbols(t, test.a2l, test.keys); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
	if _, err := loadWithSymbols(t, withEPK("ab"), ""); err != nil {
		t.Error(err)
	}
}
