package diverge

// timeline is the weight of what happens in each frame.
type timeline []float64

func (l timeline) sum(from, to int) (sum float64) {
	for t := max(from, 0); t <= min(to, len(l)-1); t++ {
		sum += l[t]
	}
	return sum
}

// entries is a timeline that is mostly empty.
type entries []entry

type entry struct {
	t      int
	weight float64
}

func (e entries) with(line timeline) entries {
	for t, weight := range line {
		if weight > 0 {
			e = append(e, entry{t, weight})
		}
	}
	return e
}

func (e entries) sum(from, to int) (sum float64) {
	for _, one := range e {
		sum += one.weight * bit(one.t >= from && one.t <= to)
	}
	return sum
}
