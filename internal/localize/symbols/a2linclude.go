package symbols

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"edrbench/internal/input/userfile"
)

// mostIncludes stops files that include each other many times over.
const mostIncludes = 10_000

// expansion is an A2L file with the text of each included file in place of its /include.
type expansion struct {
	text     []byte
	encoding userfile.Encoding
	// lines counts those of text, and origins says where each stretch of them came from.
	lines    int
	origins  []origin
	includes int
	// open lists the included files that are being read, the innermost last.
	open []os.FileInfo
}

// origin says that the lines from a line of the expansion on are those from a line of a file on.
type origin struct {
	from int
	// file is empty for the main file.
	file string
	line int
}

func expand(path string, text []byte, encoding userfile.Encoding) (*expansion, error) {
	e := &expansion{encoding: encoding, lines: 1}
	return e, e.add(path, "", string(text))
}

func (e *expansion) write(text string) {
	e.text, e.lines = append(e.text, text...), e.lines+strings.Count(text, "\n")
}

// add leaves an /include in place if its file is missing. The parser knows whether that matters.
func (e *expansion) add(path, label, text string) error {
	s, written := scanner{rest: text, line: 1}, 0
	e.origins = append(e.origins, origin{e.lines, label, 1})
	for word, more := s.next(); more; word, more = s.next() {
		if !word.is("/include") {
			continue
		}
		directive, name := len(text)-len(s.rest)-len(word.text), s.fileName()
		included, info := findIncluded(filepath.Dir(path), name)
		// A description of an interface names no variables.
		if info == nil || strings.EqualFold(filepath.Ext(name), ".aml") {
			continue
		}
		e.write(text[written:directive] + "\n")
		written = len(text) - len(s.rest)
		if err := e.include(included, info); err != nil {
			return fmt.Errorf("line %d: /include %.80q: %w", s.line, name, err)
		}
		e.write("\n")
		e.origins = append(e.origins, origin{e.lines, label, s.line})
	}
	e.write(text[written:])
	// An open comment or text must not swallow the rest of the including file.
	return s.err
}

func (e *expansion) include(path string, info os.FileInfo) error {
	switch e.includes++; {
	case slices.ContainsFunc(e.open, func(other os.FileInfo) bool { return os.SameFile(info, other) }):
		return errors.New("the file includes itself")
	case e.includes > mostIncludes || len(e.open) == deepestBlock:
		return fmt.Errorf("more than %d files are included, or more than %d within each other", mostIncludes, deepestBlock)
	case info.Size() > int64(MaxFileSize-len(e.text)):
		return fmt.Errorf("the files together are larger than the limit of %d MiB", MaxFileSize>>20)
	}
	text, err := userfile.Read(path, MaxFileSize)
	if err == nil {
		text, err = e.encoding.Text(text)
	}
	if err != nil {
		return err
	}
	e.open = append(e.open, info)
	defer func() { e.open = e.open[:len(e.open)-1] }()
	return e.add(path, filepath.Base(path), string(text))
}

// findIncluded follows a path as Windows would, where most A2L files are written: with backslashes, and in
// any letter case. The info is nil unless it leads to a plain file.
func findIncluded(folder, name string) (string, os.FileInfo) {
	name = strings.ReplaceAll(name, `\`, "/")
	path := folder
	if filepath.IsAbs(name) {
		path = "/"
	}
	for step := range strings.SplitSeq(name, "/") {
		if _, err := os.Stat(filepath.Join(path, step)); err != nil {
			entries, _ := os.ReadDir(path) // a folder that cannot be listed has no such file
			if i := slices.IndexFunc(entries, func(entry os.DirEntry) bool { return strings.EqualFold(entry.Name(), step) }); i >= 0 {
				step = entries[i].Name()
			}
		}
		path = filepath.Join(path, step)
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return "", nil
	}
	return path, info
}

// locate gives an error the file and the line that the user wrote.
func (e *expansion) locate(err error) error {
	at, located := errors.AsType[*lineError](err)
	if !located {
		return err
	}
	for _, o := range slices.Backward(e.origins) {
		if o.from > at.line {
			continue
		}
		if err = (&lineError{o.line + at.line - o.from, at.err}); o.file != "" {
			err = fmt.Errorf("included file %s: %w", o.file, err)
		}
		break
	}
	return err
}
