package finding

import (
	"hash/fnv"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"edrbench/internal/search"
	"edrbench/internal/search/boundary"
	"edrbench/internal/search/ea"
	"edrbench/internal/search/random"
	"edrbench/internal/trial"
)

func whole(name string, lo, hi float64) trial.Parameter {
	return trial.Parameter{Name: name, Min: lo, Max: hi, Type: trial.Int}
}

func amount(name string, lo, hi float64) trial.Parameter {
	return trial.Parameter{Name: name, Min: lo, Max: hi, Type: trial.Float}
}

func nominal(name string, lo, hi float64) trial.Parameter {
	return trial.Parameter{Name: name, Min: lo, Max: hi, Type: trial.Int, Nominal: true}
}

func domainOf(parameters ...trial.Parameter) trial.Domain {
	return trial.Domain{Space: trial.DefaultSpace(), Parameters: parameters}
}

func between(value, lo, hi float64) bool { return value >= lo && value <= hi }

// defect fails with its reason where it holds. names lists the axes of its rule, sorted.
type defect struct {
	reason trial.Reason
	names  string
	holds  func(v trial.Vector) bool
}

// landscape is an ECU whose earlier defects hide its later ones.
type landscape struct {
	name    string
	domain  trial.Domain
	defects []defect
	// missed is the share of the failing points that pass by chance.
	missed float64
	// strays is the share of all points that fail by chance.
	strays float64
}

func (l landscape) defectAt(v trial.Vector) int {
	return slices.IndexFunc(l.defects, func(d defect) bool { return d.holds(v) })
}

func (l landscape) judge(p trial.Point) trial.Outcome {
	v := l.domain.Vector(p)
	hash := fnv.New64a()
	hash.Write([]byte(p.String()))
	luck := rand.New(rand.NewPCG(hash.Sum64(), 1))
	if i := l.defectAt(v); i >= 0 && luck.Float64() >= l.missed {
		return trial.Outcome{Point: p, Verdict: trial.Fail, Reason: l.defects[i].reason}
	}
	if luck.Float64() < l.strays {
		return trial.Outcome{Point: p, Verdict: trial.Fail, Reason: trial.ReasonNoRecord}
	}
	return trial.Outcome{Point: p, Verdict: trial.Pass, Reason: trial.ReasonOK}
}

func (l landscape) run(s search.Strategy, trials int) (outcomes []trial.Outcome) {
	for number := 1; len(outcomes) < trials; number++ {
		cycle := search.Cycle{Number: number, Batch: s.Ask(0, nil)}
		if len(cycle.Batch.Tests) == 0 {
			break
		}
		for _, test := range cycle.Batch.Tests {
			cycle.Outcomes = append(cycle.Outcomes, l.judge(test.Point))
		}
		s.Tell(cycle)
		outcomes = append(outcomes, cycle.Outcomes...)
	}
	return outcomes
}

// named reports whether there is one finding for each defect, which names its axes and no other.
func (l landscape) named(report Report) bool {
	var got, want []string
	for _, f := range report.Findings {
		got = append(got, string(f.Reason)+strings.Join(slices.Sorted(maps.Keys(f.Bounds)), ","))
	}
	for _, d := range l.defects {
		want = append(want, string(d.reason)+d.names)
	}
	slices.Sort(got)
	slices.Sort(want)
	return slices.Equal(got, want)
}

// f1 scores a strategy's map on uniform points.
func (l landscape) f1(s search.Strategy) float64 {
	generator, points := rand.New(rand.NewPCG(1, 2)), make([]trial.Point, 4000)
	for i := range points {
		points[i] = l.domain.Random(generator)
	}
	var hits, marked, failing float64
	for i, chance := range s.Predict(points) {
		v := l.domain.Vector(points[i])
		fails := l.defectAt(v) >= 0
		if fails {
			failing++
		}
		if chance >= 0.5 {
			if marked++; fails {
				hits++
			}
		}
	}
	return 2 * hits / (marked + failing)
}

var strategyNames = []string{"boundary", "ea", "random"}

