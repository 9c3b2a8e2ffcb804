package stress

import (
	"math"
	"math/rand/v2"
	"slices"

	"edrbench/internal/search"
	"edrbench/internal/trial/episode"
)

// MCTS is Monte Carlo tree search with progressive widening. An action is one step's disturbances.
type MCTS struct {
	model    episode.Model
	settings search.StressSettings
	root     node
	best     Played
	// worst and best.Return scale the values to 0..1, where the exploration constant has its usual meaning.
	worst float64
}

type node struct {
	action   []float64
	visits   int
	total    float64
	children []*node
}

// NewMCTS returns a search with an empty tree.
func NewMCTS(model episode.Model, settings search.StressSettings) *MCTS {
	return &MCTS{model: model, settings: settings, best: Played{Return: math.Inf(-1)}, worst: math.Inf(1)}
}

// BatchSize implements Solver.
func (*MCTS) BatchSize() int { return 1 }

// Draw descends to a node that may widen, gives it a new action, and rolls out the rest.
func (m *MCTS) Draw(generator *rand.Rand) []float64 {
	values, width := make([]float64, 0, m.model.Size()), len(m.model.Disturbances)
	// The last step is always drawn anew. Otherwise a complete branch would repeat the same episode.
	for at := &m.root; !m.widens(at) && len(values)+width < m.model.Size(); {
		at = m.mostPromising(at)
		values = append(values, at.action...)
	}
	for i := len(values); i < m.model.Size(); i++ {
		if m.best.Values != nil && generator.Float64() < m.settings.Feed {
			values = append(values, m.best.Values[i])
		} else {
			values = append(values, m.model.Value(i, generator.NormFloat64()))
		}
	}
	return values
}

func (m *MCTS) widens(n *node) bool {
	return float64(len(n.children)) <= m.settings.K*math.Pow(float64(n.visits), m.settings.Alpha)
}

func (m *MCTS) mostPromising(parent *node) (chosen *node) {
	highest, spread := math.Inf(-1), max(m.best.Return-m.worst, math.SmallestNonzeroFloat64)
	for _, child := range parent.children {
		value := (child.total/float64(child.visits) - m.worst) / spread
		bound := value + m.settings.C*math.Sqrt(math.Log(float64(parent.visits))/float64(child.visits))
		if chosen == nil || bound > highest {
			chosen, highest = child, bound
		}
	}
	return chosen
}

// Learn backs each return up along the episode's actions, and adds the first that the tree lacks.
func (m *MCTS) Learn(batch []Played) {
	for _, played := range batch {
		m.worst = min(m.worst, played.Return)
		if played.Return > m.best.Return {
			m.best = played
		}
		at := &m.root
		at.visits++
		for action := range slices.Chunk(played.Values, len(m.model.Disturbances)) {
			i := slices.IndexFunc(at.children, func(child *node) bool { return slices.Equal(child.action, action) })
			if i < 0 {
				at.children = append(at.children, &node{action: slices.Clone(action), visits: 1, total: played.Return})
				break
			}
			at = at.children[i]
			at.visits, at.total = at.visits+1, at.total+played.Return
		}
	}
}
