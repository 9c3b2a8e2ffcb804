package edr

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"edrbench/internal/input/suggest"
	"edrbench/internal/trial"
)

// ByteOrder is the order of a field's bytes.
type ByteOrder string

// The most significant byte comes first, or last.
const (
	BigEndian    ByteOrder = "big"
	LittleEndian ByteOrder = "little"
)

// FieldType says how a field's bytes are read.
type FieldType string

// Signed numbers are in two's complement.
const (
	Unsigned FieldType = "unsigned"
	Signed   FieldType = "signed"
	Text     FieldType = "text"
)

// Field is one value, or one series of samples, in a record. Its methods need a record of the
// layout's full size.
type Field struct {
	Name string `json:"name"`
	Byte *int   `json:"byte"`
	// Size is the bytes of one sample, and Stride the distance from one sample to the next.
	Size      int       `json:"size"`
	Count     int       `json:"count"`
	Stride    int       `json:"stride"`
	Type      FieldType `json:"type"`
	ByteOrder ByteOrder `json:"byte_order"`
	// Mask picks adjacent bits out of the sample's bytes.
	Mask   uint32  `json:"mask"`
	Scale  float64 `json:"scale"`
	Offset float64 `json:"offset"`
	Unit   string  `json:"unit"`
	// First is the time of the first sample from time zero. Interval is negative if the newest comes first.
	First    time.Duration `json:"first"`
	Interval time.Duration `json:"interval"`
	// Fill lists the raw values that mean "no value".
	Fill []uint32 `json:"fill"`
	// Volatile marks a field that changes between two readings of one record.
	Volatile bool `json:"volatile"`
	// Locks marks a field whose value is above 0 only in a locked record, such as a restraint's firing time.
	Locks bool `json:"locks"`
}

// resolve fills in the defaults and checks the field.
func (f *Field) resolve(recordSize int, order ByteOrder) error {
	f.Size, f.Count, f.Scale = cmp.Or(f.Size, 1), cmp.Or(f.Count, 1), cmp.Or(f.Scale, 1)
	f.Stride = cmp.Or(f.Stride, f.Size)
	f.Type = cmp.Or(f.Type, Unsigned)
	f.ByteOrder = cmp.Or(f.ByteOrder, order)
	types, orders := []FieldType{Unsigned, Signed, Text}, []ByteOrder{BigEndian, LittleEndian}
	const longest = trial.MaxSpan * time.Millisecond
	switch {
	case f.Name == "" || f.Byte == nil:
		return errors.New("a field needs a name and a byte")
	case !slices.Contains(types, f.Type):
		return suggest.Unknown("type", f.Type, types)
	case !slices.Contains(orders, f.ByteOrder):
		return suggest.Unknown("byte_order", f.ByteOrder, orders)
	case min(*f.Byte, f.Size, f.Count) < 0 || f.Stride < f.Size:
		return errors.New("byte, size and count must not be negative, nor stride below size")
	case max(*f.Byte, f.Count, f.Stride) > recordSize || f.position(f.Count-1)+f.Size > recordSize:
		return fmt.Errorf("it does not fit in the record's %d bytes", recordSize)
	case f.Count > 1 && f.Interval == 0:
		return errors.New("a series needs an interval")
	case f.First%time.Millisecond != 0 || f.Interval%time.Millisecond != 0 || max(f.First.Abs(), f.Interval.Abs()) > longest:
		return fmt.Errorf("first and interval must be whole milliseconds, of at most %v", longest)
	case f.Type == Text:
		return nil
	}
	return f.resolveNumber()
}

func (f *Field) resolveNumber() error {
	if f.Size > 4 {
		return errors.New("a number has 1 to 4 bytes; for a series give count, and for text give type: text")
	}
	whole := uint32(math.MaxUint32) >> (32 - 8*f.Size)
	f.Mask = cmp.Or(f.Mask, whole)
	top := f.top()
	switch {
	case f.Mask > whole || top&(top+1) != 0:
		return fmt.Errorf("mask must be adjacent bits within 0x%X", whole)
	case slices.ContainsFunc(f.Fill, func(fill uint32) bool { return fill > top }):
		return fmt.Errorf("a fill value is raw, and at most 0x%X", top)
	case f.Fill == nil && f.Type == Unsigned && f.Mask == whole:
		f.Fill = []uint32{top, top - 1}
	}
	return nil
}

// claim marks the field's bits as taken, since an overlap is nearly always a mistyped offset.
func (f *Field) claim(owners [][8]*Field) error {
	for sample := range f.Count {
		for k := range f.Size {
			at := f.position(sample) + k
			for bit := range 8 {
				if f.Type != Text && f.Mask>>(f.shift(k)+bit)&1 == 0 {
					continue
				}
				if other := owners[at][bit]; other != nil {
					return fmt.Errorf("it overlaps %s in byte %d", other.Name, at)
				}
				owners[at][bit] = f
			}
		}
	}
	return nil
}

