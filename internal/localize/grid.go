package localize

import (
	"cmp"
	"slices"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/memory"
)

const (
	gridColumns = 240
	// The grid has a row for each of the first markedRows candidates, and at most otherRows for the rest.
	markedRows, otherRows = 5, 24
)

// The cells of a grid's row.
const (
	cellQuiet   = '.'
	cellUpdated = 'u'
	// cellDiffers is for a candidate that differs from the neighbour's, and cellBoth for one that is also updated.
	cellDiffers = 'd'
	cellBoth    = 'b'
)

// Grid is the failing run's updates over time.
type Grid struct {
	// Start is the time of the first column, and Step that from one column to the next.
	Start  float64      `json:"start_ms"`
	Step   float64      `json:"step_ms"`
	Inputs []TimedInput `json:"inputs,omitempty"`
	Rows   []Row        `json:"rows"`
}

// TimedInput is an input of the failing run.
type TimedInput struct {
	Name string  `json:"name"`
	Time float64 `json:"time_ms"`
}

// Row is a candidate, or symbols that lie next to each other in memory.
type Row struct {
	Label string `json:"label"`
	// More counts the symbols in the row besides the one in Label.
	More int `json:"more,omitempty"`
	// Rank is set for a candidate.
	Rank int `json:"rank,omitempty"`
	// Cells has a letter for each column: '.' quiet, 'u' updated, 'd' differs from the neighbour, 'b' both.
	Cells string `json:"cells"`
}

// grid also counts the updated addresses.
func (a analysis) grid(candidates []Candidate) (Grid, int) {
	frames := a.layout.Frames(a.failing)
	perColumn := (frames + gridColumns - 1) / gridColumns
	grid := Grid{Start: a.moment(0).Time, Step: float64(perColumn) * a.period}
	for _, input := range a.failing.Inputs[:min(len(a.failing.Inputs), gridColumns)] {
		grid.Inputs = append(grid.Inputs, TimedInput{cmp.Or(input.Name, input.Function), a.moment(input.Frame).Time})
	}
	blank := slices.Repeat([]byte{cellQuiet}, (frames+perColumn-1)/perColumn)
	bySymbol, updated := map[string][]byte{}, map[int]bool{}
	for frame := range frames {
		for _, offset := range a.layout.Updated(a.failing, frame) {
			symbol := a.layout.At(offset).Symbol
			if bySymbol[symbol] == nil {
				bySymbol[symbol] = slices.Clone(blank)
			}
			bySymbol[symbol][frame/perColumn], updated[offset] = cellUpdated, true
		}
	}
	for _, c := range candidates[:min(len(candidates), markedRows)] {
		offset, _ := a.set.Offset(c.Lead().Address)
		cells := slices.Clone(blank)
		a.markCandidate(a.layout.At(offset), cells, perColumn)
		grid.Rows = append(grid.Rows, Row{Label: c.Lead().Symbol, Rank: c.Rank, Cells: string(cells)})
	}
	grid.Rows = append(grid.Rows, a.symbolRows(bySymbol)...)
	return grid, len(updated)
}

func (a analysis) markCandidate(v *memory.Variable, cells []byte, perColumn int) {
	bits := func(run *capture.Run, frame int) uint64 { return v.Bits(a.layout.Frame(run, frame)) }
	frames := a.layout.Frames(a.failing)
	for frame := 1; frame < frames; frame++ {
		if bits(a.failing, frame) != bits(a.failing, frame-1) {
			cells[frame/perColumn] = cellUpdated
		}
	}
	for _, neighbour := range a.set.WithRole(capture.Neighbour) {
		for frame := range frames {
			other := frame - a.failing.Zero + neighbour.Zero
			if other < 0 || other >= a.layout.Frames(neighbour) || bits(a.failing, frame) == bits(neighbour, other) {
				continue
			}
			switch cell := &cells[frame/perColumn]; *cell {
			case cellQuiet:
				*cell = cellDiffers
			case cellUpdated:
				*cell = cellBoth
			}
		}
	}
}

// symbolRows lists the updated symbols in the order of memory. While there are too many rows it joins the
// two adjacent ones that look most alike, so that a busy counter does not hide the symbols beside it.
func (a analysis) symbolRows(bySymbol map[string][]byte) []Row {
	var rows []Row
	for _, v := range a.layout.Variables {
		if cells := bySymbol[v.Symbol]; cells != nil {
			rows = append(rows, Row{Label: v.Symbol, Cells: string(cells)})
			delete(bySymbol, v.Symbol)
		}
	}
	for allowed := 0; len(rows) > otherRows; allowed += 1 + allowed/4 {
		excess, kept := len(rows)-otherRows, rows[:1]
		for _, row := range rows[1:] {
			last := &kept[len(kept)-1]
			joined, unlike := join(last.Cells, row.Cells)
			if excess == 0 || unlike > allowed {
				kept = append(kept, row)
				continue
			}
			last.Cells, last.More, excess = joined, last.More+row.More+1, excess-1
		}
		rows = kept
	}
	return rows
}

func join(a, b string) (joined string, unlike int) {
	cells := []byte(a)
	for i := range cells {
		if a[i] != b[i] {
			cells[i], unlike = cellUpdated, unlike+1
		}
	}
	return string(cells), unlike
}
