// Package canlog writes candump logs and Vector ASC, and reads those, BLF and PEAK TRC.
package canlog

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"edrbench/internal/can"
)

const (
	hexDigits = "0123456789ABCDEF"
	// flagBitRateSwitch is the bit in the digit that follows an FD frame's "##".
	flagBitRateSwitch = 1
)

// SimulatedChannel is the channel of a trace from the in-process or the process bus.
const SimulatedChannel = "sim0"

// WriteLog writes the events as a candump log, each at epoch + At, marked T if it is an echo and R if not.
func WriteLog(w io.Writer, channel string, epoch time.Time, events []can.Event) error {
	if channel == "" || strings.ContainsFunc(channel, unicode.IsSpace) {
		return fmt.Errorf("a log's channel must be one word, not %q", channel)
	}
	out := bufio.NewWriterSize(w, 64<<10)
	var line []byte
	for i := range events {
		event := &events[i]
		if err := event.Frame.Validate(); err != nil {
			return fmt.Errorf("frame %d: %w", i+1, err)
		}
		micros := epoch.Add(event.At).UnixMicro()
		if micros < 0 {
			return fmt.Errorf("frame %d: a log cannot hold a time before 1970", i+1)
		}
		line = append(line[:0], '(')
		line = appendPadded(line, micros/1e6, 10)
		line = append(line, '.')
		line = appendPadded(line, micros%1e6, 6)
		line = append(line, ") "...)
		line = append(line, channel...)
		line = append(line, ' ')
		line = AppendFrame(line, &event.Frame)
		if event.Echo {
			line = append(line, " T\n"...)
		} else {
			line = append(line, " R\n"...)
		}
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

func appendPadded(line []byte, value int64, width int) []byte {
	var buffer [20]byte
	digits := strconv.AppendInt(buffer[:0], value, 10)
	for range width - len(digits) {
		line = append(line, '0')
	}
	return append(line, digits...)
}

// AppendFrame adds a frame to a line, as in 123#AABB.
func AppendFrame(line []byte, frame *can.Frame) []byte {
	digits := 3
	if frame.ID.Extended {
		digits = 8
	}
	for shift := 4 * (digits - 1); shift >= 0; shift -= 4 {
		line = append(line, hexDigits[frame.ID.Value>>shift&0xF])
	}
	switch {
	case !frame.FD:
		line = append(line, '#')
	case frame.BitRateSwitch:
		line = append(line, "##1"...)
	default:
		line = append(line, "##0"...)
	}
	for _, b := range frame.Payload() {
		line = append(line, hexDigits[b>>4], hexDigits[b&0xF])
	}
	return line
}
