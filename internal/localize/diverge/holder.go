package diverge

import (
	"maps"
	"regexp"
	"strings"

	"edrbench/internal/localize/memory"
	"edrbench/internal/localize/symbols"
)

// shortArray is the most elements of an array that is only a way to name state, such as that of two axes.
const shortArray = 3

// Bytes without a symbol are listed together if they share a line of this many.
const unnamedLine = 32

// widestGap is the most bytes between two captured members of one record.
const widestGap = 1024

// holder is an array or a record. The offset of its first variable tells apart those of one name, such as the static
// variables of two files, or measurements that share a prefix and nothing else.
type holder struct {
	name   string
	offset int
	// record is the captured extent of a record, and nil for an array.
	record *symbols.Range
}

// span is the memory to examine for two of the holder's parts.
func (h holder) span(a, b symbols.Range) symbols.Range {
	if h.record != nil {
		return *h.record
	}
	from := min(a.Address, b.Address)
	return symbols.Range{Address: from, Size: int(max(a.End(), b.End()) - from)}
}

// home is where a variable belongs.
type home struct {
	// holder is what the variable is listed with, and array the outermost long array that it is in, if any.
	holder holder
	array  string
	// elements is the length of that array.
	elements int
}

// step matches what a name adds to that of its holder: an index, a member, or the offset of a byte of no known type.
var step = regexp.MustCompile(`\[\d+\]|\.[^.\[+]+|\+\d+`)

func isIndex(step string) bool {
	return step[0] != '.' || strings.HasPrefix(step, "._") && strings.HasSuffix(step, "_")
}

// stepsOf gives the places in a name at which its steps begin, and then its length. Bit fields go by the first.
func stepsOf(v *memory.Variable) []int {
	name, _, _ := strings.Cut(v.Name, "|")
	var places []int
	for _, at := range step.FindAllStringIndex(name, -1) {
		places = append(places, at[0])
	}
	return append(places, len(name))
}

// arrayLengths counts the captured elements of each array. An object of no known type is an array of bytes, but the
// padding of a record is not.
func arrayLengths(layout *memory.Layout, paths [][]int) map[string]int {
	lengths, latest, records := map[string]int{}, map[string]string{}, map[string]bool{}
	for i, path := range paths {
		name := layout.Variables[i].Name
		for j, at := range path[:len(path)-1] {
			if outer, step := name[:at], name[at:path[j+1]]; !isIndex(step) {
				records[outer] = true
			} else if latest[outer] != step {
				lengths[outer], latest[outer] = lengths[outer]+1, step
			}
		}
	}
	maps.DeleteFunc(lengths, func(name string, _ int) bool { return records[name] })
	return lengths
}

// homesOf reads the variables' names, since an A2L file tells the structure in no other way.
func homesOf(layout *memory.Layout) []home {
	paths := make([][]int, len(layout.Variables))
	for i := range paths {
		paths[i] = stepsOf(&layout.Variables[i])
	}
	lengths := arrayLengths(layout, paths)
	homes, open := make([]home, len(layout.Variables)), map[string]holder{}
	for i, v := range layout.Variables {
		var name string
		name, homes[i].array = namesOf(v.Name, paths[i], lengths)
		homes[i].elements = lengths[homes[i].array]
		if v.Kind == symbols.Untyped && len(paths[i]) == 1 {
			line := v.Address &^ (unnamedLine - 1)
			homes[i].holder = holder{name: line.String()}
			continue
		}
		for other := range open {
			if !strings.HasPrefix(v.Name, other) {
				delete(open, other)
			}
		}
		if known, goesOn := open[name]; !goesOn || homes[i].array != name && v.Address-known.record.End() > widestGap {
			open[name] = holder{name, v.Offset, &symbols.Range{Address: v.Address}}
		}
		homes[i].holder = open[name]
		if record := open[name].record; homes[i].array == name {
			homes[i].holder.record = nil
		} else {
			*record = holder{}.span(*record, v.Range)
		}
	}
	return homes
}

// namesOf lists a variable with the record or array that it is a direct part of. A long array is one part with all that it
// holds. It stands apart from an outermost record, which is most often a module's variables rather than data.
func namesOf(name string, path []int, lengths map[string]int) (holder, array string) {
	const outermost = 1
	for depth, at := range path[:len(path)-1] {
		if lengths[name[:at]] <= shortArray {
			continue
		}
		if depth > outermost {
			return name[:path[depth-1]], name[:at]
		}
		return name[:at], name[:at]
	}
	return name[:path[max(len(path)-2, 0)]], ""
}
