package symbols

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// place is where an object of an A2L file lies. Its address is 0 if it has none.
type place struct {
	address   Address
	extension int
}

func (b *block) place() (place, error) {
	if slices.ContainsFunc(b.blocks, func(inner *block) bool { return strings.HasPrefix(inner.kind, "VIRTUAL") }) {
		return place{}, nil
	}
	var (
		at      place
		address []token
	)
	switch b.kind {
	case "MEASUREMENT":
		address = b.after("ECU_ADDRESS")
	case "BLOB", "AXIS_PTS":
		address = b.words[2:]
	default:
		address = b.words[3:]
	}
	if len(address) > 0 {
		number, err := parseNumber(address[0].text)
		if err != nil {
			return at, fmt.Errorf("%s %.80s has the address %.40q, which is no number", b.kind, b.words[0].text, address[0].text)
		}
		at.address = Address(number)
	}
	if at.address == 0 {
		at = b.placeForInterface()
	}
	if extension := b.after("ECU_ADDRESS_EXTENSION"); len(extension) > 0 {
		if at.extension = size(extension[0]); at.extension < 0 {
			return at, fmt.Errorf("%s %.80s has the address extension %.40q, which is no number", b.kind, b.words[0].text, extension[0].text)
		}
	}
	return at, nil
}

// placeForInterface reads the address from IF_DATA, where ASAP2 had it before ECU_ADDRESS. Each interface
// has a layout of its own, so one that is not known gives no address.
func (b *block) placeForInterface() place {
	var linked place
	for _, data := range b.blocks {
		if data.kind != "IF_DATA" || len(data.words) == 0 {
			continue
		}
		blob := data.after("KP_BLOB")
		for _, inner := range data.blocks {
			if inner.kind == "KP_BLOB" {
				blob = inner.words
			}
		}
		numbers := leadingNumbers(blob)
		switch name := strings.TrimPrefix(strings.ToUpper(data.words[0].text), "ASAP1B_"); {
		case name == "CANAPE_EXT":
			// LINK_MAP has the linker's name, the address and its extension.
			if link := data.after("LINK_MAP"); len(link) > 0 {
				if numbers = leadingNumbers(link[1:]); len(numbers) > 1 && numbers[1] <= math.MaxUint8 {
					linked = place{Address(numbers[0]), int(numbers[1])}
				}
			}
		case len(numbers) == 0 || numbers[0] == 0 && len(numbers) == 1:
		case (strings.Contains(name, "CCP") || strings.Contains(name, "XCP")) && len(numbers) > 1:
			// The extension comes first, and only its low byte counts.
			return place{Address(numbers[1]), int(numbers[0] & math.MaxUint8)}
		case len(numbers) == 1 || name == "ETK" || name == "ADDRESS":
			return place{address: Address(numbers[0])}
		}
	}
	return linked
}

func leadingNumbers(words []token) []uint64 {
	var numbers []uint64
	for _, word := range words {
		number, err := parseNumber(word.text)
		if err != nil || word.quoted {
			break
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// build reads the EPK of MOD_PAR.
func (b *block) build() Build {
	epk := b.after("EPK")
	if len(epk) == 0 || epk[0].text == "" {
		return Build{}
	}
	build := Build{EPK: epk[0].unescaped()}
	if address := leadingNumbers(b.after("ADDR_EPK")); len(address) > 0 && address[0] != 0 {
		build.Images = []Image{{epkName, Address(address[0]), []byte(build.EPK)}}
	}
	return build
}