func (f *Field) position(sample int) int { return *f.Byte + sample*f.Stride }
func (f *Field) top() uint32             { return f.Mask >> bits.TrailingZeros32(f.Mask) }

// shift is the weight of a sample's k-th byte.
func (f *Field) shift(k int) int {
	if f.ByteOrder == BigEndian {
		return 8 * (f.Size - 1 - k)
	}
	return 8 * k
}

// Bytes is the part of the record that holds a sample.
func (f *Field) Bytes(record []byte, sample int) []byte { return record[f.position(sample):][:f.Size] }

// Time is a sample's nominal time in milliseconds from time zero.
func (f *Field) Time(sample int) int {
	return int(f.First.Milliseconds()) + sample*int(f.Interval.Milliseconds())
}

func (f *Field) firstTime() int { return min(f.Time(0), f.Time(f.Count-1)) }
func (f *Field) lastTime() int  { return max(f.Time(0), f.Time(f.Count-1)) }

// Range is the least and the greatest value that a numeric field can hold.
func (f *Field) Range() (low, high float64) {
	least, greatest := f.numbers()
	isFill := func(number int64) bool { return slices.Contains(f.Fill, uint32(number)&f.top()) }
	for least < greatest && isFill(least) {
		least++
	}
	for greatest > least && isFill(greatest) {
		greatest--
	}
	a, b := float64(least)*f.Scale+f.Offset, float64(greatest)*f.Scale+f.Offset
	return min(a, b), max(a, b)
}

// numbers is the range of a sample before its scale is applied.
func (f *Field) numbers() (least, greatest int64) {
	if f.Type == Signed {
		return -int64(f.top()/2) - 1, int64(f.top() / 2)
	}
	return 0, int64(f.top())
}

// Resolution is the step between two neighbouring values.
func (f *Field) Resolution() float64 { return math.Abs(f.Scale) }

// Raw is a numeric sample before its sign and scale are applied.
func (f *Field) Raw(record []byte, sample int) uint32 {
	var word uint32
	for k, b := range f.Bytes(record, sample) {
		word |= uint32(b) << f.shift(k)
	}
	return word & f.Mask >> bits.TrailingZeros32(f.Mask)
}

// PutRaw stores a numeric sample.
func (f *Field) PutRaw(record []byte, sample int, raw uint32) {
	word, target := raw<<bits.TrailingZeros32(f.Mask)&f.Mask, f.Bytes(record, sample)
	for k := range target {
		target[k] = target[k]&^byte(f.Mask>>f.shift(k)) | byte(word>>f.shift(k))
	}
}

// Value is a numeric sample in the field's unit, or nil for a fill value.
func (f *Field) Value(record []byte, sample int) *float64 {
	raw := f.Raw(record, sample)
	if slices.Contains(f.Fill, raw) {
		return nil
	}
	number := float64(raw)
	if f.Type == Signed && raw > f.top()/2 {
		number -= float64(f.top()) + 1
	}
	// Rounding takes the binary noise out of a decimal scale.
	return new(math.Round((number*f.Scale+f.Offset)*1e9) / 1e9)
}

// Encode gives the raw form of a value, and reports whether the field can hold it.
func (f *Field) Encode(value float64) (raw uint32, fits bool) {
	number := math.Round((value - f.Offset) / f.Scale)
	if least, greatest := f.numbers(); !(number >= float64(least) && number <= float64(greatest)) {
		return 0, false
	}
	raw = uint32(int64(number)) & f.top()
	return raw, !slices.Contains(f.Fill, raw)
}

// Text is a text field without its padding. Bytes that are not printable ASCII become dots.
func (f *Field) Text(record []byte) string { return Printable(f.Bytes(record, 0)) }

// Clear zeroes the field.
func (f *Field) Clear(record []byte) {
	for sample := range f.Count {
		if f.Type == Text {
			clear(f.Bytes(record, sample))
		} else {
			f.PutRaw(record, sample, 0)
		}
	}
}

// WithUnit words a value.
func WithUnit(value float64, unit string) string {
	if unit == "" {
		return fmt.Sprintf("%.5g", value)
	}
	return fmt.Sprintf("%.4g %s", value, unit)
}

// Printable turns an ECU's padded ASCII into text that is safe on a terminal.
func Printable(data []byte) string {
	for len(data) > 0 && slices.Contains([]byte{0, ' ', 0xFE, 0xFF}, data[len(data)-1]) {
		data = data[:len(data)-1]
	}
	text := slices.Clone(data)
	for i, b := range text {
		if b < ' ' || b > '~' {
			text[i] = '.'
		}
	}
	return string(text)
}
