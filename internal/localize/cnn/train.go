package cnn

import (
	"context"

	"gonum.org/v1/gonum/floats"
)

const (
	learningRate = 0.03
	// A step is shortened if the squared size of the features is above fullStepEnergy. A frame with many updates then
	// moves the scores no further than one with few.
	fullStepEnergy = 20
	// An example whose class already has the probability confident is skipped.
	confident = 0.999
)

// Train runs stochastic gradient descent on steps examples from draw, at a rate that falls to zero.
func (n *Network) Train(ctx context.Context, steps int, draw func() (updated []int, class int)) error {
	for step := range steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		updated, class := draw()
		n.forward(updated)
		if n.scores[class] > confident {
			continue
		}
		features := n.signals[2].values
		rate := learningRate * (1 - float64(step)/float64(steps)) / max(1, floats.Dot(features, features)/fullStepEnergy)
		n.backward(class, -rate, &n.weights)
	}
	return nil
}
