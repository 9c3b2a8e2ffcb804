package cnn

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func newNetwork(t *testing.T, length, classes int, random *rand.Rand) *Network {
	t.Helper()
	n, err := New(length, classes, random)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// scrambled has weights in its fully connected layer too, so that every gradient is other than zero.
func scrambled(t *testing.T, length, classes int) *Network {
	random := rand.New(rand.NewPCG(1, 2))
	n := newNetwork(t, length, classes, random)
	for _, values := range [][]float64{n.dense, n.bias} {
		for i := range values {
			values[i] = 0.2 * random.NormFloat64()
		}
	}
	return n
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	const class, nudge = 1, 1e-6
	n, updated := scrambled(t, 45, 3), []int{0, 1, 2, 5, 7, 14, 30, 31, 44}
	blank := func(like []float64) []float64 { return make([]float64, len(like)) }
	gradient := weights{[2][]float64{blank(n.kernels[0]), blank(n.kernels[1])}, blank(n.dense), blank(n.bias)}
	n.forward(updated)
	n.backward(class, 1, &gradient)
	loss := func() float64 {
		n.forward(updated)
		return -math.Log(n.scores[class])
	}
	for name, pair := range map[string][2][]float64{
		"first convolution": {n.kernels[0], gradient.kernels[0]}, "second convolution": {n.kernels[1], gradient.kernels[1]},
		"dense": {n.dense, gradient.dense}, "bias": {n.bias, gradient.bias},
	} {
		values, computed := pair[0], pair[1]
		if slices.Max(computed) <= 0 {
			t.Errorf("%s: no gradient", name)
		}
		for i, value := range values {
			values[i] = value + nudge
			above := loss()
			values[i] = value - nudge
			below := loss()
			values[i] = value
			if measured := (above - below) / (2 * nudge); math.Abs(measured-computed[i]) > 1e-6 {
				t.Fatalf("%s[%d]: computed %g, measured %g", name, i, computed[i], measured)
			}
		}
	}
}

func TestSparseConvolutionEqualsThePlainOne(t *testing.T) {
	const length = 203
	n, updated := scrambled(t, length, 2), []int{0, 3, 4, 9, 60, 61, 62, 130, 202}
	n.forward(updated)
	plain := make([]float64, length)
	for _, offset := range updated {
		plain[offset] = 1
	}
	for i, l := range convolutions() {
		out := make([]float64, (len(plain)/l.channels+l.stride-1)/l.stride*filters)
		for j := range out {
			window := plain[j/filters*l.stride*l.channels:]
			for tap, value := range window[:min(len(window), l.kernel*l.channels)] {
				out[j] += value * n.kernels[i][tap*filters+j%filters]
			}
			out[j] = max(0, out[j])
		}
		plain = out
	}
	top := n.signals[2]
	for i, value := range top.values {
		plain[top.positions[i/filters]*filters+i%filters] -= value
	}
	if worst := max(slices.Max(plain), -slices.Min(plain)); worst > 1e-12 {
		t.Errorf("the outputs differ by %g", worst)
	}
}

func TestTrainingTellsAdjacentAddressesApartInNoise(t *testing.T) {
	const classes = 8
	trained := func() (*Network, func() ([]int, int)) {
		random := rand.New(rand.NewPCG(3, 4))
		draw := func() ([]int, int) {
			class := random.IntN(classes)
			return []int{random.IntN(100), 100 + random.IntN(100), 500 + class, 900 + random.IntN(100)}, class
		}
		n := newNetwork(t, 1000, classes, random)
		if err := n.Train(t.Context(), 2000, draw); err != nil {
			t.Fatal(err)
		}
		return n, draw
	}
	n, draw := trained()
	for range 200 {
		if updated, class := draw(); n.Classify(updated) != class {
			t.Fatalf("%v is class %d, not %d", updated, class, n.Classify(updated))
		}
	}
	if again, _ := trained(); !slices.Equal(again.dense, n.dense) {
		t.Error("the same seed gave other weights")
	}
}

func TestTrainingStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := scrambled(t, 10, 2).Train(ctx, math.MaxInt, func() ([]int, int) {
		cancel()
		return nil, 0
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestNetworkPastTheLimitIsRefused(t *testing.T) {
	if _, err := New(256<<10, 1000, rand.New(rand.NewPCG(1, 1))); err == nil {
		t.Error("no error")
	}
}
