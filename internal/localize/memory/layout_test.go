package memory

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/symbols"
)

func testLayout(t *testing.T) *Layout {
	table, err := symbols.Parse([]byte(`
		/begin MEASUREMENT level "" SWORD C 0 0 0 1 ECU_ADDRESS 0x10 /end MEASUREMENT
		/begin MEASUREMENT ring "" UWORD C 0 0 0 1 ECU_ADDRESS 0x12 ARRAY_SIZE 2 BYTE_ORDER MSB_LAST /end MEASUREMENT
		/begin MEASUREMENT cut "" ULONG C 0 0 0 1 ECU_ADDRESS 0x17 /end MEASUREMENT
		/begin MEASUREMENT ratio "" FLOAT32_IEEE C 0 0 0 1 ECU_ADDRESS 0x4 /end MEASUREMENT`))
	if err != nil {
		t.Fatal(err)
	}
	return NewLayout(&capture.Set{Symbols: table, ByteOrder: symbols.BigEndian, Regions: []symbols.Range{{Address: 0x10, Size: 9}, {Address: 4, Size: 4}}})
}

func TestLayoutNamesAndReadsEachByteOnce(t *testing.T) {
	frame := []byte{0xFF, 0xFE, 1, 2, 3, 0, 9, 7, 8, 0x3D, 0xCC, 0xCC, 0xCD}
	var got []string
	for _, v := range testLayout(t).Variables {
		got = append(got, fmt.Sprintf("%s=%s family %d", v.Name, v.Text(v.Bits(frame)), v.Family))
	}
	want := []string{
		"level=-2 family 0", "ring[0]=513 family 1", "ring[1]=3 family 1", "0x00000016=9 family 3",
		"cut=7 family 4", "cut=8 family 5", "ratio=0.1 family 6",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMinusWrapsAndKnowsNaN(t *testing.T) {
	variables := testLayout(t).Variables
	if got := variables[1].Minus(2, 0xFFFF); got != 3 {
		t.Errorf("2 - 65535 is %g", got)
	}
	nan := uint64(math.Float32bits(float32(math.NaN())))
	if ratio := variables[6]; ratio.Minus(nan, nan) != 0 || !math.IsInf(ratio.Minus(nan, 0), 1) {
		t.Errorf("got %g and %g", ratio.Minus(nan, nan), ratio.Minus(nan, 0))
	}
}

func TestDiffering(t *testing.T) {
	a, b, want := make([]byte, 130), make([]byte, 130), []int{0, 63, 64, 129}
	for _, offset := range want {
		b[offset] = 1
	}
	if got := Differing(a, b); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
