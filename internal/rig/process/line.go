package process

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/canlog"
)

// answer is one line from the program: a frame that it sends, or the time of its next poll.
type answer struct {
	at     time.Duration
	isNext bool
	frame  can.Frame
}

func parseAnswer(line string) (answer, error) {
	fields := strings.Fields(line)
	if len(fields) != 2 {
		return answer{}, errors.New(`want a line such as "(6.300000) 7F9#027E00" or "(7.300000) next", and any log on standard error`)
	}
	at, err := canlog.ParseTime(fields[0])
	if err != nil {
		return answer{}, err
	}
	a := answer{at: time.Duration(at.UnixNano()), isNext: fields[1] == "next"}
	if a.isNext {
		return a, nil
	}
	isData, err := canlog.ParseFrame(fields[1], &a.frame)
	if err == nil && !isData {
		err = errors.New("the bus carries no remote frames and no error frames")
	}
	return a, err
}

// appendTime starts a line, as in "(6.001000) ".
func appendTime(line []byte, at time.Duration) []byte {
	line = strconv.AppendInt(append(line, '('), int64(at/time.Second), 10)
	// The leading 1 keeps the fraction's zeros, and its place is the point's.
	point := len(line)
	line = strconv.AppendInt(line, (time.Second + at%time.Second).Microseconds(), 10)
	line[point] = '.'
	return append(line, ") "...)
}
