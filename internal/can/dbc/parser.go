package dbc

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	syntax "go.einride.tech/can/pkg/dbc"

	"edrbench/internal/can"
)

// messageLike matches a message whose keyword is mistyped.
var messageLike = regexp.MustCompile(`^\D*\d?\D*\s\d+\s+\w+\s*:\s*\d+(\s|$)`)

// parser collects definitions and what is said about them; resolve then joins the two.
type parser struct {
	source   *source
	warnings warnings
	messages []*Message
	signals  int
	// current takes the signals that follow. It is nil where they belong to no message.
	current *Message
	// holders are the ids under which orphan signals are kept.
	holders  map[can.ID]bool
	inHolder bool
	// isDBC is set by the first statement that no other kind of file would have.
	isDBC bool
	notes
}

func newParser(from *source) *parser {
	return &parser{source: from, holders: map[can.ID]bool{}, notes: newNotes()}
}

func (p *parser) parse(text string) error {
	for s := newScanner(text, &p.warnings); s.more(); {
		p.warnings.about = nil
		st, err := s.next()
		if err != nil {
			return err
		}
		p.statement(st)
		if len(p.messages) > MaxMessages || p.signals > MaxSignals {
			return fmt.Errorf("more than the limit of %d messages or %d signals", MaxMessages, MaxSignals)
		}
	}
	if p.isDBC {
		return nil
	}
	if len(p.messages) > 0 {
		return fmt.Errorf("not a DBC file: line %d: %s", p.messages[0].line, p.messages[0].defect)
	}
	return errors.New("not a DBC file: it has no message (BO_) and no header (VERSION, NS_, BS_ or BU_)")
}

func (p *parser) statement(st statement) {
	c := &cursor{tokens: st.tokens}
	switch st.keyword {
	case "":
		p.strayLine(st.line, st.tokens[0].text)
	case syntax.KeywordNewSymbols, syntax.KeywordBitTiming, syntax.KeywordNodes:
		p.isDBC = true
	case syntax.KeywordVersion:
		p.isDBC = p.isDBC || c.atText()
	case syntax.KeywordMessage:
		p.message(st.line, c)
	case syntax.KeywordSignal:
		p.signal(st.line, c)
	default:
		p.mentioned = nil
		p.note(st.keyword, st.line, c)
		p.warnings.about = p.mentioned
		if c.err != nil {
			p.warnings.addf(st.line, "%s cannot be read: %v", st.keyword, c.err)
		} else if st.keyword == syntax.KeywordComment {
			p.isDBC = true
		}
	}
}

func (p *parser) strayLine(line int, text string) {
	p.warnings.addf(line, "skipped %.40q, which starts with no DBC keyword", text)
	if messageLike.MatchString(text[:min(len(text), 200)]) {
		p.current, p.inHolder = nil, false
	}
}

// frameID reads bit 31 as the extended flag, which some files leave out where the id needs it anyway.
func frameID(written syntax.MessageID) can.ID {
	return can.ID{Value: written.ToCAN(), Extended: written.IsExtended() || written.ToCAN() > can.MaxStandardID}
}

func (c *cursor) messageID() syntax.MessageID {
	return syntax.MessageID(c.count("a message id", math.MaxUint32))
}

func (p *parser) message(line int, c *cursor) {
	written := c.messageID()
	idError := c.err
	if idError != nil && len(c.tokens) > 1 {
		c = &cursor{tokens: c.tokens[1:]}
	}
	m := &Message{Name: c.word("a message name"), ID: frameID(written)}
	m.origin = origin{source: p.source, line: line, written: m.Name}
	c.expect(":")
	m.Length = int(c.count("a length in bytes", math.MaxInt32))
	if idError != nil {
		c.err = idError
	}
	p.isDBC = p.isDBC || c.err == nil
	p.current, p.warnings.about = nil, &m.ID
	p.inHolder = m.Name == string(syntax.IndependentSignalsMessageName)
	switch {
	case p.inHolder:
		p.holders[m.ID] = true
		return
	case m.Name == "":
		p.warnings.addf(line, "skipped a message: %v", c.err)
		return
	case c.err != nil:
		p.reject(m, "its definition cannot be read: %v", c.err)
	case m.ID.Validate() != nil:
		p.reject(m, "%v", m.ID.Validate())
	case m.ID.Extended && !written.IsExtended():
		p.warnings.addf(line, "message %s: id 0x%X is above 0x7FF but lacks the extended flag (bit 31); taken as extended", m.Name, m.ID.Value)
	}
	p.current = m
	p.messages = append(p.messages, m)
}

func (p *parser) signal(line int, c *cursor) {
	s := &Signal{Name: c.word("a signal name")}
	s.origin = origin{source: p.source, line: line, written: s.Name}
	if p.current != nil {
		p.warnings.about = &p.current.ID
	}
	switch {
	case p.inHolder:
		return
	case s.Name == "":
		p.warnings.addf(line, "skipped a signal: %v", c.err)
		return
	case p.current == nil:
		p.warnings.addf(line, "skipped signal %s, which follows no message", s.Name)
		return
	}
	if !c.at(":") {
		read(c, `":" or a multiplexer mark such as M or m1`, s.readMultiplexMark)
	}
	c.expect(":")
	s.readLayout(c)
	s.readScaling(c)
	if c.err != nil {
		p.reject(s, "its definition cannot be read: %v", c.err)
	}
	p.signals++
	p.current.Signals = append(p.current.Signals, s)
}

// readMultiplexMark reads M, m3 or m3M. A bare m stands for M in some files.
func (s *Signal) readMultiplexMark(mark string) (string, bool) {
	if mark == "M" || mark == "m" {
		s.IsMultiplexer = true
		return mark, true
	}
	digits, multiplexed := strings.CutPrefix(mark, "m")
	digits, s.IsMultiplexer = strings.CutSuffix(digits, "M")
	value, err := strconv.ParseUint(digits, 10, 64)
	if !multiplexed || err != nil {
		return mark, false
	}
	s.MultiplexValues = []Span{{value, value}}
	return mark, true
}

func (s *Signal) readLayout(c *cursor) {
	s.Start = int(c.count("a start bit", math.MaxInt32))
	c.expect("|")
	s.Length = int(c.count("a length in bits", math.MaxInt32))
	c.expect("@")
	const wanted = "byte order and sign (0+, 0-, 1+ or 1-)"
	format := c.word(wanted)
	if c.at("+") || c.at("-") {
		format += c.word(wanted)
	}
	switch format {
	case "0+", "0-", "1+", "1-":
		s.BigEndian, s.Signed = format[0] == '0', format[1] == '-'
	default:
		if c.err == nil {
			c.err = fmt.Errorf("expected %s, found %.40q", wanted, format)
		}
	}
}

func (s *Signal) readScaling(c *cursor) {
	c.expect("(")
	s.Scale = c.number("a factor")
	c.expect(",")
	s.Offset = c.number("an offset")
	c.expect(")")
	if c.more() && !c.atText() {
		c.expect("[")
		s.Min = c.number("a minimum")
		c.expect("|")
		s.Max = c.number("a maximum")
		c.expect("]")
	}
	if c.atText() {
		s.Unit = c.word("a unit")
	}
}

// reject marks a definition as unusable, for the first reason that is found.
func (p *parser) reject(d definition, format string, args ...any) {
	if name, from := d.identity(); from.defect == "" {
		from.defect = fmt.Sprintf(format, args...)
		p.warnings.addf(from.line, "%s cannot be used: %s", name, from.defect)
	}
}
