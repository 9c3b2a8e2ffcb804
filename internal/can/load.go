package can

import "time"

// Lengths of a frame's fields, in bits.
const (
	// The start bit, the id, and the bits up to the length code.
	classicHeader, classicExtendedHeader = 15, 35
	// The start bit, the id, and the bits up to and including the bit rate switch.
	fdHeader, fdExtendedHeader = 17, 36
	errorState                 = 1
	lengthCode                 = 4
	classicCRC                 = 15
	// The stuff count, the CRC, and the fixed stuff bit before every fourth of their bits.
	fdShortCRC, fdLongCRC = 4 + 17 + 6, 4 + 21 + 7
	// The CRC delimiter, acknowledgement, end of frame and interframe space.
	trailer = 1 + 2 + 7 + 3

	longestWithShortCRC = 16
)

// FrameTime is the longest that the frame can take, with stuff bits and interframe space. The bitrate
// must be positive; a dataBitrate of 0 means that the bus does not switch.
func FrameTime(frame *Frame, bitrate, dataBitrate int) time.Duration {
	nominal, data := worstBits(frame)
	if !frame.BitRateSwitch || dataBitrate <= 0 {
		return bitTime(nominal+data, bitrate)
	}
	return bitTime(nominal, bitrate) + bitTime(data, dataBitrate)
}

// worstBits counts the bits outside and inside an FD frame's data phase.
func worstBits(frame *Frame) (nominal, data int) {
	payload := 8 * int(frame.Len)
	if !frame.FD {
		header := classicHeader
		if frame.ID.Extended {
			header = classicExtendedHeader
		}
		return stuffed(header+lengthCode+payload+classicCRC) + trailer, 0
	}
	header, crc := fdHeader, fdShortCRC
	if frame.ID.Extended {
		header = fdExtendedHeader
	}
	if frame.Len > longestWithShortCRC {
		crc = fdLongCRC
	}
	return stuffed(header) + trailer, stuffed(header+errorState+lengthCode+payload) - stuffed(header) + crc
}

// stuffed adds a stuff bit after the first five bits and after every four from there on.
func stuffed(bits int) int { return bits + (bits-1)/4 }

// bitTime rounds up.
func bitTime(bits, bitrate int) time.Duration {
	return (time.Duration(bits)*time.Second + time.Duration(bitrate) - 1) / time.Duration(bitrate)
}
