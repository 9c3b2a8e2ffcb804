package canlog

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"edrbench/internal/can"
)

// trcColumns has the columns of each version of PEAK's format, by PEAK's letters: Number, Offset, Type,
// Bus, Id, direction, Reserved, Length code, length and Data. From version 2.0 on, the header may name others.
var trcColumns = map[string]string{
	"1.0": "NOILD", "1.1": "NOTILD", "1.2": "NOBTILD", "1.3": "NOBTIRLD", "2.0": "NOTIdlD", "2.1": "NOTBIdRLD",
}

// trcReader holds what the header of a PEAK TRC file has said.
type trcReader struct {
	start   time.Time
	columns string
	// places has the index of each letter's column, counted from 1.
	places [256]uint8
}

func newTRCReader() *trcReader {
	t := &trcReader{start: time.Unix(0, 0).UTC()}
	t.setColumns(trcColumns["1.0"])
	return t
}

func (t *trcReader) setColumns(columns string) {
	t.columns, t.places = columns, [256]uint8{}
	for i := range len(columns) {
		t.places[columns[i]] = uint8(i + 1)
	}
}

func (t *trcReader) parse(words []string, e *Entry) (isData bool, err error) {
	if words[0][0] == ';' {
		return false, t.header(words[0])
	}
	column := func(letter byte) string {
		if i := int(t.places[letter]) - 1; i >= 0 && i < len(words) {
			return words[i]
		}
		return ""
	}
	kind, id := column('T'), column('I')
	*e = Entry{Channel: cmp.Or(column('B'), "1"), Sent: kind == "Tx" || column('d') == "Tx"}
	switch kind {
	case "", "Rx", "Tx", "DT":
	case "FD", "FE":
		e.Frame.FD = true
	case "FB", "BI":
		e.Frame.FD, e.Frame.BitRateSwitch = true, true
	case "RR", "ST", "EC", "ER", "EV", "Warng", "Error":
		return false, nil
	default:
		return false, fmt.Errorf("%.40q is not a type of message", kind)
	}
	data := words[min(len(t.columns)-1, len(words)):]
	// Version 1 marks a change of the bus's state by this id.
	if id == "FFFFFFFF" || len(data) > 0 && (data[0] == "RTR" || data[0] == "ERROR") {
		return false, nil
	}
	offset, offsetOK := decimal(column('O'), time.Millisecond)
	value, idOK := number(id, 16)
	length, lengthOK := number(column('l'), 10)
	if !lengthOK {
		length, lengthOK = number(column('L'), 10)
		length = lengthOf(length, e.Frame.FD)
	}
	if !offsetOK || !idOK || !lengthOK {
		return false, errors.New("want a time, an id and a length in the columns " + t.columns)
	}
	e.Time, e.Frame.ID = t.start.Add(offset), can.ID{Value: value, Extended: len(id) > 4}
	return true, setBytes(&e.Frame, data, length, 16)
}

func (t *trcReader) header(word string) error {
	switch key, value, _ := strings.Cut(word, "="); key {
	case ";$FILEVERSION":
		if t.setColumns(trcColumns[value]); t.columns == "" {
			return fmt.Errorf("TRC version %.20q is not one of 1.0 to 1.3, 2.0 and 2.1", value)
		}
	case ";$COLUMNS":
		if t.setColumns(strings.ReplaceAll(value, ",", "")); !strings.HasSuffix(t.columns, "D") || len(t.columns) > 16 {
			return errors.New("the columns must be at most 16, and end with D")
		}
	case ";$STARTTIME":
		// The days count from the end of 1899.
		const daysTo1970, mostDays = 25569, 100_000
		if days, err := strconv.ParseFloat(strings.Replace(value, ",", ".", 1), 64); err == nil && days > daysTo1970 && days < mostDays {
			t.start = time.Unix(0, 0).UTC().Add(time.Duration((days - daysTo1970) * float64(24*time.Hour)).Round(time.Millisecond))
		}
	}
	return nil
}
