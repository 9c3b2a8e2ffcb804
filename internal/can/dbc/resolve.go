package dbc

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	syntax "go.einride.tech/can/pkg/dbc"

	"edrbench/internal/can"
)

const longestCycle = 24 * time.Hour

// resolve applies the notes to the definitions and finds the defects of each.
func (p *parser) resolve() {
	p.adoptUnflaggedReferences()
	for _, r := range p.about {
		r.spans = merged(r.spans)
	}
	names, ids := map[string]int{}, map[can.ID]int{}
	for _, m := range p.messages {
		p.warnings.about = &m.ID
		p.resolveMessage(m)
		if line, taken := names[m.Name]; taken {
			p.warnings.addf(m.line, "message %s has the same name as the one in line %d", m.Name, line)
		}
		if line, taken := ids[m.ID]; taken {
			p.warnings.addf(m.line, "message %s has the same id as the one in line %d", m.Name, line)
		}
		names[m.Name], ids[m.ID] = m.line, m.line
	}
	for _, key := range p.subjects {
		p.warnings.about = &key.id
		switch r := p.about[key]; {
		case r == nil || r.claimed || p.holders[key.id]:
		case key.signal == "":
			p.warnings.addf(r.line, "refers to message 0x%X, which is not defined", key.id.Value)
		default:
			p.warnings.addf(r.line, "refers to signal %s of message 0x%X, which is not defined", key.signal, key.id.Value)
		}
	}
}

// adoptUnflaggedReferences serves files that set the extended flag in a definition but not in references to it.
func (p *parser) adoptUnflaggedReferences() {
	defined := map[can.ID]bool{}
	for _, m := range p.messages {
		defined[m.ID] = true
	}
	for i, key := range p.subjects {
		flagged := key
		flagged.id.Extended = true
		if !defined[key.id] && defined[flagged.id] && p.about[flagged] == nil {
			p.about[flagged], p.subjects[i] = p.about[key], flagged
			delete(p.about, key)
		}
	}
}

func (p *parser) claim(id can.ID, signal string) *remarks {
	r := p.about[subject{id, signal}]
	if r == nil {
		return &remarks{}
	}
	r.claimed = true
	return r
}

func (p *parser) resolveMessage(m *Message) {
	r := p.claim(m.ID, "")
	m.Name = cmp.Or(r.attributes[attributeMessageName].text, m.Name)
	p.resolveFormat(m, r)
	if cycle := p.attribute(r, attributeCycleTime); cycle.text != "" {
		if ms, ok := parseNumber(cycle.text); ok && ms >= 0 && ms <= float64(longestCycle.Milliseconds()) {
			m.CycleTime = time.Duration(math.Round(ms * float64(time.Millisecond)))
		} else {
			p.warnings.addf(cycle.line, "message %s: ignored the cycle time %.40q", m.Name, cycle.text)
		}
	}
	names := map[string]int{}
	for _, s := range m.Signals {
		p.resolveSignal(m, s)
		if line, taken := names[s.Name]; taken {
			p.warnings.addf(s.line, "signal %s has the same name as the one in line %d", s.Name, line)
		}
		names[s.Name] = s.line
	}
	p.resolveMultiplexing(m)
	p.warnOfOverlaps(m)
	for _, s := range m.Signals {
		s.placed = s.defect == ""
		if s.placed {
			m.outermostFirst = append(m.outermostFirst, s)
			p.resolveScaling(s)
		}
	}
	slices.SortStableFunc(m.outermostFirst, func(a, b *Signal) int { return cmp.Compare(a.depth(), b.depth()) })
}

// resolveScaling finds the flaws that stop physical values only. The raw start value is still sent.
func (p *parser) resolveScaling(s *Signal) {
	if s.Scale == 0 {
		p.reject(s, "its factor is 0")
	} else if !s.limit() {
		p.reject(s, "no value of its %d bits lies in its range [%g|%g]", s.Length, s.Min, s.Max)
	}
}

