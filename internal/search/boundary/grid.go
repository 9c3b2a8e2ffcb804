package boundary

import (
	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// grid finds the tests around a position. It holds a test or two to a cell, however many there are.
type grid struct {
	low, span float64
	side      int
	points    []shape.Vec
	// Each cell is a linked list of indices plus one: head starts it and next continues it.
	head, next []int32
}

func newGrid(space trial.Space) *grid {
	return &grid{low: float64(space.Low()), span: float64(space.High()-space.Low()) + 1, side: 1, head: make([]int32, 1)}
}

func (g *grid) cell(coordinate float64) int {
	return min(max(int((coordinate-g.low)/g.span*float64(g.side)), 0), g.side-1)
}

func (g *grid) add(v shape.Vec) {
	g.points, g.next = append(g.points, v), append(g.next, 0)
	if len(g.points) <= g.side*g.side {
		g.link(len(g.points) - 1)
		return
	}
	g.side += g.side/4 + 1
	g.head = make([]int32, g.side*g.side)
	for i := range g.points {
		g.link(i)
	}
}

func (g *grid) link(i int) {
	cell := g.cell(g.points[i].Y)*g.side + g.cell(g.points[i].X)
	g.next[i], g.head[cell] = g.head[cell], int32(i+1)
}

// around appends the tests in the cells up to rings away from v's.
func (g *grid) around(found []shape.Vec, v shape.Vec, rings int) []shape.Vec {
	column, row := g.cell(v.X), g.cell(v.Y)
	for y := max(row-rings, 0); y <= min(row+rings, g.side-1); y++ {
		for x := max(column-rings, 0); x <= min(column+rings, g.side-1); x++ {
			for i := g.head[y*g.side+x]; i != 0; i = g.next[i-1] {
				found = append(found, g.points[i-1])
			}
		}
	}
	return found
}

// pitch is the width of a cell.
func (g *grid) pitch() float64 { return g.span / float64(g.side) }
