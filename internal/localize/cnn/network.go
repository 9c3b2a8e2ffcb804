// Package cnn is a small one-dimensional convolutional network that classifies maps of memory updates:
// two strided convolutions with ReLU, a fully connected layer and softmax.
//
// Few bytes change in a frame. The convolutions have no bias, so that they are zero wherever nothing
// changed, and only the rest is computed. The cost follows the number of updates, not the size of RAM.
package cnn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	filters = 16
	// maxWeights bounds the fully connected layer to 512 MiB.
	maxWeights = 1 << 26
)

// layer is a convolution's geometry.
type layer struct{ kernel, stride, channels int }

func convolutions() [2]layer {
	return [2]layer{{kernel: 8, stride: 4, channels: 1}, {kernel: 4, stride: 2, channels: filters}}
}

// outputs is the range of the output positions whose window holds an input position, both ends included.
func (l layer) outputs(position int) (first, last int) {
	return max(0, (position-l.kernel+l.stride)/l.stride), position / l.stride
}

// weights holds a network's parameters, or their gradient.
type weights struct {
	// kernels are indexed by tap, input channel and filter.
	kernels [2][]float64
	// dense is indexed by position, filter and class.
	dense, bias []float64
}

// signal is the positions of a layer that may be other than zero, in order, with the channels of each.
type signal struct {
	positions      []int
	values, slopes []float64
}

// Network is a classifier. It is not safe for concurrent use.
type Network struct {
	weights
	classes int
	// signals are the input and the output of each convolution, for the latest example.
	signals [3]signal
	scores  []float64
}

// New makes an untrained network for maps of length bytes.
func New(length, classes int, random *rand.Rand) (*Network, error) {
	n := &Network{classes: classes, scores: make([]float64, classes)}
	for i, l := range convolutions() {
		n.kernels[i] = make([]float64, l.kernel*l.channels*filters)
		spread := math.Sqrt(2 / float64(l.kernel*l.channels))
		for j := range n.kernels[i] {
			n.kernels[i][j] = spread * random.NormFloat64()
		}
		length = (length + l.stride - 1) / l.stride
	}
	if size := length * filters * classes; size > maxWeights {
		return nil, fmt.Errorf("%d classes over this much memory need %d weights, and the limit is %d", classes, size, maxWeights)
	}
	n.dense, n.bias = make([]float64, length*filters*classes), make([]float64, classes)
	return n, nil
}

// Classify returns the likeliest class of a map, which is given as the updated offsets in rising order.
func (n *Network) Classify(updated []int) int {
	n.forward(updated)
	return floats.MaxIdx(n.scores)
}

// forward leaves each class's probability in scores.
func (n *Network) forward(updated []int) {
	input := &n.signals[0]
	input.positions, input.values = updated, input.values[:0]
	for range updated {
		input.values = append(input.values, 1)
	}
	for i, l := range convolutions() {
		l.convolve(n.kernels[i], &n.signals[i], &n.signals[i+1])
	}
	copy(n.scores, n.bias)
	top := &n.signals[2]
	for i, value := range top.values {
		if value > 0 {
			floats.AddScaled(n.scores, value, n.denseRow(n.dense, i))
		}
	}
	highest, sum := slices.Max(n.scores), 0.0
	for class, score := range n.scores {
		n.scores[class] = math.Exp(score - highest)
		sum += n.scores[class]
	}
	for class := range n.scores {
		n.scores[class] /= sum
	}
}

// denseRow is the weights from the i-th value of the last convolution to each class.
func (n *Network) denseRow(dense []float64, i int) []float64 {
	return dense[(n.signals[2].positions[i/filters]*filters+i%filters)*n.classes:][:n.classes]
}

func (l layer) convolve(kernel []float64, in, out *signal) {
	out.positions = out.positions[:0]
	for _, position := range in.positions {
		first, last := l.outputs(position)
		if n := len(out.positions); n > 0 {
			first = max(first, out.positions[n-1]+1)
		}
		for p := first; p <= last; p++ {
			out.positions = append(out.positions, p)
		}
	}
	out.values, out.slopes = zeros(out.values, len(out.positions)*filters), zeros(out.slopes, len(out.positions)*filters)
	l.connections(in, out, func(from, tap, to int) {
		floats.AddScaled(out.values[to:][:filters], in.values[from], kernel[tap:][:filters])
	})
	for i, value := range out.values {
		out.values[i] = max(value, 0)
	}
}

// connections visits each input value above zero with each of its taps and the outputs that the tap feeds.
func (l layer) connections(in, out *signal, visit func(from, tap, to int)) {
	at := 0
	for i, position := range in.positions {
		first, last := l.outputs(position)
		for out.positions[at] < first {
			at++
		}
		for channel := range l.channels {
			from := i*l.channels + channel
			if in.values[from] <= 0 {
				continue
			}
			for p := first; p <= last; p++ {
				visit(from, ((position-p*l.stride)*l.channels+channel)*filters, (at+p-first)*filters)
			}
		}
	}
}

// backward adds step times the gradient of the latest example's cross-entropy to target, which may be the
// network's own weights.
func (n *Network) backward(class int, step float64, target *weights) {
	misses := n.scores
	misses[class]--
	floats.AddScaled(target.bias, step, misses)
	top := &n.signals[2]
	for i, value := range top.values {
		if value > 0 {
			top.slopes[i] = floats.Dot(misses, n.denseRow(n.dense, i))
			floats.AddScaled(n.denseRow(target.dense, i), step*value, misses)
		}
	}
	layers := convolutions()
	for i, l := range slices.Backward(layers[:]) {
		in, out := &n.signals[i], &n.signals[i+1]
		if i > 0 {
			l.connections(in, out, func(from, tap, to int) {
				in.slopes[from] += floats.Dot(out.slopes[to:][:filters], n.kernels[i][tap:][:filters])
			})
		}
		l.connections(in, out, func(from, tap, to int) {
			floats.AddScaled(target.kernels[i][tap:][:filters], step*in.values[from], out.slopes[to:][:filters])
		})
	}
}

func zeros(buffer []float64, n int) []float64 {
	buffer = slices.Grow(buffer[:0], n)[:n]
	clear(buffer)
	return buffer
}
