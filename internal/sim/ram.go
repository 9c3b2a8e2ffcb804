package sim

import (
	"unsafe"

	"edrbench/internal/sim/dssad"
)

// RAMAddress is where the RAM starts in the ECU's address space.
const RAMAddress = 0x20000000

// stamp is the milliseconds since the last reset. It wraps, so only differences count.
type stamp int32

// ram is the firmware's static variables, and its bytes are what XCP reads. It holds no pointer, and
// a structure that is assigned as a whole has no padding, whose content Go leaves open.
type ram struct {
	os      kernel
	cal     calibration
	rx      receiveQueue
	signals [32]channel
	diag    testerLog

	burst     burst
	lastAwake stamp
	// active is the event in progress, tail one that ended and is still being captured, and trivial
	// the last that woke the recorder and came to nothing.
	active, tail, trivial event
	dip                   dip
	// load is that of the minor incidents which are not yet filed.
	load float64
	mail mailbox

	services
	monitors

	dssad dssad.RAM
}

func (r *ram) bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(r)), unsafe.Sizeof(*r)) }

type kernel struct {
	clock stamp
	// lifetime counts the periods of the 10 ms task, and is the only variable that outlives a reset.
	lifetime uint32
	// runs counts the activations of the 10 ms, 100 ms and 1 s tasks.
	runs     [3]uint32
	watchdog uint8
	// trap stops the recorder and the diagnostics until the next reset.
	trap bool
}

type testerLog struct {
	requests uint16
	service  uint8
}

// receiveQueue takes the pre-crash signals from the receive interrupt to the 1 ms task.
type receiveQueue struct {
	frames     uint32
	head, tail uint8
	slots      [64]received
}

type received struct {
	value   float64
	at      stamp
	channel int32
}

// mailbox takes the recorder's news from the 1 ms task to the 10 ms task.
type mailbox struct {
	head, tail uint8
	slots      [64]letter
}

type letter struct {
	at stamp
	// duration is that of the event, in milliseconds.
	duration uint16
	news     news
}

type news uint16

const (
	newsWake news = iota + 1
	newsRest
	newsTrigger
)
