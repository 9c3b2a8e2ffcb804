package uds

import (
	"bytes"
	"strings"
	"testing"
	"time"
)

// memory serves uploads in blocks of one size. It refuses a new one while another is open.
type memory struct {
	data        []byte
	block, sent int
	open        bool
	// failAt is the offset at which one block is refused, unless it is 0.
	failAt int
}

func (m *memory) handle(_ time.Duration, request []byte) Reply {
	switch service := request[0]; {
	case service == ServiceRequestUpload && m.open:
		return Reply{Data: Negative(service, NRCTransferNotAccepted)}
	case service == ServiceRequestUpload:
		m.open, m.sent = true, 0
		return positive(request[:1], 0x20, 0x0F, 0xFF)
	case service == ServiceTransferData && m.failAt != 0 && m.sent == m.failAt:
		m.failAt = 0
		return Reply{Data: Negative(service, NRCGeneralReject)}
	case service == ServiceTransferData:
		block := m.data[m.sent:min(m.sent+m.block, len(m.data))]
		m.sent += len(block)
		return positive(request, block...)
	case service == ServiceTransferExit && m.sent < recordLen:
		return Reply{Data: Negative(service, NRCRequestSequenceError)}
	}
	m.open = false
	return positive(request)
}

func TestUpload(t *testing.T) {
	// Blocks of 2 bytes take the counter past 0xFF, and those of 100 end past the size.
	for _, block := range []int{2, 100, recordLen} {
		ecu := &memory{data: pattern(800, 1), block: block}
		b := serve(t, DefaultSettings(), ecu.handle)
		if got, err := b.Upload(t.Context(), 0x1000, recordLen); err != nil || !bytes.Equal(got, ecu.data[:recordLen]) || ecu.open {
			t.Errorf("blocks of %d: %d bytes, %v; still open: %v", block, len(got), err, ecu.open)
		}
	}
}

func TestAnUploadThatBrokeOffDoesNotBlockTheNext(t *testing.T) {
	ecu := &memory{data: pattern(recordLen, 1), block: 100, failAt: 300}
	b := serve(t, DefaultSettings(), ecu.handle)
	if _, err := b.Upload(t.Context(), 0, recordLen); err == nil || !strings.Contains(err.Error(), "after 300 of 772 bytes") {
		t.Fatal(err)
	}
	if got, err := b.Upload(t.Context(), 0, recordLen); err != nil || !bytes.Equal(got, ecu.data) {
		t.Errorf("%d bytes, %v", len(got), err)
	}
	if _, err := b.Upload(t.Context(), 0, recordLen+1); err == nil || !strings.Contains(err.Error(), "an empty block") {
		t.Errorf("more than the ECU has: %v", err)
	}
}
