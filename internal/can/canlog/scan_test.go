package canlog_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"edrbench/internal/can/canlog"
)

func scan(log string) (entries []canlog.Entry, err error) {
	err = canlog.Scan(strings.NewReader(log), func(e *canlog.Entry) error {
		entries = append(entries, *e)
		return nil
	})
	return entries, err
}

func linesOf(entries []canlog.Entry) (lines []string) {
	for _, e := range entries {
		lines = append(lines, fmt.Sprintf("%s %s %s", e.Time.Format("2006-01-02 15:04:05.000000"), e.Channel, canlog.AppendFrame(nil, &e.Frame)))
	}
	return lines
}

const (
	candumpText = "(1.5) can0 123#0102030405060708_C\n(1.6) can0 20000004#00\nDROPCOUNT: dropped 1 CAN frame\n" +
		" (1.7)  can1  0000001A  [02]  AA BB\n (1.8)  can1  123   [2]  remote request\n(1.9) can0 12"
	ascText = "date Die M\xe4r 4 15:06:13.191 2025\r\nbase dec  timestamps relative\r\n// version 9.0.0\r\n" +
		"   0.5 CAN 1 Status:chip status error active\r\n   0.25 1  ErrorFrame\r\n   0,25 2  291x  Rx d 2 255 16  Length = 1 BitCount = 2\r\n" +
		"   0.0 1  Statistic: D 0 R 0\r\n   0.0 1  5  Rx r\r\n   0.0 1  5  TxRq d 0\r\n" +
		"   1.0 CANFD 1 Tx 16 Name 1 0 9 12 1 2 3 4 5 6 7 8 9 10 11 12 100 200 3000 0\r\n" +
		"   1.0 CANFD 1 Rx 16 0 0 1 1 7 100 200 0 0\r\n   0.0 CANFD 1 Tx ErrorFrame Not Acknowledge\r\n   1.0 1  5  Rx d 8 1 2"
	trcText = ";$FILEVERSION=2.1\n;$STARTTIME=45000.5\n;$COLUMNS=N,O,T,B,I,d,R,L,D\n" +
		"1 1.500 DT 2 00000100 Tx - 1 0A\n2 2.0 ST 1 - Rx - 4 00 00 00 08\n3 3.0 FB 1 0100 Rx - 9 01 02 03 04 05 06 07 08 09 0A 0B 0C\n"
)

func TestScanReadsEachToolsDialect(t *testing.T) {
	for log, want := range map[string][]string{
		candumpText: {"1970-01-01 00:00:01.500000 can0 123#0102030405060708", "1970-01-01 00:00:01.700000 can1 0000001A##0AABB"},
		ascText: {
			"2025-03-04 15:06:14.191000 2 00000123#FF10", "2025-03-04 15:06:15.191000 1 010##10102030405060708090A0B0C",
			"2025-03-04 15:06:16.191000 1 010#07",
		},
		"\uFEFFdate Wed Oct 1 01:02:03 pm 2025\n 1.0 1 7F Rx d 0\n": {"2025-10-01 13:02:04.000000 1 07F#"},
		trcText: {"2023-03-15 12:00:00.001500 2 00000100#0A", "2023-03-15 12:00:00.003000 1 100##10102030405060708090A0B0C"},
		";\n1) 20 0100 1 0A\n2) 21 FFFFFFFF 4 00 00 00 08\n3) 22 0100 1 RTR\n":               {"1970-01-01 00:00:00.020000 1 100#0A"},
		";$FILEVERSION=1.1\n1) 2.5 Rx 0100 1 0A\n2) 3.0 Warng FFFFFFFF 4 00 00 00 08 BUSY\n": {"1970-01-01 00:00:00.002500 1 100#0A"},
		";$FILEVERSION=1.3\n1) 2.5 2 Rx 0100 - 1 0A\n":                                       {"1970-01-01 00:00:00.002500 2 100#0A"},
		";$FILEVERSION=2.0\n1 2.5 FD 0100 Rx 1 0A\n":                                         {"1970-01-01 00:00:00.002500 1 100##00A"},
	} {
		entries, err := scan(log)
		if diff := cmp.Diff(want, linesOf(entries)); err != nil || diff != "" {
			t.Errorf("%.30q: %v\n%s", log, err, diff)
		}
	}
}

func TestScanReadsALogLongerThanItsBuffer(t *testing.T) {
	const copies = 50
	got, err := scan(strings.Repeat(logOf(t, sample()), copies))
	if err != nil || !slices.Equal(got, slices.Repeat(sampleEntries(), copies)) {
		t.Errorf("%d frames, %v", len(got), err)
	}
}

