package app

import (
	"cmp"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"edrbench/configs"
	"edrbench/internal/config"
)

var updateReference = flag.Bool("update", false, "write the key table of docs/bench-file.md")

func TestTheBenchFilePageListsEveryKey(t *testing.T) {
	const path, begin, end = "../../docs/bench-file.md", "<!-- keys -->\n", "<!-- /keys -->"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), begin)
	table, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("%s lacks the markers %s and %s", path, begin, end)
	}
	want := keyTable(t)
	if *updateReference {
		if err := os.WriteFile(path, []byte(before+begin+want+end+after), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if table != want {
		t.Errorf("%s is stale; run: go test ./internal/app -run BenchFilePage -update", path)
	}
}

const maxKeysInRow = 4

// sectionPages names the page to read about a key that has no comment.
var sectionPages = map[string]string{
	"ecu": "campaigns.md", "diagnostics": "readout.md", "steps": "readout.md", "readout": "readout.md", "stimulus": "bus-and-signals.md", "injection": "#messages",
	"scenario": "scenarios-and-search.md", "search": "scenarios-and-search.md", "sim": "scenarios-and-search.md",
	"campaign": "campaigns.md", "xcp": "memory-capture.md",
}

// keyRow holds the keys of one section that one comment explains.
type keyRow struct {
	keys, types, defaults []string
	meaning               string
}

type reference struct {
	t *testing.T
	// notes holds the comments of the reference bench file, by key.
	notes map[string]string
	rows  []*keyRow
}

func keyTable(t *testing.T) string {
	defaults, err := fill(config.Nothing())
	var root yaml.Node
	if err := cmp.Or(err, yaml.Unmarshal(configs.Bench, &root)); err != nil {
		t.Fatal(err)
	}
	r := reference{t: t, notes: map[string]string{}}
	r.readNotes(root.Content[0], "")
	r.addSection(reflect.ValueOf(*defaults), "")
	table := "| Key | Type | Default | Meaning |\n|---|---|---|---|\n"
	for _, row := range r.rows {
		if !slices.ContainsFunc(row.defaults, func(text string) bool { return text != "none" }) {
			row.defaults = nil
		}
		if section, _, _ := strings.Cut(row.keys[0], "."); row.meaning == "" && sectionPages[section] != "" {
			row.meaning = fmt.Sprintf("[Details](%s)", sectionPages[section])
		}
		table += fmt.Sprintf("| `%s` | %s | %s | %s |\n", strings.Join(row.keys, "`, `"), typesText(row.types),
			strings.Join(row.defaults, ", "), strings.ReplaceAll(row.meaning, "|", `\|`))
	}
	return table
}

func (r *reference) readNotes(mapping *yaml.Node, path string) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := path + pair[0].Value
		r.notes[key] = strings.TrimPrefix(cmp.Or(pair[1].LineComment, pair[0].LineComment), "# ")
		if pair[1].Kind == yaml.MappingNode {
			r.readNotes(pair[1], key+".")
		}
	}
}

// addSection adds a struct's keys. A key without a comment of its own joins the row before it, if that
// row's comment names it or if neither has one.
func (r *reference) addSection(section reflect.Value, path string) {
	docs := r.fieldDocs(section.Type())
	var row *keyRow
	var rowDoc string
	for field, value := range section.Fields() {
		name := jsonKey(field)
		switch key := path + name; {
		// The page has one table for the keys that every message has.
		case field.Anonymous && strings.HasPrefix(path, "injection."):
		case field.Anonymous && name == "":
			r.addSection(value, path)
			row = nil
		// The search's copies of the scenario and of --suite cannot be set in a bench file.
		case name == "" || name == "-" || slices.Contains([]string{"search.parameters", "search.episode", "search.suite"}, key):
		case value.Kind() == reflect.Struct:
			r.addSection(value, key+".")
			row = nil
		default:
			doc, note := docs[field.Name], r.notes[key]
			namedBefore := regexp.MustCompile(`\b` + field.Name + `\b`).MatchString(rowDoc)
			if row == nil || doc != "" || !namedBefore && (note != "" || row.meaning != "" || len(row.keys) == maxKeysInRow) {
				row, rowDoc, name = &keyRow{meaning: cmp.Or(withKeys(doc, section.Type()), note)}, doc, key
				r.rows = append(r.rows, row)
			}
			row.keys, row.types = append(row.keys, name), append(row.types, typeText(field.Type))
			row.defaults = append(row.defaults, defaultText(name, value))
		}
	}
}

func jsonKey(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

// fieldDocs reads the doc comments of a struct's fields from its source.
func (r *reference) fieldDocs(section reflect.Type) map[string]string {
	docs := map[string]string{}
	paths, _ := filepath.Glob(filepath.Join("../..", strings.TrimPrefix(section.PkgPath(), "edrbench"), "*.go"))
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			r.t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, isType := node.(*ast.TypeSpec); isType && spec.Name.Name == section.Name() {
				for _, field := range spec.Type.(*ast.StructType).Fields.List {
					for _, name := range field.Names {
						docs[name.Name] = strings.Join(strings.Fields(cmp.Or(field.Doc.Text(), field.Comment.Text())), " ")
					}
				}
			}
		}
	}
	return docs
}

// withKeys writes the bench file's keys in place of the Go names in a comment.
func withKeys(doc string, section reflect.Type) string {
	return regexp.MustCompile(`\b[A-Z]\w*`).ReplaceAllStringFunc(doc, func(word string) string {
		if field, isField := section.FieldByName(word); isField && jsonKey(field) != "" && word != "DBC" {
			return "`" + jsonKey(field) + "`"
		}
		return word
	})
}

func typesText(types []string) string {
	if len(slices.Compact(slices.Clone(types))) == 1 {
		return types[0]
	}
	return strings.Join(types, ", ")
}

func typeText(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Duration]():
		return "time"
	case kind == reflect.Pointer:
		return typeText(t.Elem())
	case kind == reflect.Slice:
		return "list"
	case kind == reflect.String:
		return "text"
	case kind == reflect.Bool:
		return "bool"
	case kind == reflect.Float64:
		return "number"
	}
	return "integer"
}

func defaultText(key string, value reflect.Value) string {
	isID := strings.HasSuffix(key, "_id")
	switch kind := value.Kind(); {
	case kind == reflect.Slice && value.Len() > 0 && value.Index(0).Kind() == reflect.Struct:
		return "see `init`"
	case kind == reflect.Slice && value.Len() > 0 && (value.Index(0).CanInt() || value.Index(0).CanUint()):
		var items []string
		for _, item := range value.Seq2() {
			items = append(items, fmt.Sprintf("0x%X", item.Interface()))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case value.IsZero() && (kind == reflect.String || kind == reflect.Pointer || isID), kind == reflect.Slice && value.Len() == 0:
		return "none"
	case isID:
		return fmt.Sprintf("0x%X", reflect.Indirect(value).Interface())
	}
	return fmt.Sprint(reflect.Indirect(value).Interface())
}
