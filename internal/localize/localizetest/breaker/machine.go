// Package breaker is the noisy firmware of a battery disconnect unit, with the means to mutate it mechanically.
// It measures fault localisation on faults that nobody chose.
//
// A surge of current is harmless, and starts jobs that borrow parts of the unit. A short circuit at time zero must
// open the circuit, raise an alarm and store a right record.
package breaker

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"

	"edrbench/internal/localize/symbols"
)

const ramAddress symbols.Address = 0x7000_0000

// number is an integer type of the firmware.
type number struct {
	a2l    string
	size   int
	signed bool
}

func types() (u8, u16, i16, i32 number) {
	return number{"UBYTE", 1, false}, number{"UWORD", 2, false}, number{"SWORD", 2, true}, number{"SLONG", 4, true}
}

// cell is a variable in RAM, and v its value.
type cell struct {
	v int
	number
	// name has a %d for the index, if the cell is an element of an array.
	name          string
	index, offset int
	// mutated is set if the mutated statement may write the cell.
	mutated bool
}

func (c *cell) String() string { return strings.Replace(c.name, "%d", fmt.Sprint(c.index), 1) }

func (c *cell) on() bool { return c.v != 0 }

func (c *cell) store(value int) {
	unused := 64 - 8*c.size
	if c.signed {
		c.v = value << unused >> unused
	} else {
		c.v = value & (1<<(8*c.size) - 1)
	}
}

// form is the kind of a statement.
type form int

const (
	assignment form = iota
	increment
	condition
)

// statement is a place in the firmware's code, with the variable that it writes.
type statement struct {
	pc       uintptr
	form     form
	variable string
}

// operator turns a statement's operand into the value that is stored, or into the truth of its condition.
type operator struct {
	name  string
	form  form
	apply func(old, operand int) int
}

func operators() []operator {
	return []operator{
		{"deleted", assignment, func(old, _ int) int { return old }},
		{"|= for =", assignment, func(old, n int) int { return old | n }},
		{"+= for =", assignment, func(old, n int) int { return old + n }},
		{"doubled", assignment, func(_, n int) int { return 2 * n }},
		{"halved", assignment, func(_, n int) int { return n / 2 }},
		{"one more", assignment, func(_, n int) int { return n + 1 }},
		{"one less", assignment, func(_, n int) int { return n - 1 }},
		{"&= for =", assignment, func(old, n int) int { return old & n }},
		{"^= for =", assignment, func(old, n int) int { return old ^ n }},
		{"-= for =", assignment, func(old, n int) int { return old - n }},
		{"zero", assignment, func(int, int) int { return 0 }},
		{"cut to a byte", assignment, func(_, n int) int { return n & 0xFF }},
		{"only if zero", assignment, func(old, n int) int { return old + n*bit(old == 0) }},
		{"deleted", increment, func(old, _ int) int { return old }},
		{"= for +=", increment, func(_, n int) int { return n }},
		{"tripled", increment, func(old, n int) int { return old + 3*n }},
		{"-= for +=", increment, func(old, n int) int { return old - n }},
		{"always", condition, func(int, int) int { return 1 }},
		{"never", condition, func(int, int) int { return 0 }},
		{"negated", condition, func(_, truth int) int { return 1 - truth }},
	}
}

func bit(truth bool) int {
	if truth {
		return 1
	}
	return 0
}

// mutant is the firmware with one statement changed. Its zero value is the sound firmware.
type mutant struct {
	statement
	operator operator
}

// machine is the RAM, and the statements that write it.
type machine struct {
	mutant mutant
	cells  []*cell
	size   int
	chance *rand.Rand
	// struck is the first cell for which the mutation made a difference.
	struck *cell
	// If listing is set, listed gets each statement that runs.
	listing bool
	listed  []statement
}

func (m *machine) scalar(kind number, name string) *cell { return m.array(kind, name, 1)[0] }

func (m *machine) array(kind number, name string, count int) []*cell {
	cells := make([]*cell, count)
	for i := range cells {
		cells[i] = &cell{number: kind, name: name, index: i, offset: m.size, mutated: m.listing || name == m.mutant.variable}
		m.size += kind.size
	}
	m.cells = append(m.cells, cells...)
	return cells
}

func (m *machine) set(c *cell, value int) {
	if c.mutated {
		value = m.mutate(assignment, c, value, value)
	}
	c.store(value)
}

func (m *machine) add(c *cell, amount int) {
	value := c.v + amount
	if c.mutated {
		value = m.mutate(increment, c, amount, value)
	}
	c.store(value)
}

// when is the condition of a branch whose first statement writes c.
func (m *machine) when(truth bool, c *cell) bool {
	if c.mutated {
		return m.mutate(condition, c, bit(truth), bit(truth)) != 0
	}
	return truth
}

// mutate tells statements apart by the address of their call.
func (m *machine) mutate(f form, c *cell, operand, sound int) int {
	const firmwareFrame = 3
	var pc [1]uintptr
	runtime.Callers(firmwareFrame, pc[:])
	here := statement{pc[0], f, c.name}
	if m.listing && !slices.Contains(m.listed, here) {
		m.listed = append(m.listed, here)
	}
	if here != m.mutant.statement {
		return sound
	}
	result := m.mutant.operator.apply(c.v, operand)
	if result != sound && m.struck == nil {
		m.struck = c
	}
	return result
}

// noise is a whole number from -most to most, more often near 0.
func (m *machine) noise(most int) int { return m.chance.IntN(most+1) - m.chance.IntN(most+1) }

// appendFrame dumps the RAM, with the most significant byte first.
func (m *machine) appendFrame(dump []byte) []byte {
	for _, c := range m.cells {
		for i := c.size - 1; i >= 0; i-- {
			dump = append(dump, byte(c.v>>(8*i)))
		}
	}
	return dump
}

func (m *machine) symbols() *symbols.Table {
	var text strings.Builder
	for _, c := range m.cells {
		fmt.Fprintf(&text, "/begin MEASUREMENT %v \"\" %s NO_COMPU_METHOD 0 0 0 1 ECU_ADDRESS %v /end MEASUREMENT\n",
			c, c.a2l, ramAddress+symbols.Address(c.offset))
	}
	table, err := symbols.Parse([]byte(text.String()))
	if err != nil {
		panic(err)
	}
	return table
}
