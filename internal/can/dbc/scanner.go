package dbc

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	syntax "go.einride.tech/can/pkg/dbc"
)

// maxTokens leaves room for a name for each value of a 16-bit signal.
const maxTokens = 1 << 18

const keywordMultiplexValues syntax.Keyword = "SG_MUL_VAL_"

const punctuation = `:;|@()[],`

// ending says what closes a statement.
type ending int

const (
	notKeyword ending = iota
	atNextKeyword
	atLineEnd
	atSemicolon
)

func endingOf(word string) ending {
	switch syntax.Keyword(word) {
	case syntax.KeywordVersion, syntax.KeywordNewSymbols, syntax.KeywordBitTiming, syntax.KeywordNodes:
		return atNextKeyword
	case syntax.KeywordMessage, syntax.KeywordSignal:
		return atLineEnd
	case syntax.KeywordAttribute, syntax.KeywordAttributeDefault, syntax.KeywordAttributeValue, syntax.KeywordComment,
		syntax.KeywordEnvironmentVariable, syntax.KeywordEnvironmentVariableData, syntax.KeywordMessageTransmitters,
		syntax.KeywordSignalGroup, syntax.KeywordSignalType, syntax.KeywordSignalValueType,
		syntax.KeywordValueDescriptions, syntax.KeywordValueTable, keywordMultiplexValues,
		"BA_DEF_REL_", "BA_DEF_DEF_REL_", "BA_REL_", "BA_DEF_SGTYPE_", "BA_SGTYPE_", "SGTYPE_VAL_", "SIG_TYPE_REF_",
		"SIGTYPE_VALTYPE_", "CAT_DEF_", "CAT_", "FILTER", "EV_DATA_", "NS_DESC_":
		return atSemicolon
	}
	return notKeyword
}

type token struct {
	text   string
	quoted bool
}

func (t token) is(mark string) bool { return !t.quoted && t.text == mark }

// statement is a keyword and its tokens. A line that starts with no keyword has an empty one.
type statement struct {
	keyword syntax.Keyword
	line    int
	tokens  []token
}

// scanner splits a file into statements so that a flaw in one never reaches the next.
type scanner struct {
	rest     string
	line     int
	warnings *warnings
}

func newScanner(text string, w *warnings) *scanner {
	return &scanner{rest: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), line: 1, warnings: w}
}

func isBlank(r rune) bool { return r <= ' ' || r == '\uFEFF' || unicode.IsSpace(r) }

func skipBlanks(text string) string { return strings.TrimLeftFunc(text, isBlank) }