func (p *parser) resolveFormat(m *Message, r *remarks) {
	format := strings.ToUpper(p.attribute(r, attributeFrameFormat).text)
	// The numbers are places in Vector's enumeration, for files that leave its definition out.
	m.FD = strings.HasSuffix(format, "FD") || format == "14" || format == "15"
	j1939 := strings.HasPrefix(format, "J1939") || format == "3"
	protocol := strings.ToUpper(p.attribute(&p.network, attributeProtocol).text)
	m.J1939 = m.ID.Extended && (j1939 || format == "" && strings.HasPrefix(protocol, "J1939"))
	switch {
	case m.Length > can.MaxFDLen, m.Length > can.MaxClassicLen && j1939:
		p.reject(m, "its %d bytes need a transport protocol", m.Length)
	case m.Length > can.MaxClassicLen:
		if !m.FD && format != "" {
			p.warnings.addf(m.line, "message %s has %d bytes but a classic frame format; taken as FD", m.Name, m.Length)
		}
		if padded := can.PaddedLen(m.Length); padded != m.Length {
			p.warnings.addf(m.line, "message %s: no FD frame has %d bytes; padded to %d", m.Name, m.Length, padded)
		}
		m.FD = true
	}
	if _, own := r.attributes[attributeFrameFormat]; own && strings.HasPrefix(format, "EXTENDED") && !m.ID.Extended {
		p.warnings.addf(m.line, "message %s has an extended frame format but its id lacks the extended flag (bit 31); taken as standard", m.Name)
	}
	switch strings.ToLower(p.attribute(r, attributeBitRateSwitch).text) {
	case "1", "yes", "true", "on":
		m.BitRateSwitch = m.FD
	}
}

func (p *parser) resolveSignal(m *Message, s *Signal) {
	r := p.claim(m.ID, s.written)
	s.Name = cmp.Or(r.attributes[attributeSignalName].text, s.Name)
	s.Float = r.valueType != syntax.SignalValueTypeInt
	s.Names = r.names
	if table, found := p.tables[r.table]; found && r.table != "" {
		s.Names = table
	} else if r.table != "" {
		p.warnings.addf(s.line, "signal %s: the value table %s is not defined", s.Name, r.table)
	}
	switch {
	case r.defect != "":
		p.reject(s, "%s", r.defect)
	case s.Length < 1 || s.Length > 64:
		p.reject(s, "it has %d bits, not 1 to 64", s.Length)
	case s.Float && s.Length != 32 && s.Length != 64:
		p.reject(s, "it is a float of %d bits, not 32 or 64", s.Length)
	case s.lastByte() >= m.Length:
		p.reject(s, "it reaches byte %d of a message of %d bytes", s.lastByte()+1, m.Length)
	}
	if s.defect != "" {
		return
	}
	// Only a message that is itself unusable has signals past the longest frame.
	if s.lastByte() < can.MaxFDLen {
		s.place()
	}
	if start := p.attribute(r, attributeStartValue); start.text != "" {
		if raw, ok := s.startBits(start.text); ok {
			s.StartValue = raw
		} else {
			p.warnings.addf(start.line, "signal %s: the start value %.40q does not fit its %d bits; using 0", s.Name, start.text, s.Length)
		}
	}
}

// startBits reads a start value, which is raw: factor and offset do not apply.
func (s *Signal) startBits(text string) (uint64, bool) {
	value, isNumber := parseNumber(text)
	if s.Float {
		return s.floatBits(value), isNumber
	}
	if number, ok := parseWhole(text); ok {
		return number.bits(s.Length)
	}
	return 0, false
}

// warnOfOverlaps compares each signal with those that are always present or share its multiplex value.
// That finds the usual overlaps in linear time; Message.Check is exact for the signals in use.
func (p *parser) warnOfOverlaps(m *Message) {
	type page struct {
		multiplexer *Signal
		value       uint64
	}
	taken := map[page]footprint{}
	for _, multiplexed := range []bool{false, true} {
		for _, s := range m.Signals {
			if s.defect != "" || (s.Multiplexer != nil) != multiplexed {
				continue
			}
			var on page
			if multiplexed {
				on = page{s.Multiplexer, s.MultiplexValues[0].Low}
			}
			own := s.footprint()
			if own.overlaps(taken[on]) || own.overlaps(taken[page{}]) {
				p.warnings.addf(s.line, "signal %s overlaps another signal of message %s", s.Name, m.Name)
			}
			taken[on] = own.union(taken[on])
		}
	}
}
