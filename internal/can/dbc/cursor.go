package dbc

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// cursor reads a statement's tokens in order. It keeps the first error, and yields zeros after it.
type cursor struct {
	tokens []token
	err    error
}

func (c *cursor) more() bool { return c.err == nil && len(c.tokens) > 0 }

func (c *cursor) at(mark string) bool { return c.more() && c.tokens[0].is(mark) }

func (c *cursor) atText() bool { return c.more() && c.tokens[0].quoted }

func (c *cursor) accept(mark string) bool {
	found := c.at(mark)
	if found {
		c.tokens = c.tokens[1:]
	}
	return found
}

func (c *cursor) expect(mark string) {
	if !c.accept(mark) {
		c.fail(strconv.Quote(mark))
	}
}

func (c *cursor) fail(wanted string) {
	if c.more() {
		c.err = fmt.Errorf("expected %s, found %.40q", wanted, c.tokens[0].text)
	} else if c.err == nil {
		c.err = fmt.Errorf("expected %s, found nothing", wanted)
	}
}

// read takes the next token if convert accepts it.
func read[T any](c *cursor, wanted string, convert func(string) (T, bool)) T {
	if c.more() {
		if value, ok := convert(c.tokens[0].text); ok {
			c.tokens = c.tokens[1:]
			return value
		}
	}
	c.fail(wanted)
	var zero T
	return zero
}

// word takes a name or a quoted text.
func (c *cursor) word(wanted string) string {
	return read(c, wanted, func(text string) (string, bool) {
		return text, c.atText() || !strings.Contains(punctuation, text)
	})
}

// count takes a whole number from 0 to limit.
func (c *cursor) count(wanted string, limit uint64) uint64 {
	return read(c, wanted, func(text string) (uint64, bool) {
		n, ok := parseWhole(text)
		return n.magnitude, ok && !n.negative && n.magnitude <= limit
	})
}

func (c *cursor) number(wanted string) float64 { return read(c, wanted, parseNumber) }

// parseNumber lets an overflow pass as the largest number, since tools print that one rounded up.
func parseNumber(text string) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	if errors.Is(err, strconv.ErrRange) {
		return math.Copysign(math.MaxFloat64, value), true
	}
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

// whole holds every signed and unsigned 64-bit number exactly.
type whole struct {
	magnitude uint64
	negative  bool
}

// parseWhole reads decimal and hexadecimal numbers, and whole ones written like 1.0 or 1e+09.
func parseWhole(text string) (whole, bool) {
	digits, negative := strings.CutPrefix(text, "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	if integer, fraction, _ := strings.Cut(digits, "."); strings.Trim(fraction, "0") == "" {
		digits = integer
	}
	base := 10
	if hex, found := strings.CutPrefix(strings.ToLower(digits), "0x"); found {
		digits, base = hex, 16
	}
	if magnitude, err := strconv.ParseUint(digits, base, 64); err == nil {
		return whole{magnitude, negative && magnitude > 0}, true
	}
	value, ok := parseNumber(text)
	if !ok || value != math.Trunc(value) || math.Abs(value) >= 1<<64 {
		return whole{}, false
	}
	return whole{uint64(math.Abs(value)), value < 0}, true
}

func (w whole) float() float64 {
	if w.negative {
		return -float64(w.magnitude)
	}
	return float64(w.magnitude)
}

// bits is w in two's complement, if it fits length bits as either a signed or an unsigned number.
func (w whole) bits(length int) (uint64, bool) {
	mask := lowBits(length)
	if w.negative {
		return -w.magnitude & mask, w.magnitude <= mask/2+1
	}
	return w.magnitude, w.magnitude <= mask
}

func lowBits(length int) uint64 { return 1<<uint(length) - 1 }
