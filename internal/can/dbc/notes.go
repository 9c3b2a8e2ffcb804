package dbc

import (
	"math"
	"strconv"
	"strings"

	syntax "go.einride.tech/can/pkg/dbc"

	"edrbench/internal/can"
)

// The attributes that the bench uses, in lower case.
const (
	attributeCycleTime     = "genmsgcycletime"
	attributeFrameFormat   = "vframeformat"
	attributeBitRateSwitch = "canfd_brs"
	attributeMessageName   = "systemmessagelongsymbol"
	attributeSignalName    = "systemsignallongsymbol"
	attributeStartValue    = "gensigstartvalue"
	attributeProtocol      = "protocoltype"
)

func isUsed(attribute string) bool {
	switch attribute {
	case attributeCycleTime, attributeFrameFormat, attributeBitRateSwitch, attributeMessageName, attributeSignalName,
		attributeStartValue, attributeProtocol:
		return true
	}
	return false
}

// subject is a message, or one of its signals, as other statements refer to it.
type subject struct {
	id     can.ID
	signal string
}

type attribute struct {
	token
	line int
}

// remarks is all that the file says about one subject.
type remarks struct {
	// line is where the subject is first mentioned.
	line       int
	attributes map[string]attribute
	names      []ValueName
	table      string
	valueType  syntax.SignalValueType
	// multiplexer and spans come from SG_MUL_VAL_.
	multiplexer string
	spans       []Span
	// defect is set by an unreadable statement that the subject's encoding depends on.
	defect  string
	claimed bool
}

// notes holds the statements that refer to definitions, which may come in any order.
type notes struct {
	about    map[subject]*remarks
	subjects []subject
	defaults map[string]attribute
	enums    map[string][]token
	tables   map[string][]ValueName
	// network holds the attributes of the file as a whole.
	network remarks
	// mentioned is the message that the latest statement refers to.
	mentioned *can.ID
}

func newNotes() notes {
	return notes{
		about:    map[subject]*remarks{},
		defaults: map[string]attribute{},
		enums:    map[string][]token{},
		tables:   map[string][]ValueName{},
	}
}

func (n *notes) note(keyword syntax.Keyword, line int, c *cursor) {
	switch keyword {
	case syntax.KeywordComment:
		n.comment(line, c)
	case syntax.KeywordAttribute:
		n.attributeDefinition(c)
	case syntax.KeywordAttributeDefault:
		if name := strings.ToLower(c.word("an attribute name")); isUsed(name) {
			n.defaults[name] = c.attribute(line)
		}
	case syntax.KeywordAttributeValue:
		n.attributeValue(line, c)
	case syntax.KeywordValueTable:
		name := c.word("a table name")
		n.tables[name] = c.valueNames()
	case syntax.KeywordValueDescriptions:
		n.valueDescriptions(line, c)
	case syntax.KeywordSignalValueType:
		r := n.subject(line, c, true)
		c.accept(":")
		r.valueType = syntax.SignalValueType(c.count("a value type (0, 1 or 2)", uint64(syntax.SignalValueTypeFloat64)))
		r.dependOn(keyword, line, c)
	case keywordMultiplexValues:
		r := n.subject(line, c, true)
		r.readMultiplexValues(c)
		r.dependOn(keyword, line, c)
	}
}

// subject reads a reference. The remarks on one that is unreadable go nowhere.
func (n *notes) subject(line int, c *cursor, isSignal bool) *remarks {
	key := subject{id: frameID(c.messageID())}
	if c.err == nil {
		n.mentioned = &key.id
	}
	if isSignal {
		key.signal = c.word("a signal name")
	}
	r := n.about[key]
	if r == nil || c.err != nil {
		r = &remarks{line: line}
		if c.err == nil && len(n.subjects) < 2*(MaxMessages+MaxSignals) {
			n.about[key] = r
			n.subjects = append(n.subjects, key)
		}
	}
	return r
}

