package e2e

// The standard library has no CRC of 8 or 16 bits. These run from the highest bit down, unreflected.

const (
	polynomialJ1850 = 0x1D
	polynomialH2F   = 0x2F
	polynomialCCITT = 0x1021
)

// crcTable drives a CRC in a 16-bit register, of which a CRC-8 uses the high byte.
type crcTable [256]uint16

var (
	tableJ1850 = newCRCTable(polynomialJ1850 << 8)
	tableH2F   = newCRCTable(polynomialH2F << 8)
	tableCCITT = newCRCTable(polynomialCCITT)
)

func newCRCTable(polynomial uint16) *crcTable {
	var table crcTable
	for i := range table {
		register := uint16(i) << 8
		for range 8 {
			register = register<<1 ^ register>>15*polynomial
		}
		table[i] = register
	}
	return &table
}

func (t *crcTable) crc16(register uint16, parts ...[]byte) uint16 {
	for _, part := range parts {
		for _, b := range part {
			register = register<<8 ^ t[byte(register>>8)^b]
		}
	}
	return register
}

func (t *crcTable) crc8(start byte, parts ...[]byte) byte {
	return byte(t.crc16(uint16(start)<<8, parts...) >> 8)
}
