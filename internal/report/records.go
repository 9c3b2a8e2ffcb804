package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// Records is an ECU's record store, decoded.
type Records struct {
	Bench   trial.Target `json:"bench"`
	Records []Record     `json:"records"`
}

// Record is one slot. One that is empty, or too short for the layout, has no fields.
type Record struct {
	// A slot that is not read from a DID has a number, counted from 1.
	DID  string `json:"did,omitempty"`
	Slot int    `json:"slot,omitempty"`
	// Empty says how the ECU told that the slot is empty, and Incomplete why the record is not complete.
	Empty      string  `json:"empty,omitempty"`
	Incomplete string  `json:"incomplete,omitempty"`
	Raw        string  `json:"raw,omitempty"`
	Fields     []Field `json:"fields,omitempty"`
	name       string
}

// Field has a text, or one value for each time. A fill value is nil.
type Field struct {
	Name   string     `json:"name"`
	Unit   string     `json:"unit,omitempty"`
	Text   string     `json:"text,omitempty"`
	Times  []int      `json:"times_ms,omitempty"`
	Values []*float64 `json:"values,omitempty"`
}

// DecodeRecords reads the slots by the layout.
func DecodeRecords(bench trial.Target, layout *edr.Layout, slots []trial.Slot) Records {
	all := Records{Bench: bench}
	for _, slot := range slots {
		record := Record{Slot: slot.Number, Empty: slot.Empty, name: slot.Name()}
		if slot.Number == 0 {
			record.DID = slot.Name()
		}
		if slot.Empty == "" {
			record.Raw = fmt.Sprintf("%X", slot.Data)
			_, record.Incomplete = layout.Complete(slot.Data)
		}
		for i := 0; slot.Empty == "" && len(slot.Data) >= layout.Size && i < len(layout.Fields); i++ {
			record.Fields = append(record.Fields, decodeField(&layout.Fields[i], slot.Data))
		}
		all.Records = append(all.Records, record)
	}
	return all
}

func decodeField(field *edr.Field, data []byte) Field {
	decoded := Field{Name: field.Name, Unit: field.Unit}
	if field.Type == edr.Text {
		decoded.Text = field.Text(data)
		return decoded
	}
	for i := range field.Count {
		decoded.Times, decoded.Values = append(decoded.Times, field.Time(i)), append(decoded.Values, field.Value(data, i))
	}
	return decoded
}

// WriteText lists the fields that hold something, and counts the others.
func (r Records) WriteText(out io.Writer) {
	fmt.Fprintf(out, "Bench: %s\n", BenchText(r.Bench))
	for _, record := range r.Records {
		fmt.Fprintf(out, "\n%s: %s\n", record.name, record.state())
		w, unused := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), 0
		for _, field := range record.Fields {
			if text := field.text(); text != "" {
				fmt.Fprintf(w, "  %s\t%s\n", field.Name, text)
			} else {
				unused++
			}
		}
		w.Flush()
		if unused > 0 {
			fmt.Fprintf(out, "  %d more fields hold no value\n", unused)
		}
	}
}

func (r Record) state() string {
	switch {
	case r.Empty != "":
		return "empty (" + r.Empty + ")"
	case r.Incomplete != "":
		return "not complete: " + r.Incomplete
	}
	return "complete"
}

func (f Field) text() string {
	if !slices.ContainsFunc(f.Values, func(value *float64) bool { return value != nil }) {
		return f.Text
	}
	words := each(f.Values, func(value *float64) string {
		if value == nil {
			return "-"
		}
		return exact(*value)
	})
	text := strings.TrimSpace(strings.Join(words, " ") + " " + f.Unit)
	if len(f.Times) > 1 {
		text += fmt.Sprintf(" (from %d to %d ms)", f.Times[0], f.Times[len(f.Times)-1])
	}
	return text
}
