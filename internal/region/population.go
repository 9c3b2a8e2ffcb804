package region

import (
	"cmp"
	"math"
	"slices"
)

// population samples one family by adaptive multiple importance sampling: each round draws from a
// Gaussian around the best samples so far, and a sample is weighted against all rounds' Gaussians.
type population struct {
	family    *family
	proposals []gaussian
	// samples are the heaviest so far, heaviest first.
	samples     []*sample
	logEvidence float64
	// effective is the number of equally weighted samples that they are worth.
	effective float64
}

const (
	keptSamples  = 80
	eliteSamples = 10
)

func (p *population) perRound() int {
	if p.family.pose == nil {
		return 8
	}
	return 20
}

func (p *population) round(s *sampler, proposal gaussian) {
	p.proposals = append(p.proposals, proposal)
	for _, old := range p.samples {
		old.proposed += proposal.density(&old.params)
	}
	drawn := make([]sample, p.perRound())
	for i := range drawn {
		fresh := &drawn[i]
		fresh.params = proposal.draw(s.rng)
		if !s.draw(p.family, fresh) {
			continue
		}
		for j := range p.proposals {
			fresh.proposed += p.proposals[j].density(&fresh.params)
		}
		if fresh.proposed > 0 {
			p.samples = append(p.samples, fresh)
		}
	}
	s.work += 150*len(p.samples) + 30*len(drawn)*len(p.proposals)
	p.weigh()
}

func (p *population) weigh() {
	if len(p.samples) == 0 {
		return
	}
	for _, s := range p.samples {
		s.logWeight = s.logMass - math.Log(s.proposed*float64(p.perRound()))
	}
	slices.SortFunc(p.samples, func(a, b *sample) int { return cmp.Compare(b.logWeight, a.logWeight) })
	p.samples = p.samples[:min(len(p.samples), keptSamples)]
	var sum, squares float64
	for i, s := range p.samples {
		weight := math.Exp(s.logWeight - p.samples[0].logWeight)
		if weight < 1e-3 && i >= eliteSamples {
			p.samples = p.samples[:i]
			break
		}
		sum, squares = sum+weight, squares+weight*weight
	}
	p.logEvidence, p.effective = p.samples[0].logWeight+math.Log(sum), sum*sum/squares
}

// next is the proposal that the samples so far suggest.
func (p *population) next() gaussian {
	last := &p.proposals[len(p.proposals)-1]
	if last.size == 0 || len(p.samples) < eliteSamples/2 {
		return *last
	}
	return last.towards(p.samples[:min(len(p.samples), max(eliteSamples, int(p.effective)))])
}

// sampleWhilePromising draws further rounds while the family's evidence may still come near the leader's.
func (p *population) sampleWhilePromising(s *sampler, leader float64) {
	const maxRounds, enough, hopeless = 8, 4, 8
	for idle := 0; len(p.proposals) < maxRounds && p.effective < enough; {
		before := p.logEvidence
		p.round(s, p.next())
		if p.logEvidence < before+1 {
			idle++
		}
		if behind := leader - p.logEvidence; behind > hopeless && idle >= 2 || behind > 12*float64(maxRounds-len(p.proposals)) {
			return
		}
	}
}

// deepen draws until the samples are worth about the wanted number.
func (p *population) deepen(s *sampler, wanted float64) {
	const maxRounds = 12
	for p.effective < wanted && len(p.proposals) < maxRounds {
		p.round(s, p.next())
	}
}
