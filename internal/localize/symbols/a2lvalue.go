package symbols

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

var escapes = strings.NewReplacer(`\"`, `"`, `""`, `"`, `\\`, `\`, `\'`, `'`)

// unescaped is a quoted text's content, in memory of its own.
func (t token) unescaped() string { return strings.Clone(escapes.Replace(t.text)) }

// withMeaning gives a number the value table of its conversion, and the bit mask of its block.
func (d *description) withMeaning(number *shape, b *block, conversion string) *shape {
	if number == nil || number.kind == Float {
		return number
	}
	names, all := d.valueNames(conversion), uint64(math.MaxUint64)>>(64-8*number.size)
	mask := all
	if numbers := leadingNumbers(b.after("BIT_MASK")); len(numbers) > 0 && numbers[0]&all != 0 {
		mask &= numbers[0]
	}
	signed := false
	for _, operation := range b.blocks {
		if operation.kind != "BIT_OPERATION" {
			continue
		}
		signed = operation.after("SIGN_EXTEND") != nil
		if shift := leadingNumbers(operation.after("RIGHT_SHIFT")); len(shift) > 0 && mask>>shift[0] != 0 {
			mask = mask >> shift[0] << shift[0]
		}
	}
	switch {
	case mask != all:
		return &shape{size: number.size, meaning: &meaning{fields: []field{{mask: mask, signed: signed, names: names}}}}
	case names != nil:
		return &shape{size: number.size, kind: number.kind, meaning: &meaning{names: names}}
	}
	return number
}

// valueNames reads the COMPU_VTAB or COMPU_VTAB_RANGE of a conversion, which many objects may share.
func (d *description) valueNames(conversion string) valueNames {
	names, known := d.tables[conversion]
	method := d.definitions[reference{conversions, conversion}]
	if known || method == nil {
		return names
	}
	for _, keyword := range []string{"STATUS_STRING_REF", "COMPU_TAB_REF"} {
		if name := method.after(keyword); len(name) > 0 {
			if table := d.definitions[reference{valueTables, name[0].text}]; table != nil {
				names = append(names, table.valueNames()...)
			}
		}
	}
	d.tables[conversion] = names
	return names
}

func (b *block) valueNames() valueNames {
	// A table starts with its name, a description, a type unless it has ranges, and a count.
	header, width := 4, 2
	if b.kind == "COMPU_VTAB_RANGE" {
		header, width = 3, 3
	}
	var names valueNames
	for row := range slices.Chunk(b.words[min(header, len(b.words)):], width) {
		if len(row) < width {
			break
		}
		low, isLow := realNumber(row[0])
		high, isHigh := realNumber(row[width-2])
		if !isLow || !isHigh {
			break
		}
		if name := row[width-1].unescaped(); name != "" {
			names = append(names, valueName{int64(math.Ceil(low)), int64(math.Floor(high)), name})
		}
	}
	return names
}

func realNumber(word token) (float64, bool) {
	const largest = 1 << 62
	number, err := strconv.ParseFloat(word.text, 64)
	if whole, wholeErr := parseNumber(word.text); wholeErr == nil {
		number, err = float64(whole), nil
	}
	return min(max(number, -largest), largest), err == nil && !word.quoted && !math.IsNaN(number)
}

// withField returns a word that has one more field: the single one of masked. The word may be nil.
func withField(word, masked *shape, name string, whole bool) *shape {
	added := masked.meaning.fields[0]
	added.name, added.whole = name, whole
	var fields []field
	if word != nil {
		fields = word.meaning.fields
	}
	return &shape{size: masked.size, meaning: &meaning{fields: slices.Concat(fields, []field{added})}}
}

// joinFlags makes one symbol of the flags that share a word, so that none is blamed for another. It goes
// before a symbol for the whole word, which then names only the other bits.
func joinFlags(symbols []Symbol) []Symbol {
	type word struct {
		Range
		extension int
	}
	var flags, others []Symbol
	known := map[word]int{}
	for _, s := range symbols {
		i, shared := known[word{s.Range, s.extension}]
		switch {
		case !s.shape.hasFields():
			others = append(others, s)
		case shared && len(flags[i].shape.meaning.fields) < mostFields:
			flags[i].Name += fieldSeparator + s.Name
			flags[i].shape = withField(flags[i].shape, s.shape, s.Name, true)
		default:
			s.shape = withField(nil, s.shape, s.Name, true)
			known[word{s.Range, s.extension}], flags = len(flags), append(flags, s)
		}
	}
	for _, s := range slices.Backward(others) {
		if i, shared := known[word{s.Range, s.extension}]; shared {
			flags[i].shape.meaning.word = s.Name
		}
	}
	return append(flags, others...)
}

// joinMaskedMembers does for the components of a structure what joinFlags does for symbols.
func joinMaskedMembers(members []member) []member {
	var flags, others []member
	known := map[[2]int]int{}
	for _, m := range members {
		i, shared := known[[2]int{m.offset, m.shape.size}]
		switch {
		case !m.shape.hasFields():
			others = append(others, m)
		case shared && len(flags[i].shape.meaning.fields) < mostFields:
			flags[i].shape = withField(flags[i].shape, m.shape, m.name, false)
		default:
			known[[2]int{m.offset, m.shape.size}] = len(flags)
			flags = append(flags, member{offset: m.offset, shape: withField(nil, m.shape, m.name, false)})
		}
	}
	return append(append([]member{}, flags...), others...)
}
