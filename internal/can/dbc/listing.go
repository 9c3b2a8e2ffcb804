package dbc

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

type messageListing struct {
	Name          string          `json:"name"`
	ID            uint32          `json:"id"`
	Extended      bool            `json:"extended"`
	Length        int             `json:"length"`
	FD            bool            `json:"fd"`
	BitRateSwitch bool            `json:"bit_rate_switch"`
	CycleTime     float64         `json:"cycle_time_ms"`
	Unusable      string          `json:"unusable,omitempty"`
	Signals       []signalListing `json:"signals"`
}

type signalListing struct {
	Name            string         `json:"name"`
	Start           int            `json:"start"`
	Length          int            `json:"length"`
	ByteOrder       string         `json:"byte_order"`
	Type            string         `json:"type"`
	Scale           float64        `json:"scale"`
	Offset          float64        `json:"offset"`
	Min             float64        `json:"min"`
	Max             float64        `json:"max"`
	Unit            string         `json:"unit"`
	StartValue      uint64         `json:"start_raw"`
	IsMultiplexer   bool           `json:"is_multiplexer,omitempty"`
	Multiplexer     string         `json:"multiplexer,omitempty"`
	MultiplexValues [][2]uint64    `json:"multiplex_values,omitempty"`
	Values          []valueListing `json:"values,omitempty"`
	Unusable        string         `json:"unusable,omitempty"`
}

type valueListing struct {
	Raw  json.Number `json:"raw"`
	Name string      `json:"name"`
}

// WriteJSON lists the messages and signals for programs.
func (d *Database) WriteJSON(w io.Writer) error {
	messages := make([]messageListing, len(d.Messages))
	for i, m := range d.Messages {
		messages[i] = messageListing{
			Name: m.Name, ID: m.ID.Value, Extended: m.ID.Extended, Length: m.Length, FD: m.FD, BitRateSwitch: m.BitRateSwitch,
			CycleTime: float64(m.CycleTime) / float64(time.Millisecond), Unusable: m.defect, Signals: make([]signalListing, len(m.Signals)),
		}
		for j, s := range m.Signals {
			messages[i].Signals[j] = s.listing()
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Messages []messageListing `json:"messages"`
	}{messages})
}

func (s *Signal) listing() signalListing {
	l := signalListing{
		Name: s.Name, Start: s.Start, Length: s.Length, ByteOrder: "little", Type: "unsigned", Scale: s.Scale, Offset: s.Offset,
		Min: s.Min, Max: s.Max, Unit: s.Unit, StartValue: s.StartValue, IsMultiplexer: s.IsMultiplexer, Unusable: s.defect,
	}
	if s.BigEndian {
		l.ByteOrder = "big"
	}
	if s.Float {
		l.Type = "float"
	} else if s.Signed {
		l.Type = "signed"
	}
	if s.Multiplexer != nil {
		l.Multiplexer = s.Multiplexer.Name
	}
	for _, span := range s.MultiplexValues {
		l.MultiplexValues = append(l.MultiplexValues, [2]uint64{span.Low, span.High})
	}
	for _, v := range s.Names {
		l.Values = append(l.Values, valueListing{json.Number(v.Number()), v.Name})
	}
	return l
}

// WriteText lists the messages and signals for people.
func (d *Database) WriteText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	signals := 0
	for _, m := range d.Messages {
		fmt.Fprintln(table, printable(m.heading()))
		for _, s := range m.Signals {
			fmt.Fprintln(table, " ", strings.Join(s.cells(), "\t"))
		}
		fmt.Fprintln(table)
		signals += len(m.Signals)
	}
	fmt.Fprintf(table, "messages: %d, signals: %d\n", len(d.Messages), signals)
	return table.Flush()
}

func (m *Message) heading() string {
	parts := []string{fmt.Sprintf("%s: id 0x%s", m.Name, m.ID), fmt.Sprintf("length %d", m.Length)}
	if m.ID.Extended {
		parts = append(parts, "extended")
	}
	if m.BitRateSwitch {
		parts = append(parts, "FD with bit rate switch")
	} else if m.FD {
		parts = append(parts, "FD")
	}
	if m.CycleTime > 0 {
		parts = append(parts, "every "+m.CycleTime.String())
	}
	if m.defect != "" {
		parts = append(parts, "unusable: "+m.defect)
	}
	return strings.Join(parts, ", ")
}

func (s *Signal) cells() []string {
	l := s.listing()
	low, high := s.Range()
	notes := []string{strings.TrimSpace(fmt.Sprintf("%.10g to %.10g %s", low, high, s.Unit))}
	if s.defect != "" {
		notes[0] = "unusable: " + s.defect
	}
	if s.StartValue != 0 {
		notes = append(notes, fmt.Sprintf("starts at %.10g", s.Physical(s.StartValue)))
	}
	if s.IsMultiplexer {
		notes = append(notes, "multiplexer")
	}
	if s.Multiplexer != nil {
		notes = append(notes, fmt.Sprintf("when %s is %s", l.Multiplexer, joined(s.MultiplexValues, Span.String)))
	}
	if len(s.Names) > 0 {
		notes = append(notes, joined(s.Names, func(v ValueName) string { return v.Number() + "=" + v.Name }))
	}
	return []string{
		printable(s.Name), fmt.Sprintf("%d|%d", s.Start, s.Length), l.ByteOrder + "-endian", l.Type,
		fmt.Sprintf("(%g,%g)", s.Scale, s.Offset), printable(strings.Join(notes, "; ")),
	}
}

func (s Span) String() string {
	if s.Low == s.High {
		return fmt.Sprint(s.Low)
	}
	return fmt.Sprintf("%d-%d", s.Low, s.High)
}

func joined[T any](items []T, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return strings.Join(texts, ", ")
}

// printable keeps a file's line breaks, tabs and escape codes from acting on the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
