// Package export writes a campaign's tables as CSV or JSON.
package export

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"io"
	"strings"

	"edrbench/internal/input"
	"edrbench/internal/store"
)

// Format is a file format.
type Format string

// CSV has a header row. JSON is an array of objects with the same keys.
const (
	CSV  Format = "csv"
	JSON Format = "json"
)

// Formats lists every format.
func Formats() []Format { return []Format{CSV, JSON} }

// Table is a view of a campaign.
type Table string

// Each point with its verdict, each proposed test with its score, each run of the rig, or each incident.
const (
	Archive   Table = "archive"
	Cycles    Table = "cycles"
	Trials    Table = "trials"
	Incidents Table = "incidents"
)

// Tables lists every table.
func Tables() []Table { return []Table{Archive, Cycles, Trials, Incidents} }

// Check says why a table or format does not exist.
func Check(table Table, format Format) error {
	return cmp.Or(input.OneOf("table", table, Tables()...), input.OneOf("format", format, Formats()...))
}

// Write writes one table of a campaign.
func Write(w io.Writer, from *store.Store, c store.Campaign, table Table, format Format) error {
	if err := Check(table, format); err != nil {
		return err
	}
	read := map[Table]func(*store.Store, origin) (sheet, error){Archive: archive, Cycles: cycles, Trials: trials, Incidents: incidents}
	source, sourceErr := originOf(from, c)
	content, err := read[table](from, source)
	if err := cmp.Or(sourceErr, err); err != nil {
		return err
	}
	content = content.withParameters(c.Search.ValueNames()).withRig()
	if format == JSON {
		return content.writeJSON(w)
	}
	return content.writeCSV(w)
}

func (s sheet) writeCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	if err := out.Write(s.columns); err != nil {
		return err
	}
	record := make([]string, len(s.columns))
	for row := range s.rows {
		for i, value := range s.row(row) {
			if record[i] = value.content; value.isText {
				record[i] = Inert(value.content)
			}
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// Inert keeps a spreadsheet from reading text as a formula, by a leading apostrophe. A spreadsheet
// that splits at semicolons or tabs starts a cell after those too.
func Inert(text string) string {
	var safe strings.Builder
	cellStart := true
	for _, char := range text {
		if cellStart && strings.ContainsRune("=+-@＝＋－＠", char) {
			safe.WriteByte('\'')
		}
		safe.WriteRune(char)
		cellStart = strings.ContainsRune(";\t\r\n", char) || cellStart && (char == ' ' || char == '"')
	}
	return safe.String()
}

func (s sheet) writeJSON(w io.Writer) error {
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	put := func(text string) { _, _ = out.WriteString(text) }
	put("[")
	for row := range s.rows {
		if row > 0 {
			put(",")
		}
		separator := "\n{"
		for i, value := range s.row(row) {
			put(separator + `"` + s.columns[i] + `":` + value.json())
			separator = ","
		}
		put("}")
	}
	put("\n]\n")
	return out.Flush()
}

func (c cell) json() string {
	switch {
	case c.isText:
		quoted, _ := json.Marshal(c.content) // a string always has a JSON form
		return string(quoted)
	case c.content == "":
		return "null"
	}
	return c.content
}
