package diverge

import (
	"fmt"
	"strings"
	"testing"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/memory"
	"edrbench/internal/localize/symbols"
)

func TestHolders(t *testing.T) {
	all := []struct {
		name     string
		elements int
		holder   string
	}{
		{"tick", 1, "tick"}, {"nvm.count", 1, "nvm"}, {"nvm.queue", 8, "nvm.queue"}, {"nvm.page", 1, "nvm"},
		{"slot[0].state", 1, "slot[0]"}, {"slot[0].data.samples", 20, "slot[0].data"}, {"slot[0].data.crc", 1, "slot[0].data"},
		{"log._0_.id", 1, "log"}, {"log._1_.id", 1, "log"}, {"log._2_.id", 1, "log"}, {"log._3_.id", 1, "log"}, {"nvm.errors", 1, "nvm"},
	}
	var text strings.Builder
	size, starts := 0, []int{}
	for _, v := range all {
		fmt.Fprintf(&text, "/begin MEASUREMENT %s \"\" UBYTE NO_COMPU_METHOD 0 0 0 1 ECU_ADDRESS %d MATRIX_DIM %d /end MEASUREMENT\n", v.name, 256+size, v.elements)
		size, starts = size+v.elements, append(starts, size)
	}
	table, err := symbols.Parse([]byte(text.String()))
	if err != nil {
		t.Fatal(err)
	}
	homes := homesOf(memory.NewLayout(&capture.Set{Symbols: table, Regions: []symbols.Range{{Address: 256, Size: size}}}))
	for i, v := range all {
		if got := homes[starts[i]].holder.name; got != v.holder {
			t.Errorf("%s is held by %s, want %s", v.name, got, v.holder)
		}
	}
	// The last lies apart from its namesakes, and must not stretch their record over the memory between.
	if got, want := *homes[1].holder.record, (symbols.Range{Address: 257, Size: 10}); got != want {
		t.Errorf("the record is %v, want %v", got, want)
	}
}

func TestPaddingDoesNotMakeARecordAnArray(t *testing.T) {
	layout := &memory.Layout{}
	for _, name := range []string{"nvm.head", "nvm+1", "nvm+2", "nvm+3", "nvm+4", "nvm.page", "blob+0", "blob+1", "blob+2", "blob+3"} {
		at := symbols.Range{Address: symbols.Address(len(layout.Variables)), Size: 1}
		layout.Variables = append(layout.Variables, memory.Variable{Variable: symbols.Variable{Name: name, Range: at}})
	}
	if homes := homesOf(layout); homes[0].array != "" || homes[0].holder.record.Size != 6 || homes[6].array != "blob" {
		t.Errorf("got %+v", homes)
	}
}
