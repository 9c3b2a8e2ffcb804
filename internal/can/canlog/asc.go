package canlog

import (
	"bufio"
	"fmt"
	"io"
	"time"

	"edrbench/internal/can"
)

const (
	ascDate = "Mon Jan 02 03:04:05.000 pm 2006"
	// Bits of the flags column of a CANFD line.
	ascFlagFD            = 0x1000
	ascFlagBitRateSwitch = 0x2000
)

// ToASC converts a candump log to Vector ASC, dated in UTC, with channels numbered from 1 as they appear.
func ToASC(w io.Writer, log io.Reader) error {
	out := bufio.NewWriter(w)
	channels := map[string]int{}
	var start time.Time
	err := scanLog(log, func(entry *Entry) {
		if len(channels) == 0 {
			// Readers differ on the header's milliseconds, so the measurement starts on a whole second.
			start = entry.Time.Truncate(time.Second)
			writeASCHeader(out, start)
		}
		if channels[entry.Channel] == 0 {
			channels[entry.Channel] = len(channels) + 1
		}
		writeASCFrame(out, entry, entry.Time.Sub(start), channels[entry.Channel])
	})
	if err != nil {
		return err
	}
	if len(channels) == 0 {
		writeASCHeader(out, time.Unix(0, 0).UTC())
	}
	fmt.Fprintln(out, "End TriggerBlock")
	return out.Flush()
}

func writeASCHeader(out io.Writer, start time.Time) {
	fmt.Fprintf(out, "date %[1]s\nbase hex  timestamps absolute\nno internal events logged\n"+
		"Begin Triggerblock %[1]s\n   0.000000 Start of measurement\n", start.Format(ascDate))
}

func writeASCFrame(out io.Writer, entry *Entry, at time.Duration, channel int) {
	frame := &entry.Frame
	id, direction := fmt.Sprintf("%X", frame.ID.Value), "Rx"
	if frame.ID.Extended {
		id += "x"
	}
	if entry.Sent {
		direction = "Tx"
	}
	if !frame.FD {
		fmt.Fprintf(out, "%11.6f %d  %-15s %s   d %d % X\n", at.Seconds(), channel, id, direction, frame.Len, frame.Payload())
		return
	}
	flags, switched := ascFlagFD, 0
	if frame.BitRateSwitch {
		flags, switched = flags|ascFlagBitRateSwitch, 1
	}
	// A log knows no duration, bit count, CRC or bit timing: those columns are zero.
	fmt.Fprintf(out, "%11.6f CANFD %3d %s %10s %32s %d 0 %x %2d % X %8d %4d %8X 0 0 0 0 0\n",
		at.Seconds(), channel, direction, id, "", switched, lengthCode(int(frame.Len)), frame.Len, frame.Payload(), 0, 0, flags)
}

// lengthCode is the DLC of an FD frame: the rank of its length among the possible ones.
func lengthCode(length int) int {
	code := 0
	for n := 0; n < length; n = can.PaddedLen(n + 1) {
		code++
	}
	return code
}
