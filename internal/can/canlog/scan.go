package canlog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"edrbench/internal/can"
)

// MaxTextLine is the longest line of a text log. ASC files have long lines for transport messages.
const MaxTextLine = 64 << 10

// Format is a kind of log file.
type Format string

// The formats of can-utils, Vector and PEAK.
const (
	Candump Format = "candump"
	ASC     Format = "ASC"
	BLF     Format = "BLF"
	TRC     Format = "TRC"
)

const byteOrderMark = "\uFEFF"

// FormatOf tells a log's format from its first bytes. It is empty for a file that is no log.
func FormatOf(head []byte) Format {
	if bytes.HasPrefix(head, []byte(blfSignature)) {
		return BLF
	}
	for line := range strings.Lines(strings.TrimPrefix(string(head), byteOrderMark)) {
		switch line = strings.ToLower(strings.TrimSpace(line)); {
		case line == "", line[0] == '#', strings.HasPrefix(line, "//"):
		case line[0] == '(':
			return Candump
		case line[0] == ';':
			return TRC
		case strings.HasPrefix(line, "date "), strings.HasPrefix(line, "base "):
			return ASC
		default:
			return ""
		}
	}
	return ""
}

// Scan visits the data frames of a log in any of the formats, in constant memory. The entry is valid only
// during the call. A log that ends in the middle of a frame, as that of a logger that was cut off, is no error.
// A time without a zone is taken for UTC, and a log without a date starts in 1970.
func Scan(r io.Reader, visit func(*Entry) error) error {
	const sniffed = 4096
	in := bufio.NewReaderSize(r, sniffed)
	head, err := in.Peek(sniffed)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	switch FormatOf(head) {
	case BLF:
		return scanBLF(in, visit)
	case Candump:
		return scanText(in, parseCandump, visit)
	case ASC:
		return scanText(in, (&ascReader{start: time.Unix(0, 0).UTC(), base: 16}).parse, visit)
	case TRC:
		return scanText(in, newTRCReader().parse, visit)
	}
	return errors.New("line 1: this is no log with times in the format of candump, Vector ASC, BLF or PEAK TRC")
}

// lineParser fills in the entry from the words of a line, if that holds a data frame.
type lineParser func(words []string, entry *Entry) (isData bool, err error)

func scanText(r io.Reader, parse lineParser, visit func(*Entry) error) error {
	var (
		entry  Entry
		words  []string
		kept   int
		number = 1
	)
	buffer := make([]byte, 2*MaxTextLine)
	for atEnd := false; !atEnd; {
		n, err := io.ReadFull(r, buffer[kept:])
		if atEnd = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF); err != nil && !atEnd {
			return fmt.Errorf("line %d: %w", number, err)
		}
		// One string for a whole block spares an allocation for each line.
		text := string(buffer[:kept+n])
		if number == 1 {
			text = strings.TrimPrefix(text, byteOrderMark)
		}
		for ; text != ""; number++ {
			line, rest, whole := strings.Cut(text, "\n")
			if len(line) > MaxTextLine {
				return fmt.Errorf("line %d: longer than %d bytes", number, MaxTextLine)
			} else if !whole && !atEnd {
				break
			}
			if text, words = rest, appendWords(words[:0], line); len(words) == 0 {
				continue
			}
			isData, err := parse(words, &entry)
			if err != nil && !whole {
				return nil
			} else if err == nil && isData {
				err = visit(&entry)
			}
			if err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
		}
		kept = copy(buffer, text)
	}
	return nil
}

func appendWords(words []string, line string) []string {
	for i := 0; i < len(line); i++ {
		start := i
		for i < len(line) && line[i] > ' ' {
			i++
		}
		if i > start {
			words = append(words, line[start:i])
		}
	}
	return words
}

// parseCandump reads the lines of `candump -l`, and those that `candump -t a` shows.
func parseCandump(words []string, e *Entry) (isData bool, err error) {
	if words[0][0] == '#' || words[0] == "DROPCOUNT:" {
		return false, nil
	}
	if len(words) < 4 || words[3][0] != '[' {
		return e.parse(words)
	}
	if e.Time, err = ParseTime(words[0]); err != nil {
		return false, err
	}
	count := strings.Trim(words[3], "[]")
	id, idOK := number(words[2], 16)
	length, lengthOK := number(count, 10)
	if !idOK || !lengthOK {
		return false, fmt.Errorf("%q and %q are not an id and a length", words[2], words[3])
	} else if id&errorFlag != 0 || len(words) > 4 && words[4] == "remote" {
		return false, nil
	}
	// The length of an FD frame has two digits.
	*e = Entry{Time: e.Time, Channel: words[1], Frame: can.Frame{ID: can.ID{Value: id, Extended: len(words[2]) > 3}, FD: len(count) > 1}}
	return true, setBytes(&e.Frame, words[4:], length, 16)
}

// number reads up to 32 bits.
func number(text string, base uint64) (value uint32, ok bool) {
	sum, ok := unsigned(text, base, 32)
	return uint32(sum), ok
}

// unsigned is several times faster than strconv, and a log calls for it with each byte.
func unsigned(text string, base uint64, bits uint) (sum uint64, ok bool) {
	for i := range len(text) {
		digit := digitValue(text[i])
		if sum = sum*base + digit; digit >= base || sum>>bits != 0 {
			return 0, false
		}
	}
	return sum, text != ""
}

// digitValues has 0xFF for a character that is no hex digit.
var digitValues = func() (values [256]byte) {
	for char := range values {
		values[char] = byte(strings.IndexRune(hexDigits, unicode.ToUpper(rune(char))))
	}
	return values
}()

func digitValue(char byte) uint64 { return uint64(digitValues[char]) }

// decimal reads a number with a point or a comma as so many units.
func decimal(text string, unit time.Duration) (time.Duration, bool) {
	point := 0
	for point < len(text) && text[point] != '.' && text[point] != ',' {
		point++
	}
	whole, ok := number(text[:point], 10)
	sum := time.Duration(whole) * unit
	for i := point + 1; i < len(text); i++ {
		digit := digitValue(text[i])
		unit /= 10
		sum, ok = sum+time.Duration(digit)*unit, ok && digit < 10
	}
	return sum, ok
}

// setBytes takes a frame's data from one word for each byte, and checks the frame.
func setBytes(frame *can.Frame, words []string, length uint32, base uint64) error {
	if length > can.MaxFDLen || int(length) > len(words) {
		return fmt.Errorf("the frame has a length of %d, and the line has no such data", length)
	}
	for i, word := range words[:length] {
		value, ok := number(word, base)
		if !ok || value > 0xFF {
			return fmt.Errorf("%.40q is not a byte", word)
		}
		frame.Data[i] = byte(value)
	}
	frame.Len = uint8(length)
	return frame.Validate()
}

// lengthOf is the number of bytes that a DLC stands for.
func lengthOf(code uint32, fd bool) uint32 {
	length := int(min(code, can.MaxClassicLen))
	for ; fd && code > can.MaxClassicLen && length < can.MaxFDLen; code-- {
		length = can.PaddedLen(length + 1)
	}
	return uint32(length)
}
