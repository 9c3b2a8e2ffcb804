package canlog

import (
	"bufio"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"edrbench/internal/can"
)

// Limits of a log that is converted.
const (
	MaxLines   = 1_000_000
	MaxLineLen = 512
)

// errorFlag marks the identifier of an error frame.
const errorFlag = 0x20000000

// Entry is one data frame of a log.
type Entry struct {
	Time    time.Time
	Channel string
	Frame   can.Frame
	// Sent marks a frame that the logging node sent itself.
	Sent bool
}

// scanLog visits the data frames of a candump log, and leaves out remote and error frames.
func scanLog(r io.Reader, visit func(*Entry)) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, MaxLineLen+len("\r\n"))
	var entry Entry
	number := 1
	for ; lines.Scan(); number++ {
		if number > MaxLines {
			return fmt.Errorf("the log has more than %d lines", MaxLines)
		}
		fields := strings.Fields(strings.TrimPrefix(lines.Text(), "\uFEFF"))
		if len(fields) == 0 {
			continue
		}
		isData, err := entry.parse(fields)
		if err != nil {
			return fmt.Errorf("line %d: %w", number, err)
		}
		if isData {
			visit(&entry)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d: longer than %d bytes", number, MaxLineLen)
	}
	return lines.Err()
}

func (e *Entry) parse(fields []string) (isData bool, err error) {
	if len(fields) != 3 && len(fields) != 4 {
		return false, errors.New(`want a line such as "(1700000000.000000) can0 123#AABB", as candump -L writes`)
	}
	*e = Entry{Channel: fields[1]}
	if len(fields) == 4 {
		e.Sent = strings.EqualFold(fields[3], "T")
		if !e.Sent && !strings.EqualFold(fields[3], "R") {
			return false, fmt.Errorf("the direction %q is neither R nor T", fields[3])
		}
	}
	if e.Time, err = ParseTime(fields[0]); err != nil {
		return false, err
	}
	return ParseFrame(fields[2], &e.Frame)
}

// ParseTime reads a time in seconds between brackets.
func ParseTime(field string) (time.Time, error) {
	text, opened := strings.CutPrefix(field, "(")
	text, closed := strings.CutSuffix(text, ")")
	whole, fraction, _ := strings.Cut(text, ".")
	// 33 bits of seconds keep any two times within the reach of a time.Duration.
	seconds, wholeOK := unsigned(whole, 10, 33)
	nanos, fractionOK := unsigned(fraction, 10, 30)
	if !opened || !closed || !wholeOK || !fractionOK || len(fraction) > 9 {
		return time.Time{}, fmt.Errorf("%q is not a time such as (1700000000.000000)", field)
	}
	for range 9 - len(fraction) {
		nanos *= 10
	}
	return time.Unix(int64(seconds), int64(nanos)).UTC(), nil
}

// ParseFrame reads a frame such as 123#AABB. Remote and error frames are no data.
func ParseFrame(field string, frame *can.Frame) (isData bool, err error) {
	id, data, found := strings.Cut(field, "#")
	value, ok := unsigned(id, 16, 30)
	if !found || !ok || len(id) != 3 && len(id) != 8 {
		return false, fmt.Errorf("%q does not start with an id of 3 or 8 hex digits and #", field)
	}
	if value&errorFlag != 0 || data != "" && data[0]|0x20 == 'r' {
		return false, nil
	}
	frame.ID = can.ID{Value: uint32(value), Extended: len(id) == 8}
	data, frame.FD = strings.CutPrefix(data, "#")
	if frame.FD {
		flags, ok := unsigned(data[:min(1, len(data))], 16, 4)
		if !ok {
			return false, fmt.Errorf("%q lacks the hex digit of flags after ##", field)
		}
		frame.BitRateSwitch, data = flags&flagBitRateSwitch != 0, data[1:]
	}
	// A classic frame may end in a length code above 8, as in _F.
	if n := len(data); !frame.FD && n == 2*can.MaxClassicLen+2 && data[n-2] == '_' {
		data = data[:n-2]
	}
	var room [can.MaxFDLen]byte
	payload, err := hex.AppendDecode(room[:0], []byte(data))
	if err != nil || len(payload) > can.MaxFDLen {
		return false, fmt.Errorf("the data %q is not up to %d pairs of hex digits", data, can.MaxFDLen)
	}
	frame.SetPayload(payload)
	return true, frame.Validate()
}