// object reads "BO_ id" or "SG_ id name", and returns nil before anything else.
func (n *notes) object(line int, c *cursor) *remarks {
	if isSignal := c.accept(string(syntax.ObjectTypeSignal)); isSignal || c.accept(string(syntax.ObjectTypeMessage)) {
		return n.subject(line, c, isSignal)
	}
	return nil
}

func (n *notes) comment(line int, c *cursor) {
	if c.accept(string(syntax.ObjectTypeNetworkNode)) || c.accept(string(syntax.ObjectTypeEnvironmentVariable)) {
		c.word("a name")
	} else {
		n.object(line, c)
	}
	if !c.atText() {
		c.fail("a quoted comment")
	}
}

func (n *notes) attributeDefinition(c *cursor) {
	if !c.accept(string(syntax.ObjectTypeMessage)) {
		return
	}
	name := strings.ToLower(c.word("an attribute name"))
	if !isUsed(name) || !c.accept(string(syntax.AttributeValueTypeEnum)) {
		return
	}
	n.enums[name] = nil
	for _, t := range c.tokens {
		if !t.is(",") {
			n.enums[name] = append(n.enums[name], t)
		}
	}
}

func (n *notes) attributeValue(line int, c *cursor) {
	name := strings.ToLower(c.word("an attribute name"))
	if !isUsed(name) {
		return
	}
	r := n.object(line, c)
	if r == nil && name == attributeProtocol {
		r = &n.network
	}
	if value := c.attribute(line); r != nil && c.err == nil {
		if r.attributes == nil {
			r.attributes = map[string]attribute{}
		}
		r.attributes[name] = value
	}
}

func (c *cursor) attribute(line int) attribute {
	quoted := c.atText()
	value := attribute{token{c.word("a value"), quoted}, line}
	if c.more() {
		c.fail(`";"`)
		return attribute{}
	}
	return value
}

// attribute is the subject's value or else the default, with an enumeration's index turned into its label.
func (n *notes) attribute(r *remarks, name string) attribute {
	value, found := r.attributes[name]
	if !found {
		value = n.defaults[name]
	}
	if i, err := strconv.Atoi(value.text); err == nil && !value.quoted && i >= 0 && i < len(n.enums[name]) {
		value.token = n.enums[name][i]
	}
	return value
}

func (n *notes) valueDescriptions(line int, c *cursor) {
	if c.more() {
		if _, isID := parseWhole(c.tokens[0].text); !isID {
			return // They describe an environment variable.
		}
	}
	r := n.subject(line, c, true)
	if len(c.tokens) == 1 {
		r.table = c.word("a table name")
		return
	}
	r.names = c.valueNames()
}

func (c *cursor) valueNames() []ValueName {
	var names []ValueName
	for c.more() {
		number := read(c, "a whole number", parseWhole)
		if !c.atText() {
			c.fail("a quoted name")
			break
		}
		names = append(names, ValueName{Name: c.word("a name"), number: number})
		c.accept(",")
	}
	return names
}

func (r *remarks) readMultiplexValues(c *cursor) {
	multiplexer := c.word("a multiplexer's name")
	if r.multiplexer != "" && r.multiplexer != multiplexer {
		r.defect = "it has two multiplexers, " + r.multiplexer + " and " + multiplexer
	}
	r.multiplexer = multiplexer
	for first := true; first || c.more(); first = false {
		// The dash may stand alone or cling to either number.
		var text strings.Builder
		for c.more() && !c.accept(",") {
			text.WriteString(c.word("a range"))
		}
		low, high, _ := strings.Cut(text.String(), "-")
		ends := &cursor{tokens: []token{{text: low}, {text: high}}, err: c.err}
		const wanted = "a range such as 2-5"
		span := Span{ends.count(wanted, math.MaxUint64), ends.count(wanted, math.MaxUint64)}
		if c.err = ends.err; c.err == nil {
			r.spans = append(r.spans, span)
		}
	}
}

func (r *remarks) dependOn(keyword syntax.Keyword, line int, c *cursor) {
	if c.err != nil {
		r.defect = "its " + string(keyword) + " in line " + strconv.Itoa(line) + " cannot be read"
	}
}
