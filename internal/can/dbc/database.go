// Package dbc reads DBC files and puts signal values into frames. It is lenient, with warnings, while
// it loads, and strict in Message.Check about what is then used.
//
// Keywords, id rules and bit packing come from go.einride.tech/can. The parser is ours because that
// library's refuses a whole file over one flaw, as it does for about a quarter of public files. The
// scaling is ours because that library's truncates, clamps silently and misreads floats.
package dbc

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"edrbench/internal/can"
	"edrbench/internal/input/suggest"
	"edrbench/internal/input/userfile"
)

// Limits of a file.
const (
	MaxFileSize = 32 << 20
	MaxMessages = 20_000
	MaxSignals  = 200_000
	// MaxWarnings is how many warnings are kept. One more then says that there were others.
	MaxWarnings = 1000
)

// usualEncoding is the one that Vector's tools write on Western Windows.
const usualEncoding userfile.Encoding = "windows-1252"

// Database is the content of a DBC file, without the holder of orphan signals.
type Database struct {
	Messages []*Message
	Warnings []Warning
}

// Warning is a flaw that did not stop the file from loading.
type Warning struct {
	Line int
	Text string
	// about is nil for a flaw that cannot be tied to one message.
	about *can.ID
}

// Concerns reports whether the flaw is known to be in the message with this id.
func (w Warning) Concerns(id can.ID) bool { return w.about != nil && *w.about == id }

func (w Warning) String() string { return fmt.Sprintf("line %d: %s", w.Line, w.Text) }

// Load reads the DBC file at path.
func Load(path string, encoding userfile.Encoding) (*Database, error) {
	data, err := userfile.Read(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, encoding)
}

// Parse reads a DBC file, which is Windows-1252 if encoding is empty; name is for errors.
func Parse(name string, data []byte, encoding userfile.Encoding) (*Database, error) {
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("%s is larger than the limit of %s", name, humanize.IBytes(MaxFileSize))
	}
	encoding = cmp.Or(encoding, usualEncoding)
	text, err := encoding.Text(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	p := newParser(&source{name, encoding})
	if err := p.parse(string(text)); err != nil {
		return nil, fmt.Errorf("%s: %w%s", name, err, encoding.Hint(firstLine(string(text))))
	}
	p.resolve()
	return &Database{Messages: p.messages, Warnings: p.warnings.sorted()}, nil
}

// Message finds the one message that has this name.
func (d *Database) Message(name string) (*Message, error) {
	return find("message", name, d.Messages)
}

// source is a file and the encoding that it was read in.
type source struct {
	file     string
	encoding userfile.Encoding
}

// EncodingHint is the end of an error about texts of the file, or about texts that should match them.
func (s *source) EncodingHint(texts ...string) string { return s.encoding.Hint(texts...) }

// origin is how and where the file defines a message or signal.
type origin struct {
	*source
	line int
	// written is the name in the definition, which an attribute may replace with a longer one.
	written string
	// defect says why the definition cannot be used, or is empty.
	defect string
}

func (o *origin) where() string { return fmt.Sprintf("%s line %d", o.file, o.line) }

type definition interface {
	identity() (name string, from *origin)
}

// find looks name up among full names first, then among the shortened ones.
func find[D definition](kind, name string, all []D) (D, error) {
	var (
		full, short []D
		names       []string
		none        D
	)
	for _, candidate := range all {
		fullName, from := candidate.identity()
		if fullName == name {
			full = append(full, candidate)
		} else if from.written == name {
			short = append(short, candidate)
		}
		names = append(names, fullName)
	}
	if len(full) == 0 {
		full = short
	}
	switch len(full) {
	case 0:
		err := suggest.Unknown(kind, name, names)
		if len(all) > 0 {
			_, from := all[0].identity()
			err = fmt.Errorf("%w%s", err, from.EncodingHint(name, suggest.Nearest(name, names)))
		}
		return none, err
	case 1:
		return full[0], nil
	}
	_, first := full[0].identity()
	_, second := full[1].identity()
	return none, fmt.Errorf("%s %q is ambiguous: %s and line %d both define it; rename one", kind, name, first.where(), second.line)
}

type warnings struct {
	kept    []Warning
	dropped Warning
	// about is the message that the next warnings concern.
	about *can.ID
}

func (w *warnings) addf(line int, format string, args ...any) {
	if len(w.kept) < MaxWarnings {
		w.kept = append(w.kept, Warning{line, printable(fmt.Sprintf(format, args...)), w.about})
	} else if w.dropped.Line == 0 {
		w.dropped = Warning{Line: line, Text: "further warnings are left out"}
	}
}

func (w *warnings) sorted() []Warning {
	slices.SortStableFunc(w.kept, func(a, b Warning) int { return cmp.Compare(a.Line, b.Line) })
	if w.dropped.Line != 0 {
		return append(w.kept, w.dropped)
	}
	return w.kept
}
