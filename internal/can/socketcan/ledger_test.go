package socketcan

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestLedgerFindsEachEchoHoweverLateOrLost(t *testing.T) {
	type sent struct {
		tag uint8
		due time.Duration
	}
	var (
		book   ledger
		frames []sent
		random = rand.New(rand.NewPCG(1, 2))
	)
	const period = 100 * time.Microsecond
	for n := range 3 * ledgerSize {
		at := time.Duration(n) * period
		if random.IntN(10) == 0 {
			book.add(at, -1)
			book.retract()
		}
		due := at - time.Duration(random.IntN(1000))
		frames = append(frames, sent{book.add(at, due), due})

		// An echo comes after up to 200 later frames, is stamped a little early or late, and is read much later.
		echoed := max(0, n-random.IntN(10_000))
		stamp := time.Duration(echoed+random.IntN(200))*period - time.Microsecond
		if got, known := book.due(frames[echoed].tag, stamp); !known || got != frames[echoed].due {
			t.Fatalf("frame %d of %d: got %v, %t, want %v", echoed, n, got, known, frames[echoed].due)
		}
	}
	for n, frame := range frames {
		got, known := book.due(frame.tag, time.Duration(n+3)*period)
		if remembered := n >= len(frames)-ledgerSize/2; known != remembered || known && got != frame.due {
			t.Fatalf("frame %d: got %v, %t, want %v, %t", n, got, known, frame.due, remembered)
		}
	}
}
