package region

import (
	"math"
	"slices"
)

// noiseTable has a logarithm for each blur and each flake level.
type noiseTable [len(blurs)][len(flakiness{})]float64

func (t *noiseTable) add(other *noiseTable) {
	for b := range t {
		for k := range t[b] {
			t[b][k] += other[b][k]
		}
	}
}

// normalise makes the table's probabilities sum to one.
func (t *noiseTable) normalise() {
	total := math.Inf(-1)
	for b := range t {
		for _, log := range t[b] {
			total = logAdd(total, log)
		}
	}
	for b := range t {
		for k := range t[b] {
			t[b][k] -= total
		}
	}
}

// expectedNoise is the belief about a region's noise that all but some regions give. Some of the prior stays, because one
// defect may be a race and another not.
func (u *update) expectedNoise(except ...*Region) (belief noiseTable) {
	const kept = 0.1
	var prior noiseTable
	for b, blur := range blurs {
		for k, level := range priorFlakiness(u.twins) {
			prior[b][k] = math.Log(blur.belief * level.belief)
		}
	}
	prior.normalise()
	belief = prior
	for _, other := range u.regions {
		if !slices.Contains(except, other) && other.noise != nil {
			belief.add(other.noise)
		}
	}
	belief.normalise()
	for b := range belief {
		for k := range belief[b] {
			belief[b][k] = logAdd(math.Log(kept)+prior[b][k], math.Log(1-kept)+belief[b][k])
		}
	}
	u.work += 8000
	return belief
}

// flakiness is the belief in each flake level, whatever the blur.
func (t *noiseTable) flakiness() flakiness {
	f := priorFlakiness(twins{})
	for k := range f {
		f[k].belief = 0
		for b := range t {
			f[k].belief += math.Exp(t[b][k])
		}
	}
	return f
}

// blurred is the belief that the edge is not sharp.
func (t *noiseTable) blurred() float64 {
	sharp := 0.0
	for _, log := range t[0] {
		sharp += math.Exp(log)
	}
	return max(0, 1-sharp)
}

// blur is the likely blur, or 0 if the edge is more likely sharp.
func (t *noiseTable) blur() float64 {
	blurred, logSum := t.blurred(), 0.0
	for b := 1; b < len(t); b++ {
		for _, log := range t[b] {
			logSum += math.Exp(log) * math.Log(blurs[b].width)
		}
	}
	if blurred < 0.5 {
		return 0
	}
	return math.Round(math.Exp(logSum / blurred))
}

// quantile returns the blur and the flake level below which a share of the belief lies.
func (t *noiseTable) quantile(share float64) (blur float64, level int) {
	for b := range t {
		for k, log := range t[b] {
			share -= math.Exp(log)
			if share < 0 {
				return blurs[b].width, k
			}
		}
	}
	return 0, 0
}
