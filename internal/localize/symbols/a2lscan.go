package symbols

import (
	"errors"
	"fmt"
	"strings"
)

// token is a word of an A2L file. A quoted text is never a keyword.
type token struct {
	text   string
	quoted bool
}

func (t token) is(keyword string) bool { return !t.quoted && strings.EqualFold(t.text, keyword) }

// block is what stands between /begin KIND and /end KIND.
type block struct {
	kind   string
	line   int
	words  []token
	blocks []*block
}

// deepestBlock is far beyond the nesting of real files.
const deepestBlock = 64

// lineError is a fault at a line of an A2L file.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }

func errorAt(line int, format string, values ...any) error {
	return &lineError{line, fmt.Errorf(format, values...)}
}

type scanner struct {
	rest string
	line int
	err  error
}

func (s *scanner) advance(n int) string {
	passed := s.rest[:n]
	s.line += strings.Count(passed, "\n")
	s.rest = s.rest[n:]
	return passed
}

func (s *scanner) fail(what string) (token, bool) {
	s.err = errorAt(s.line, "%s", what)
	return token{}, false
}

// next returns the next word, past white space and comments.
func (s *scanner) next() (token, bool) {
	for s.rest != "" {
		switch {
		case s.rest[0] <= ' ':
			s.advance(1)
		case strings.HasPrefix(s.rest, "//"):
			comment, _, _ := strings.Cut(s.rest, "\n")
			s.advance(len(comment))
		case strings.HasPrefix(s.rest, "/*"):
			comment, _, closed := strings.Cut(s.rest[2:], "*/")
			if !closed {
				return s.fail("a comment is never closed")
			}
			s.advance(len(comment) + len("/**/"))
		case s.rest[0] == '"':
			return s.quoted()
		default:
			end := 1
			for end < len(s.rest) && s.rest[end] > ' ' && s.rest[end] != '"' && s.rest[end] != '/' {
				end++
			}
			return token{text: s.advance(end)}, true
		}
	}
	return token{}, false
}

// fileName reads the argument of /include, in which slashes and backslashes are plain letters.
func (s *scanner) fileName() string {
	s.advance(len(s.rest) - len(strings.TrimLeft(s.rest, " \t\r\n")))
	if inner, quoted := strings.CutPrefix(s.rest, `"`); quoted {
		name, _, _ := strings.Cut(inner, `"`)
		s.advance(min(len(name)+2, len(s.rest)))
		return name
	}
	end := strings.IndexAny(s.rest, " \t\r\n")
	if end < 0 {
		end = len(s.rest)
	}
	return s.advance(end)
}

// quoted reads a text, in which both \" and "" stand for a quotation mark.
func (s *scanner) quoted() (token, bool) {
	for i := 1; i < len(s.rest); i++ {
		switch {
		case s.rest[i] == '\\' || strings.HasPrefix(s.rest[i:], `""`):
			i++
		case s.rest[i] == '"':
			return token{text: s.advance(i + 1)[1:i], quoted: true}, true
		}
	}
	return s.fail("a text in quotation marks is never closed")
}

// scanBlocks hands each block of a wanted kind to visit, with the blocks within it, and keeps nothing else.
func scanBlocks(text string, wanted func(kind string) bool, visit func(*block) error) error {
	s := scanner{rest: text, line: 1}
	var open []*block
	// kept is the depth of the outermost open block that is wanted, or 0.
	kept, seen := 0, false
	for word, more := s.next(); more; word, more = s.next() {
		switch {
		case word.is("/begin"):
			kind, _ := s.next()
			if len(open) == deepestBlock {
				return errorAt(s.line, "blocks are nested more than %d deep", deepestBlock)
			}
			open, seen = append(open, &block{kind: strings.ToUpper(kind.text), line: s.line}), true
			if kept == 0 && wanted(open[len(open)-1].kind) {
				kept = len(open)
			}
		case word.is("/end"):
			kind, _ := s.next()
			if len(open) == 0 {
				return errorAt(s.line, "/end %.40s has no /begin", kind.text)
			}
			closed := open[len(open)-1]
			open = open[:len(open)-1]
			if !kind.is(closed.kind) {
				return errorAt(s.line, "/end %.40s does not match /begin %.40s of line %d", kind.text, closed.kind, closed.line)
			}
			if kept > len(open) {
				kept = 0
				if err := visit(closed); err != nil {
					return errorAt(closed.line, "%w", err)
				}
			} else if kept > 0 {
				open[len(open)-1].blocks = append(open[len(open)-1].blocks, closed)
			}
		case word.is("/include"):
			// Load has put in every file that it found. A description of an interface names no variables.
			name := s.fileName()
			if len(open) > 0 && open[len(open)-1].kind == "MODULE" && !strings.HasSuffix(strings.ToLower(name), ".aml") {
				return errorAt(s.line, "the included file %.80q is missing", name)
			}
		case kept > 0:
			open[len(open)-1].words = append(open[len(open)-1].words, word)
		}
	}
	switch {
	case !seen:
		return errors.New("this is neither an ELF nor an A2L file")
	case s.err != nil:
		return s.err
	case len(open) > 0:
		last := open[len(open)-1]
		return fmt.Errorf("the file ends within /begin %.40s of line %d", last.kind, last.line)
	}
	return nil
}
