package canlog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"edrbench/internal/can"
)

// ascFlagRemote is a bit of the flags column of a CANFD line.
const ascFlagRemote = 0x10

// ascReader holds what the header of a Vector ASC file has said.
type ascReader struct {
	start time.Time
	base  uint64
	// With relative, each line's time counts from the line before.
	relative bool
	at       time.Duration
}

func (a *ascReader) parse(words []string, e *Entry) (isData bool, err error) {
	at, isEvent := decimal(words[0], time.Second)
	if !isEvent {
		return false, a.header(words)
	}
	if a.relative {
		at += a.at
	}
	a.at, words = at, words[1:]
	isFD := len(words) > 0 && words[0] == "CANFD"
	if isFD {
		words = words[1:]
	}
	// Statistics, error frames, requests to send and the events of other buses have other words here.
	if len(words) < 3 || digitValue(words[0][0]) > 9 {
		return false, nil
	}
	id, direction := words[1], words[2]
	if isFD {
		id, direction = direction, id
	}
	if direction != "Rx" && direction != "Tx" || strings.EqualFold(id, "ErrorFrame") {
		return false, nil
	}
	digits, extended := strings.CutSuffix(id, "x")
	value, ok := number(digits, a.base)
	if !ok {
		return false, fmt.Errorf("%.40q is not an id in base %d; export the log with numeric ids", id, a.base)
	}
	*e = Entry{Time: a.start.Add(at), Channel: words[0], Sent: direction == "Tx", Frame: can.Frame{ID: can.ID{Value: value, Extended: extended}}}
	if isFD {
		return a.fdData(words[3:], &e.Frame)
	}
	return a.classicData(words[3:], &e.Frame)
}

func (a *ascReader) classicData(words []string, frame *can.Frame) (isData bool, err error) {
	if len(words) > 0 && words[0] == "r" {
		return false, nil
	} else if len(words) < 2 || words[0] != "d" {
		return false, errors.New("want d and a length, or r, after the direction")
	}
	code, ok := number(words[1], 16)
	if !ok {
		return false, fmt.Errorf("%.40q is not a length", words[1])
	}
	return true, setBytes(frame, words[2:], lengthOf(code, false), a.base)
}

// fdData reads: an optional name, BRS, ESI, DLC, length, data, duration, bit count and flags.
func (a *ascReader) fdData(words []string, frame *can.Frame) (isData bool, err error) {
	if len(words) > 0 && words[0] != "0" && words[0] != "1" {
		words = words[1:]
	}
	if len(words) < 4 {
		return false, errors.New("want BRS, ESI, DLC and a length after the id")
	}
	length, ok := number(words[3], 10)
	if !ok {
		return false, fmt.Errorf("%.40q is not a length", words[3])
	}
	frame.FD, frame.BitRateSwitch, words = true, words[0] == "1", words[4:]
	// A CANFD line may also hold a classic frame.
	if column := int(length) + 2; column < len(words) {
		flags, _ := number(words[column], 16)
		if frame.FD = flags&ascFlagFD != 0 || length > can.MaxClassicLen; flags&ascFlagRemote != 0 {
			return false, nil
		}
	}
	return true, setBytes(frame, words, length, a.base)
}

func (a *ascReader) header(words []string) error {
	switch first := strings.ToLower(words[0]); {
	case first == "date":
		a.setDate(words[1:])
	case first == "base":
		if len(words) < 2 || words[1] != "hex" && words[1] != "dec" {
			return errors.New("the base must be hex or dec")
		}
		a.base, a.relative = map[string]uint64{"hex": 16, "dec": 10}[words[1]], slices.Contains(words, "relative")
	case slices.Contains(words, "Rx") || slices.Contains(words, "Tx"):
		if !strings.HasPrefix(first, "//") {
			return fmt.Errorf("%.40q is not a time in seconds", words[0])
		}
	}
	return nil
}

// setDate reads a date such as "Sam Dez 30 03:06:13.191 pm 2017". One that it cannot read is left out,
// since no verdict depends on it.
func (a *ascReader) setDate(words []string) {
	if len(words) < 5 {
		return
	}
	month := strings.ToLower(words[1])
	switch german := map[string]string{"mai": "may", "okt": "oct", "dez": "dec"}; {
	case german[month] != "":
		month = german[month]
	case month[0] == 'm' && month != "may":
		// March is Mrz, or Mär in any encoding.
		month = "mar"
	}
	text := month + " " + strings.ToLower(strings.Join(words[2:], " "))
	for _, layout := range []string{"Jan 2 15:04:05 2006", "Jan 2 3:04:05 pm 2006"} {
		if date, err := time.Parse(layout, text); err == nil {
			a.start = date
		}
	}
}
