package stimulus

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"edrbench/internal/input/table"
	"edrbench/internal/input/unit"
)

// mmeChannel is a channel file of ISO/TS 13499 (ISO-MME), in which crash tests are exchanged. It has
// lines of "key : value", and then one sample to a line. Its times are in seconds.
type mmeChannel struct {
	// header has its keys in lower case.
	header map[string]string
	// body starts after line headerLines.
	body        string
	headerLines int
}

// splitMME reports whether the text is of ISO-MME. A table under such a header is not.
func splitMME(text string) (mmeChannel, bool) {
	const longestHeader = 10_000
	channel := mmeChannel{header: map[string]string{}, body: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)}
	for ; channel.body != "" && channel.headerLines < longestHeader; channel.headerLines++ {
		line, rest, _ := strings.Cut(channel.body, "\n")
		key, value, hasKey := strings.Cut(line, ":")
		if !hasKey && strings.TrimSpace(line) != "" {
			if _, isNumber := mmeNumber(line); !isNumber && !strings.EqualFold(strings.TrimSpace(line), "NOVALUE") {
				return channel, false
			}
			break
		}
		if value = strings.TrimSpace(value); !strings.EqualFold(value, "NOVALUE") {
			channel.header[strings.ToLower(strings.Join(strings.Fields(key), " "))] = value
		}
		channel.body = rest
	}
	has := func(key string) bool { return channel.header[key] != "" }
	return channel, has("channel code") || has("time of first sample") || channel.body == "" && (has("number of channels") || has("data format edition number"))
}

func mmeNumber(text string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(text), ",", ".", 1), 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

func (c mmeChannel) recording() (recording, error) {
	if err := c.checkKind(); err != nil {
		return recording{}, err
	}
	toG, err := unit.Factor(c.header["unit"], "g")
	if err != nil {
		return recording{}, fmt.Errorf("the Unit %.40q is not one of acceleration, such as m/(s*s) or g", c.header["unit"])
	}
	first, hasFirst := mmeNumber(c.header["time of first sample"])
	interval, hasInterval := mmeNumber(c.header["sampling interval"])
	if !hasFirst || !hasInterval || interval <= 0 {
		return recording{}, errors.New("it needs a Time of first sample, and a Sampling interval above 0, in seconds")
	}
	var r recording
	number := c.headerLines
	for line := range strings.Lines(strings.TrimRight(c.body, " \t\n\x1a")) {
		if number++; strings.TrimSpace(line) == "" {
			continue
		}
		value, isNumber := mmeNumber(line)
		switch {
		case !isNumber:
			return r, fmt.Errorf("line %d: the sample %.40q is not a number", number, strings.TrimSpace(line))
		case len(r) == table.MaxRows:
			return r, fmt.Errorf("more than the limit of %d samples", table.MaxRows)
		}
		r = append(r, sample{line: number, ms: 1000 * (first + interval*float64(len(r))), g: value * toG})
	}
	if text := c.header["number of samples"]; text != "" {
		if stated, _ := mmeNumber(text); stated != float64(len(r)) {
			return r, fmt.Errorf("its Number of samples is %.40s, but it has %d", text, len(r))
		}
	}
	return r, nil
}

func (c mmeChannel) checkKind() error {
	// The 16 characters of a code end in the dimension (two), the direction and the filter class.
	const codeLength, directionAt = 16, 14
	code, direction := c.header["channel code"], c.header["direction"]
	if len(code) == codeLength {
		direction = code[directionAt : directionAt+1]
	}
	switch {
	case c.body == "":
		return errors.New("it has no samples; name the file of one channel, such as Channel/TEST.001")
	case strings.EqualFold(c.header["reference channel"], "explicit"):
		return errors.New("its times are in another channel; save both as the columns of a CSV file")
	case slices.Contains([]string{"Y", "Z", "R"}, strings.ToUpper(direction)):
		return fmt.Errorf("its direction is %s; name a channel in direction X", direction)
	}
	return nil
}