func firstWord(text string) string {
	for i, r := range text {
		if isBlank(r) || r == '"' || strings.ContainsRune(punctuation, r) || r == '/' && strings.HasPrefix(text[i:], "//") {
			return text[:i]
		}
	}
	return text
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func (s *scanner) take(n int) string {
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	s.line += strings.Count(taken, "\n")
	return taken
}

// more skips blanks and // comments, and reports whether any text is left.
func (s *scanner) more() bool {
	for {
		s.take(len(s.rest) - len(skipBlanks(s.rest)))
		if !strings.HasPrefix(s.rest, "//") {
			return s.rest != ""
		}
		s.take(len(firstLine(s.rest)))
	}
}

// next reads the statement that more has found.
func (s *scanner) next() (statement, error) {
	st := statement{line: s.line}
	word := firstWord(s.rest)
	end := endingOf(word)
	if end == notKeyword {
		st.tokens = []token{{text: s.take(len(firstLine(s.rest)))}}
		return st, nil
	}
	st.keyword = syntax.Keyword(s.take(len(word)))
	if st.keyword == syntax.KeywordNewSymbols {
		s.skipSymbols()
		return st, nil
	}
	for line := s.line; s.more() && !s.endsBefore(&st, end, s.line > line); line = s.line {
		next := s.token(end != atLineEnd)
		if next.is(";") {
			return st, nil
		}
		st.tokens = append(st.tokens, next)
		if len(st.tokens) > maxTokens {
			return st, fmt.Errorf("line %d: %s has more than the limit of %d items", st.line, st.keyword, maxTokens)
		}
	}
	if end == atSemicolon {
		s.warnings.addf(st.line, "%s has no closing semicolon", st.keyword)
	}
	return st, nil
}

// skipSymbols passes the list after NS_, whose entries look like the starts of statements.
func (s *scanner) skipSymbols() {
	s.take(len(firstLine(s.rest)))
	for s.more() && !strings.ContainsAny(firstLine(s.rest), `:;"`) {
		s.take(len(firstLine(s.rest)))
	}
}

// endsBefore reports whether the coming token belongs to another statement than st.
func (s *scanner) endsBefore(st *statement, end ending, onNewLine bool) bool {
	if !onNewLine && end != atLineEnd {
		return false
	}
	word := firstWord(s.rest)
	switch {
	case !onNewLine:
		return endingOf(word) == atLineEnd && len(st.tokens) > 0
	case endingOf(word) != notKeyword:
		return !st.awaitsObjectType() || syntax.ObjectType(word).Validate() != nil
	default:
		return end == atLineEnd && !st.isWrapped() && s.rest[0] != ','
	}
}

func (st *statement) awaitsObjectType() bool {
	if st.keyword == syntax.KeywordAttributeValue {
		return len(st.tokens) == 1
	}
	return len(st.tokens) == 0 && (st.keyword == syntax.KeywordComment || st.keyword == syntax.KeywordAttribute)
}

// isWrapped reports a message or signal that must go on in the next line.
func (st *statement) isWrapped() bool {
	const messageTokens, signalTokens = 4, 20
	n := len(st.tokens)
	if st.keyword == syntax.KeywordMessage {
		return n < messageTokens
	}
	if n > signalTokens {
		return st.tokens[n-1].is(",")
	}
	return n == 0 || st.tokens[n-1].is(",") || !slices.ContainsFunc(st.tokens, func(t token) bool { return t.quoted })
}

func (s *scanner) token(multiline bool) token {
	if s.rest[0] != '"' {
		word := s.take(max(1, len(firstWord(s.rest))))
		// An escaped quote opens no text, even where an earlier flaw has put it outside one.
		if strings.HasSuffix(word, `\`) && strings.HasPrefix(s.rest, `"`) {
			s.take(1)
		}
		return token{text: word}
	}
	s.take(1)
	length, closed := textLength(s.rest, multiline)
	if !closed {
		s.warnings.addf(s.line, "a text has no closing quote")
	}
	text := s.take(length)
	if closed {
		s.take(1)
	}
	return token{text: strings.ReplaceAll(text, `\"`, `"`), quoted: true}
}

// textLength finds the end of a quoted text. It runs over a line that starts like a statement only if
// it then ends properly, in a quote and a semicolon; otherwise its closing quote was forgotten.
func textLength(text string, multiline bool) (length int, closed bool) {
	nextStatement := -1
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\n':
			if !multiline {
				return i, false
			}
			if nextStatement < 0 && startsStatement(strings.TrimLeft(text[i+1:], " \t")) {
				nextStatement = i
			}
		case '"':
			after, semicolon := strings.CutPrefix(skipBlanks(text[i+1:]), ";")
			// Vector's tools escape nothing, so a text may also end in a backslash.
			if i > 0 && text[i-1] == '\\' {
				after = skipBlanks(after)
				if !semicolon || nextStatement >= 0 || after != "" && !startsStatement(after) {
					continue
				}
			}
			if nextStatement >= 0 && !semicolon {
				return nextStatement, false
			}
			return i, true
		}
	}
	if nextStatement >= 0 {
		return nextStatement, false
	}
	return len(text), false
}

func startsStatement(text string) bool { return endingOf(firstWord(text)) != notKeyword }
