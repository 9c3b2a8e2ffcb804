package describe

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"edrbench/internal/store"
)

// Table shows some settings. A cell is empty for a key that is not set.
type Table struct {
	Title   string
	Columns []string
	Rows    [][]string
}

// Settings writes stored settings as a bench file would have them. Each section gets a table of its single values,
// and each list of entries gets a table of its own.
func Settings(settings []store.Setting) (sections, lists []Table) {
	for _, setting := range settings {
		value := parse(setting.Value)
		if isEntryList(value) {
			lists = append(lists, listTables(setting.Key, nil, value.Content)...)
			continue
		}
		section, key, _ := strings.Cut(setting.Key, ".")
		text := valueText(setting.Key, value)
		if text == "" {
			continue
		}
		i := slices.IndexFunc(sections, func(t Table) bool { return t.Title == section })
		if i < 0 {
			i, sections = len(sections), append(sections, Table{Title: section, Columns: []string{section, "Value"}})
		}
		sections[i].Rows = append(sections[i].Rows, []string{key, text})
	}
	return sections, lists
}

// parse reads a stored value. A list is stored as JSON, and is read as YAML because that keeps the order of its keys.
func parse(value string) *yaml.Node {
	var document yaml.Node
	if (strings.HasPrefix(value, "[") || strings.HasPrefix(value, `"`)) && yaml.Unmarshal([]byte(value), &document) == nil {
		return document.Content[0]
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: value}
}

func isEntryList(n *yaml.Node) bool {
	return n.Kind == yaml.SequenceNode && len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode
}

// cell is the value of one key of an entry.
type cell struct{ key, text string }

// listTables makes a table of some entries, and one of the lists within them. Each row starts with its entry's owner, if it has one.
func listTables(title string, owners []cell, entries []*yaml.Node) []Table {
	var (
		rows         [][]cell
		innerKey     string
		innerOwners  []cell
		innerEntries []*yaml.Node
	)
	for i, entry := range entries {
		row, key, inner := cellsOf("", entry)
		if owners != nil {
			row = slices.Insert(row, 0, owners[i])
		}
		var owner cell
		if len(row) > 0 {
			owner = row[0]
		}
		for _, e := range inner {
			innerKey, innerOwners, innerEntries = key, append(innerOwners, owner), append(innerEntries, e)
		}
		rows = append(rows, row)
	}
	table := Table{Title: title}
	for _, c := range slices.Concat(rows...) {
		if c.text != "" && !slices.Contains(table.Columns, c.key) {
			table.Columns = append(table.Columns, c.key)
		}
	}
	for _, row := range rows {
		texts := make([]string, len(table.Columns))
		for _, c := range row {
			if i := slices.Index(table.Columns, c.key); i >= 0 {
				texts[i] = c.text
			}
		}
		table.Rows = append(table.Rows, texts)
	}
	if innerEntries == nil {
		return []Table{table}
	}
	return append([]Table{table}, listTables(title+"."+innerKey, innerOwners, innerEntries)...)
}

// cellsOf flattens an entry, apart from a list of entries within it.
func cellsOf(prefix string, entry *yaml.Node) (cells []cell, listKey string, list []*yaml.Node) {
	// For other keys of an entry, 0 stands for "not set".
	zeroCounts := []string{"min", "max", "value", "flag", "data_id", "accuracy", "t_start", "t_end"}
	for pair := range slices.Chunk(entry.Content, 2) {
		switch key, value := prefix+pair[0].Value, pair[1]; {
		case isEntryList(value):
			listKey, list = key, value.Content
		case value.Kind == yaml.MappingNode:
			inner, _, _ := cellsOf(key+".", value)
			cells = append(cells, inner...)
		case value.Tag == "!!bool" && value.Value == "false", value.Tag == "!!int" && value.Value == "0" && !slices.Contains(zeroCounts, key):
			cells = append(cells, cell{key, ""})
		default:
			cells = append(cells, cell{key, valueText(key, value)})
		}
	}
	return cells, listKey, list
}

// valueText undoes what storing did to a value: bytes became base64, ids decimal, and durations in lists nanoseconds.
func valueText(key string, value *yaml.Node) string {
	var items []string
	for _, item := range value.Content {
		items = append(items, valueText(key, item))
	}
	name := key[strings.LastIndex(key, ".")+1:]
	number, err := strconv.ParseInt(value.Value, 10, 64)
	isID := strings.HasSuffix(name, "_id") || strings.HasSuffix(name, "address") ||
		slices.Contains([]string{"id", "did", "identification", "data_id_list", "padding"}, name)
	switch {
	case value.Kind == yaml.SequenceNode && strings.HasSuffix(name, "command"):
		return strings.Join(items, " ")
	case value.Kind == yaml.SequenceNode:
		return strings.Join(items, ", ")
	case value.Tag == "!!null":
		return ""
	case name == "empty_slot_nrcs":
		codes, _ := base64.StdEncoding.DecodeString(value.Value) // JSON wrote it
		return strings.ReplaceAll(fmt.Sprintf("% #x", codes), " ", ", ")
	case err == nil && isID:
		return fmt.Sprintf("0x%02X", number)
	case err == nil && slices.Contains([]string{"cycle", "period", "wait", "timeout"}, name):
		return time.Duration(number).String()
	}
	return value.Value
}