func blfObject(kind uint32, body []byte) []byte {
	head := binary.LittleEndian.AppendUint32([]byte("LOBJ\x20\x00\x01\x00"), uint32(16+len(body)))
	return append(binary.LittleEndian.AppendUint32(head, kind), body...)
}

// blfOf has one deflated container for each part.
func blfOf(parts ...[]byte) string {
	file := append([]byte("LOGG\x90\x00\x00\x00"), make([]byte, 136)...)
	for _, part := range parts {
		body := bytes.NewBuffer(append([]byte{2}, make([]byte, 15)...))
		w, _ := zlib.NewWriterLevel(body, zlib.BestSpeed)
		_, _ = w.Write(part)
		w.Close()
		file = append(append(file, blfObject(10, body.Bytes())...), make([]byte, body.Len()%4)...)
	}
	return string(file)
}

// blfFrame is 123#AABB on channel 2, at 7 units of 10 µs.
func blfFrame() []byte {
	return blfObject(1, []byte("\x01\x00\x00\x00\x00\x00\x00\x00\x07\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x02\x23\x01\x00\x00\xAA\xBB\x00\x00\x00\x00\x00\x00"))
}

func TestScanJoinsBLFObjectsAcrossContainersAndStopsAtACut(t *testing.T) {
	objects := slices.Concat(blfFrame(), blfObject(65, []byte("text.")), []byte{0}, blfFrame(), blfFrame())
	file, line := blfOf(objects[:80], objects[80:]), "1970-01-01 00:00:00.000070 2 123#AABB"
	if entries, err := scan(file); err != nil || !slices.Equal(linesOf(entries), []string{line, line, line}) {
		t.Errorf("%q, %v", linesOf(entries), err)
	}
	for cut := len(blfOf(objects[:80])); cut < len(file); cut++ {
		if entries, err := scan(file[:cut]); err != nil || len(entries) == 0 {
			t.Errorf("cut at %d: %d frames, %v", cut, len(entries), err)
		}
	}
}

func TestScanNamesThePlaceAndTheCause(t *testing.T) {
	filler := blfObject(65, make([]byte, 4<<20))
	for log, want := range map[string]string{
		"time,id\n":                     "line 1: this is no log",
		"(1.0) can0 123#\n(1.0) can0\n": "line 2: want a line",
		"(1.0) " + strings.Repeat("x", 3*canlog.MaxTextLine): "line 1: longer than",
		"base hex\n1.0 1 Engine Rx d 0\n":                    "line 2: \"Engine\" is not an id",
		"base hex\n1.0 1 10 Rx d 2 00\n":                     "line 2: the frame has a length of 2",
		"base dec\n1.0 1 10 Rx d 1 256\n":                    "line 2: \"256\" is not a byte",
		"base hex\n1.x 1 10 Rx d 0\n":                        "line 2: \"1.x\" is not a time",
		";$FILEVERSION=9\n":                                  "line 1: TRC version",
		";\n1) x 0100 0\n":                                   "line 2: want a time",
		"LOGG":                                               "byte 4: the BLF header is cut",
		blfOf(make([]byte, 40)):                              "byte 144: the signature",
		blfOf(make([]byte, canlog.MaxBLFObject+1)):           "byte 144: it inflates",
		blfOf(slices.Repeat([][]byte{filler}, 6)...):         "it inflates",
	} {
		if _, err := scan(log); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q gave %v, want %q", log, err, want)
		}
	}
}

func fuzzScan(f *testing.F, head, rest string) {
	f.Add(rest)
	f.Fuzz(func(t *testing.T, rest string) {
		entries, _ := scan(head + rest)
		for _, e := range entries {
			if err := e.Frame.Validate(); err != nil || e.Time.Equal(time.Time{}) {
				t.Fatalf("%+v: %v", e, err)
			}
		}
	})
}

func FuzzScanCandump(f *testing.F) { fuzzScan(f, "(", candumpText[1:]) }
func FuzzScanASC(f *testing.F)     { fuzzScan(f, "date ", ascText[5:]) }
func FuzzScanTRC(f *testing.F)     { fuzzScan(f, ";", trcText[1:]) }
func FuzzScanBLF(f *testing.F) {
	stored := blfObject(10, append(make([]byte, 16), blfFrame()...))
	fuzzScan(f, blfOf(), blfOf(blfFrame())[144:]+string(stored)+string(blfObject(101, make([]byte, 64))))
}