func newStrategy(name string, domain trial.Domain, seed uint64) search.Strategy {
	switch name {
	case "boundary":
		return boundary.New(domain, seed, 1)
	case "ea":
		return ea.New(domain, search.DefaultEASettings(), seed)
	}
	return random.New(domain, seed)
}

// supplyDip sees the length of the dip in frames of 10 ms.
func supplyDip() landscape {
	domain := domainOf(amount("amplitude", 1.06, 1.25), amount("crash_delta_v", 10, 20),
		whole("dip_start", -4500, -500), whole("dip_duration", 10, 400), amount("dip_voltage", 6, 11.5))
	return landscape{name: "supply-dip", domain: domain, defects: []defect{{trial.ReasonIncomplete, "dip_duration,dip_voltage,t_end", func(v trial.Vector) bool {
		return between(v[1], -1500, -300) && v[6] < 8.5 && math.Ceil((v[4]+v[5])/10)-math.Ceil(v[4]/10) >= 15
	}}}}
}

func automatedDriving() landscape {
	domain := domainOf(whole("activation_time", -6200, -5100), whole("delay", 1, 2000), nominal("demand", 1, 4), nominal("override", 5, 7))
	return landscape{name: "sum-and-either", domain: domain, defects: []defect{
		{trial.ReasonLogMissing, "duration", func(v trial.Vector) bool { return v[1]-v[0] <= 100 }},
		{trial.ReasonLogMissing, "delay", func(v trial.Vector) bool { return v[3] <= 100 }},
		{trial.ReasonLogTime, "t_end + delay", func(v trial.Vector) bool { return between(v[1]+v[3], 40, 640) }},
	}}
}

func eightAxes() trial.Domain {
	return domainOf(amount("a", 0, 1), amount("b", 0, 1), whole("c", 0, 1000), whole("d", 0, 10), amount("e", -50, 50), nominal("gear", 0, 5))
}

func landscapes() []landscape {
	const reason = trial.ReasonNoRecord
	four, eight := domainOf(amount("a", 0, 1), nominal("gear", 0, 3)), eightAxes()
	return []landscape{
		supplyDip(),
		automatedDriving(),
		{name: "nominal", domain: four, defects: []defect{{reason, "duration,gear", func(v trial.Vector) bool {
			return (v[3] == 0 || v[3] == 2) && between(v[1]-v[0], 800, 1400)
		}}}},
		{name: "two-regions", domain: eight, defects: []defect{
			{reason, "a,t_start", func(v trial.Vector) bool { return v[0] < -4000 && v[2] > 0.8 }},
			{reason, "c,e,gear", func(v trial.Vector) bool { return v[4] < 500 && v[6] > 0 && v[7] == 3 }},
		}},
		{name: "thin-band", domain: eight, defects: []defect{{reason, "t_end", func(v trial.Vector) bool { return between(v[1], -2088, -2021) }}}},
		{name: "small-box", domain: eight, defects: []defect{{reason, "a,b,d,t_end", func(v trial.Vector) bool {
			return v[1] > -1500 && between(v[2], 0.2, 0.5) && v[3] > 0.7 && v[5] >= 6
		}}}},
		{name: "two-reasons", domain: four, defects: []defect{
			{reason, "a,t_end", func(v trial.Vector) bool { return between(v[1], -1800, -900) && v[2] < 0.4 }},
			{trial.ReasonDeltaV, "a,t_end", func(v trial.Vector) bool { return between(v[1], -1800, -900) && v[2] >= 0.4 }},
		}},
		{name: "flaky", domain: eight, missed: 0.2, defects: []defect{{reason, "b,t_end", func(v trial.Vector) bool {
			return between(v[1], -2000, -800) && v[3] < 0.4
		}}}},
		{name: "ball", domain: eight, defects: []defect{{reason, "a,b,e", func(v trial.Vector) bool {
			return math.Hypot(math.Hypot(v[2]-0.4, v[3]-0.6), v[6]/100) < 0.28
		}}}},
	}
}
