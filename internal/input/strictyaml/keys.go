package strictyaml

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

type field struct {
	reflect.StructField
	key string
}

// fields lists a struct's tagged fields, those of embedded structs included. A struct with no keys of its
// own is not a setting.
func fields(t reflect.Type) []field {
	var list []field
	for _, f := range reflect.VisibleFields(t) {
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if key != "" && key != "-" && (f.Type.Kind() != reflect.Struct || len(fields(f.Type)) > 0) {
			list = append(list, field{f, key})
		}
	}
	return list
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

// Entry is one setting under its dotted key.
type Entry struct{ Key, Value string }

// Flatten lists every setting of a struct. A list is one entry, in JSON.
func Flatten[T any](settings T) []Entry { return flatten(reflect.ValueOf(settings), "") }

func flatten(value reflect.Value, path string) []Entry {
	switch {
	case value.Kind() == reflect.Pointer && value.IsNil(), value.Kind() == reflect.Slice && value.Len() == 0:
		return []Entry{{Key: path}}
	case value.Kind() == reflect.Pointer:
		return flatten(value.Elem(), path)
	case value.Kind() == reflect.Slice:
		// Settings hold no type or value that JSON cannot.
		list, _ := json.Marshal(value.Interface())
		return []Entry{{path, string(list)}}
	case value.Kind() != reflect.Struct:
		return []Entry{{path, fmt.Sprint(value.Interface())}}
	}
	var entries []Entry
	for _, f := range fields(value.Type()) {
		entries = append(entries, flatten(value.FieldByIndex(f.Index), join(path, f.key))...)
	}
	return entries
}
