package localize

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/localizetest/breaker"
	"edrbench/internal/localize/symbols"
)

// tiled repeats the RAM of a set side by side until it has the size, with names of its own for each copy.
func tiled(b *testing.B, set *capture.Set, size int) *capture.Set {
	b.Helper()
	one, base := set.FrameSize(), set.Regions[0].Address
	copies := (size + one - 1) / one
	var text strings.Builder
	for i := range copies {
		for offset := 0; offset < one; {
			v, _ := set.Symbols.At(base + symbols.Address(offset))
			fmt.Fprintf(&text, "/begin MEASUREMENT m%d%s \"\" %s NO_COMPU_METHOD 0 0 0 1 ECU_ADDRESS %v /end MEASUREMENT\n",
				i, v.Name, map[int]string{1: "UBYTE", 2: "SWORD", 4: "SLONG"}[v.Size], v.Address+symbols.Address(i*one))
			offset += v.Size
		}
	}
	large := *set
	large.Regions, large.Runs = []symbols.Range{{Address: base, Size: copies * one}}, slices.Clone(set.Runs)
	var err error
	if large.Symbols, err = symbols.Parse([]byte(text.String())); err != nil {
		b.Fatal(err)
	}
	for i, run := range set.Runs {
		large.Runs[i].Dump = nil
		for frame := range slices.Chunk(run.Dump, one) {
			large.Runs[i].Dump = append(large.Runs[i].Dump, slices.Repeat(frame, copies)...)
		}
	}
	return &large
}

// BenchmarkAnalysisOf32KB runs both methods on noisy RAM of which four fifths change, with four failing runs.
func BenchmarkAnalysisOf32KB(b *testing.B) {
	fault, _ := breaker.Find(1, "probe.channel", "deleted")
	set := fault.Capture(breaker.Bench{Free: true, Wide: true}).Set
	for _, run := range set.WithRole(capture.Failing) {
		set.Runs = append(set.Runs, *run)
	}
	named := tiled(b, set, 32<<10)
	unnamed := *named
	unnamed.Symbols = nil
	for name, set := range map[string]*capture.Set{"named": named, "unnamed": &unnamed} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(analysed(b, set).Updated), "updated-bytes")
			}
		})
	}
}
