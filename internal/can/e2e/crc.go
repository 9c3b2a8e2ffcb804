package e2e

// The standard library has no CRC of 8 or 16 bits. These run from the highest bit down, unreflected.

const (
	polynomialJ1850 = 0x1D
	polynomialH2F   = 0x2F
	polynomialCCITT = 0x1021
)

type (
	crc8Table  [256]byte
	crc16Table [256]uint16
)

var (
	tableJ1850 = newCRC8Table(polynomialJ1850)
	tableH2F   = newCRC8Table(polynomialH2F)
	tableCCITT = newCRC16Table(polynomialCCITT)
)

func newCRC16Table(polynomial uint16) *crc16Table {
	var table crc16Table
	for i := range table {
		register := uint16(i) << 8
		for range 8 {
			register = register<<1 ^ register>>15*polynomial
		}
		table[i] = register
	}
	return &table
}

// newCRC8Table takes the high byte of a 16-bit register.
func newCRC8Table(polynomial byte) *crc8Table {
	var table crc8Table
	for i, register := range newCRC16Table(uint16(polynomial) << 8) {
		table[i] = byte(register >> 8)
	}
	return &table
}

func (t *crc16Table) crc16(register uint16, parts ...[]byte) uint16 {
	for _, part := range parts {
		for _, b := range part {
			register = register<<8 ^ t[byte(register>>8)^b]
		}
	}
	return register
}

func (t *crc8Table) crc8(register byte, data []byte) byte {
	for _, b := range data {
		register = t[register^b]
	}
	return register
}
