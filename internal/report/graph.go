package report

import (
	"fmt"
	"io"
	"math"

	"gonum.org/v1/gonum/spatial/r2"
)

// The measures of the state graph, in SVG units.
const (
	boxWidth, boxHeight = 132, 36
	// ringPerState is the room that each state needs along the ring, and ringStretch makes that wider than high.
	ringPerState, leastRing, ringStretch = 19, 110, 1.45
	// bow bends an arrow, so that the two directions of an edge do not overlap.
	bow, arrowGap = 14, 3
	longestLabel  = 20
)

// graph draws the ECU's states on a ring, which suits any graph.
type graph struct {
	Width, Height       int
	BoxWidth, BoxHeight int
	States              []stateBox
	Edges               []edgeArrow
}

type stateBox struct {
	State
	Label string
	// X and Y are the top left corner.
	X, Y int
}

type edgeArrow struct {
	Edge
	Data  string
	Width string
}

// BoxMiddle is where a box has its texts.
func (graph) BoxMiddle() int { return boxWidth / 2 }

// WriteGraph draws a campaign's coverage of the ECU's states as an SVG file.
func WriteGraph(w io.Writer, paths *Paths) error {
	return templates.ExecuteTemplate(w, "graph", newGraph(paths))
}

func newGraph(paths *Paths) graph {
	radius := max(leastRing, ringPerState*float64(len(paths.States)))
	g := graph{Width: int(2*ringStretch*radius) + boxWidth + 8, Height: int(2*radius) + boxHeight + 8, BoxWidth: boxWidth, BoxHeight: boxHeight}
	centres, mostTrials := map[string]r2.Vec{}, 1
	for i, state := range paths.States {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(paths.States)))
		centre := r2.Vec{X: float64(g.Width)/2 + ringStretch*radius*sin, Y: float64(g.Height)/2 - radius*cos}
		box := stateBox{State: state, Label: state.Name, X: int(centre.X - boxWidth/2), Y: int(centre.Y - boxHeight/2)}
		if letters := []rune(state.Name); len(letters) > longestLabel {
			box.Label = string(letters[:longestLabel-1]) + "…"
		}
		g.States, centres[state.Name], mostTrials = append(g.States, box), centre, max(mostTrials, state.Trials)
	}
	for _, edge := range paths.Edges {
		// A path holds only changes of state.
		if edge.From != edge.To {
			width := 1 + 1.5*math.Log1p(float64(edge.Trials))/math.Log1p(float64(mostTrials))
			g.Edges = append(g.Edges, edgeArrow{edge, arrow(centres[edge.From], centres[edge.To]), number(width)})
		}
	}
	return g
}

// arrow is a curve from the rim of one box to that of another.
func arrow(from, to r2.Vec) string {
	along := r2.Unit(r2.Sub(to, from))
	bend := r2.Add(r2.Scale(0.5, r2.Add(from, to)), r2.Scale(bow, r2.Vec{X: -along.Y, Y: along.X}))
	rim := func(centre r2.Vec) r2.Vec {
		way := r2.Sub(bend, centre)
		return r2.Add(centre, r2.Scale(min((boxWidth/2+arrowGap)/math.Abs(way.X), (boxHeight/2+arrowGap)/math.Abs(way.Y)), way))
	}
	from, to = rim(from), rim(to)
	return fmt.Sprintf("M%.0f %.0fQ%.0f %.0f %.0f %.0f", from.X, from.Y, bend.X, bend.Y, to.X, to.Y)
}
