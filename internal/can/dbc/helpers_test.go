package dbc

import (
	"fmt"
	"strings"
	"testing"
)

func parse(t testing.TB, text string) *Database {
	t.Helper()
	database, err := Parse("test.dbc", []byte(text), "")
	if err != nil {
		t.Fatal(err)
	}
	return database
}

func features(t testing.TB) *Database {
	t.Helper()
	database, err := Load("testdata/features.dbc", "")
	if err != nil {
		t.Fatal(err)
	}
	return database
}

func lookUp(t testing.TB, database *Database, message string, names ...string) (*Message, []*Signal) {
	t.Helper()
	m, err := database.Message(message)
	if err != nil {
		t.Fatal(err)
	}
	signals := make([]*Signal, len(names))
	for i, name := range names {
		if signals[i], err = m.Signal(name); err != nil {
			t.Fatal(err)
		}
	}
	return m, signals
}

// feature finds a signal of features.dbc by "Message.Signal".
func feature(t testing.TB, path string) *Signal {
	t.Helper()
	message, name, _ := strings.Cut(path, ".")
	_, signals := lookUp(t, features(t), message, name)
	return signals[0]
}

// lone parses a 64-byte message that has one signal, S, with this definition.
func lone(t testing.TB, definition string) *Signal {
	t.Helper()
	return parse(t, "BO_ 1 M: 64 N\n SG_ S : "+definition+` "" N`).Messages[0].Signals[0]
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

// wantWarnings takes one part of each warning, in order.
func wantWarnings(t *testing.T, database *Database, parts ...string) {
	t.Helper()
	matches := len(parts) == len(database.Warnings)
	for i := 0; matches && i < len(parts); i++ {
		matches = strings.Contains(database.Warnings[i].String(), parts[i])
	}
	if !matches {
		t.Errorf("got warnings %q, want %q", database.Warnings, parts)
	}
}

// outline writes a database as "A(x y) B()".
func outline(database *Database) string {
	var messages []string
	for _, m := range database.Messages {
		var names []string
		for _, s := range m.Signals {
			names = append(names, s.Name)
		}
		messages = append(messages, fmt.Sprintf("%s(%s)", m.Name, strings.Join(names, " ")))
	}
	return strings.Join(messages, " ")
}
