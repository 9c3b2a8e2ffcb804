package cnn

import (
	"context"

	"gonum.org/v1/gonum/floats"
)

const (
	learningRate = 0.03
	// calmEnergy is the squared size of the features above which a step is shortened, so that a frame
	// with many updates moves the scores no further than one with few.
	calmEnergy = 20
	// settled is a probability at which an example has nothing left to teach.
	settled = 0.999
)

// Train runs stochastic gradient descent on steps examples from draw, at a rate that falls to zero.
func (n *Network) Train(ctx context.Context, steps int, draw func() (updated []int, class int)) error {
	for step := range steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		updated, class := draw()
		if n.forward(updated); n.scores[class] > settled {
			continue
		}
		features := n.signals[2].values
		rate := learningRate * (1 - float64(step)/float64(steps)) / max(1, floats.Dot(features, features)/calmEnergy)
		n.backward(class, -rate, &n.weights)
	}
	return nil
}
