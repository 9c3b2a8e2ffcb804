package report

// Graph is the picture of the states that the campaign covered, or nil.
func (p page) Graph() *graph {
	if p.Study.Paths == nil || len(p.Study.Paths.States) == 0 {
		return nil
	}
	return new(newGraph(p.Study.Paths))
}

// StressCharts draws how a stress test went, episode by episode.
func (p page) StressCharts() []*chart {
	if p.Study.Stress == nil {
		return nil
	}
	var charts []*chart
	add := func(title, label string, value func(StressPoint) *float64) {
		var (
			points [][2]float64
			y      span
		)
		for _, at := range p.Study.Stress.Series {
			if v := value(at); v != nil {
				if points = append(points, [2]float64{float64(at.Episodes), *v}); len(points) == 1 {
					y = span{*v, *v}
				}
				y = y.with(*v)
			}
		}
		if len(points) > 0 {
			c := newChart(title, 360, 200, "episode", span{0, float64(p.Study.Stress.Episodes)}.padded(0.02), label, y.padded(0.06))
			c.line("expected", points)
			c.marks("pass shade3", dot, 1, points[len(points)-1:], map[[2]int]bool{})
			charts = append(charts, c)
		}
	}
	add("Failures so far", "failures", func(at StressPoint) *float64 { return new(float64(at.Failures)) })
	add("Failure rate so far", "%", func(at StressPoint) *float64 { return new(100 * float64(at.Failures) / float64(at.Episodes)) })
	add("The likeliest failure so far", "log-likelihood", func(at StressPoint) *float64 { return at.BestLogLikelihood })
	add("Mean miss distance so far", "miss distance", func(at StressPoint) *float64 { return &at.MeanMiss })
	return charts
}
