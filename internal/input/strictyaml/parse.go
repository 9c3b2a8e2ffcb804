// Package strictyaml reads YAML into structs with json tags, and refuses what it could misread.
// Scalars stay text until the field's type is known: YAML alone takes the CAN id 7E0 for 7.0.
package strictyaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"edrbench/internal/input/suggest"
	"edrbench/internal/input/userfile"
)

// Limits of a file. Aliases count each time that they are used.
const (
	MaxFileSize = 1 << 20
	maxNodes    = 200_000
)

// Tree is a checked document in the form that viper and mapstructure take.
type Tree = map[string]any

// Parse checks a document's keys and values against T. Keys come back in lower case.
func Parse[T any](name string, data []byte) (Tree, error) {
	root, err := document(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if root == nil || root.Tag == "!!null" {
		return Tree{}, nil
	}
	w := walker{file: name}
	return w.mapping(root, reflect.TypeFor[T](), "")
}

// Decode reads a document into target, whose other fields keep their values.
func Decode[T any](name string, data []byte, target *T) error {
	tree, err := Parse[T](name, data)
	if err != nil {
		return err
	}
	return assign(tree, target)
}

func document(data []byte) (*yaml.Node, error) {
	text, err := userfile.UTF8.Text(data)
	if err != nil {
		return nil, err
	}
	var first, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(plainSpaces(text)))
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%w (write `key: value`, indent with spaces and not tabs, and start a title or note with #)", err)
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		return nil, errors.New("the file goes on after its first YAML document; remove the --- line")
	}
	return first.Content[0], nil
}

// spacing matches spaces of any kind where YAML's syntax has them, and not those between words.
var spacing = regexp.MustCompile(`(?m)^[-\p{Zs}]+|\p{Zs}*[:,{}\[\]#\r]\p{Zs}*|\p{Zs}+$`)

// plainSpaces mends text that was pasted from a web page, where spaces become no-break spaces.
func plainSpaces(text []byte) []byte {
	return spacing.ReplaceAllFunc(text, func(match []byte) []byte {
		return bytes.Map(func(r rune) rune {
			if unicode.Is(unicode.Zs, r) {
				return ' '
			}
			return r
		}, match)
	})
}

type walker struct {
	file  string
	nodes int
}

func (w *walker) fail(node *yaml.Node, key string, err error) error {
	if key != "" {
		err = fmt.Errorf("%s: %w", key, err)
	}
	return fmt.Errorf("%s:%d: %w", w.file, node.Line, err)
}

func (w *walker) value(node *yaml.Node, t reflect.Type, key string) (any, error) {
	if w.nodes++; w.nodes > maxNodes {
		return nil, w.fail(node, key, fmt.Errorf("more than the limit of %d values", maxNodes))
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch t = indirect(t); {
	case t.Kind() == reflect.Struct:
		return w.mapping(node, t, key)
	case t.Kind() == reflect.Slice:
		return w.sequence(node, t.Elem(), key)
	case node.Kind != yaml.ScalarNode:
		return nil, w.fail(node, key, errors.New("expected a single value"))
	}
	if _, err := scalar(node.Value, t); err != nil {
		return nil, w.fail(node, key, err)
	}
	if t == reflect.TypeFor[NumberOrName]() && node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		return quotedIfNumber(node.Value), nil
	}
	return node.Value, nil
}

func (w *walker) sequence(node *yaml.Node, element reflect.Type, key string) ([]any, error) {
	if node.Kind != yaml.SequenceNode {
		return nil, w.fail(node, key, errors.New("expected a list, such as [a, b]"))
	}
	list := make([]any, len(node.Content))
	for i, item := range node.Content {
		var err error
		if list[i], err = w.value(item, element, fmt.Sprintf("%s[%d]", key, i)); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (w *walker) mapping(node *yaml.Node, t reflect.Type, path string) (Tree, error) {
	known := fields(t)
	if node.Kind != yaml.MappingNode {
		return nil, w.fail(node, path, fmt.Errorf("expected keys with values, such as `%s: ...`", known[0].key))
	}
	tree, seen := Tree{}, map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		name, child := strings.ToLower(pair[0].Value), pair[1]
		i := slices.IndexFunc(known, func(f field) bool { return strings.EqualFold(f.key, name) })
		switch {
		case i < 0:
			return nil, w.fail(pair[0], path, unknownKey(pair[0].Value, known))
		case seen[name]:
			return nil, w.fail(pair[0], join(path, known[i].key), errors.New("the key is given twice"))
		}
		if seen[name] = true; child.Tag == "!!null" {
			continue
		}
		var err error
		if tree[name], err = w.value(child, known[i].Type, join(path, known[i].key)); err != nil {
			return nil, err
		}
	}
	return tree, nil
}

func unknownKey(name string, known []field) error {
	if _, err := strconv.Atoi(name); err == nil {
		return fmt.Errorf("stray %q: inside braces a decimal comma ends the value; write a decimal point", name)
	}
	names := make([]string, len(known))
	for i, f := range known {
		names[i] = f.key
	}
	return suggest.Unknown("key", name, names)
}
