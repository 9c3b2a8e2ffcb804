package sim

import (
	"hash/crc32"
	"math"
	"unsafe"
)

// monitors is the state of the work that goes on whatever happens.
type monitors struct {
	// trace holds the acceleration of each period in hundredths of g.
	trace struct {
		head    uint8
		samples [256]int16
	}
	// road counts the periods at each whole number of g.
	road [16]uint16
	// busLoad has the frames that came in each of the last tenths of a second.
	busLoad struct {
		counted uint32
		frames  [50]uint16
	}
	// calCheck works through the calibration a few bytes at a time.
	calCheck struct {
		sum, last uint32
		cursor    uint16
	}
}

// monitor is the background work of the 10 ms task, and of the slower ones that it starts.
func (f *firmware) monitor(acceleration reading) {
	const highest, ratio = 300, 10
	f.os.watchdog ^= 0xFF
	g := min(max(acceleration.mean, -highest), highest)
	f.trace.samples[f.trace.head] = int16(100 * g)
	f.trace.head++
	f.road[min(uint(math.Abs(g)), uint(len(f.road)-1))]++

	if f.os.runs[0]++; f.os.runs[0]%ratio != 0 {
		return
	}
	load := &f.busLoad
	load.frames[f.os.runs[1]%uint32(len(load.frames))], load.counted = uint16(f.rx.frames-load.counted), f.rx.frames
	f.checkCalibration()
	if f.os.runs[1]++; f.os.runs[1]%ratio == 0 {
		f.os.runs[2]++
	}
}

func (f *firmware) checkCalibration() {
	const chunk = 8
	check, data := &f.calCheck, f.bytes()[unsafe.Offsetof(ram{}.cal):][:unsafe.Sizeof(f.cal)]
	end := min(int(check.cursor)+chunk, len(data))
	check.sum, check.cursor = crc32.Update(check.sum, crc32.IEEETable, data[check.cursor:end]), uint16(end)
	if end == len(data) {
		check.last, check.sum, check.cursor = check.sum, 0, 0
	}
}
