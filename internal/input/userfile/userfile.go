// Package userfile reads the files that users bring, up to a size limit, and decodes their text.
package userfile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"edrbench/internal/input"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file's bytes, and refuses one of more than limit bytes without reading the rest.
func Read(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %s", path, humanize.IBytes(uint64(limit)))
	}
	return data, nil
}

// Encoding is a WHATWG name of a text encoding, such as gbk or shift_jis. The empty one is UTF-8.
type Encoding string

// UTF8 is the encoding of the files whose format prescribes one: YAML and JSON.
const UTF8 Encoding = "utf-8"

// Text turns a file's bytes into UTF-8. A byte order mark outranks e. Invalid bytes become U+FFFD.
func (e Encoding) Text(data []byte) ([]byte, error) {
	encoding, err := htmlindex.Get(string(cmp.Or(e, UTF8)))
	if err != nil {
		return nil, fmt.Errorf("%.40q is not the WHATWG name of an encoding, such as utf-8, windows-1252, gbk or shift_jis", e)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data)
	return text, err
}

// Hint is the end of an error about texts that could not be read or matched. It is empty if they are
// plain ASCII, because then the encoding is not the cause.
func (e Encoding) Hint(texts ...string) string {
	if !strings.ContainsFunc(strings.Join(texts, ""), func(r rune) bool { return r == 0 || r >= utf8.RuneSelf }) {
		return ""
	}
	return fmt.Sprintf("; a file without a byte order mark is read as %s, so if this one is in another encoding, "+
		"name that with the bench file's key `encoding`", cmp.Or(e, UTF8))
}

// Load reads and parses a file, and puts its path before an error about its content.
func Load[T any](path string, limit int, e Encoding, parse func(text []byte) (T, error)) (parsed T, err error) {
	data, err := Read(path, limit)
	if err != nil {
		return parsed, err
	}
	parsed, err = Parse(data, e, parse)
	return parsed, input.Under(path, err)
}

// Parse gives a file's text to parse. An error that may come from garbled text gets the encoding's Hint.
func Parse[T any](data []byte, e Encoding, parse func(text []byte) (T, error)) (parsed T, err error) {
	text, err := e.Text(data)
	if err != nil {
		return parsed, err
	}
	if parsed, err = parse(text); err != nil {
		// UTF-16 without its mark shows in the first line, and other wrong encodings as U+FFFD.
		firstLine, _, _ := bytes.Cut(text, []byte("\n"))
		suspects := []string{err.Error(), string(firstLine)}
		if bytes.Contains(text, []byte("\uFFFD")) {
			suspects = append(suspects, "\uFFFD")
		}
		err = fmt.Errorf("%w%s", err, e.Hint(suspects...))
	}
	return parsed, err
}
