//go:build peers

package xcp

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"edrbench/internal/can"
)

func TestScapyDecodesOurCommands(t *testing.T) {
	want := []string{
		"CONNECT connection_mode=0",
		"GET_STATUS",
		"GET_SEED mode=0 resource=4",
		"GET_SEED mode=1 resource=4",
		"UNLOCK len=8 seed=020304050607",
		"UNLOCK len=2 seed=ab01",
		"GET_DAQ_PROCESSOR_INFO",
		"GET_DAQ_RESOLUTION_INFO",
		"START_STOP_SYNCH mode=0",
		"FREE_DAQ",
		"ALLOC_DAQ daq_count=1",
		"ALLOC_ODT daq_list_num=5 odt_count=2",
		"ALLOC_ODT_ENTRY daq_list_num=5 odt_num=0 odt_entries_count=2",
		"ALLOC_ODT_ENTRY daq_list_num=5 odt_num=1 odt_entries_count=1",
		"SET_DAQ_PTR daq_list_num=5 odt_num=0 odt_entry_num=0",
		"WRITE_DAQ bit_offset=ff size_of_daq_element=2 address_extension=3 address=12345601",
		"WRITE_DAQ bit_offset=ff size_of_daq_element=5 address_extension=3 address=12345678",
		"SET_DAQ_PTR daq_list_num=5 odt_num=1 odt_entry_num=0",
		"WRITE_DAQ bit_offset=ff size_of_daq_element=3 address_extension=3 address=1234567d",
		"TRANSPORT_LAYER_CMD sub_command_code=fe daq_list_number=5",
		"SET_DAQ_LIST_MODE mode=0 daq_list_num=5 event_channel_num=102 transmission_rate_prescaler=1 daq_list_prio=0",
		"START_STOP_DAQ_LIST mode=2 daq_list_number=5",
		"START_STOP_SYNCH mode=1",
		"SET_MTA address_extension=3 address=12345610",
		"UPLOAD nr_of_data_elements=7",
		"UPLOAD nr_of_data_elements=2",
		"SET_MTA address_extension=3 address=12345620",
		"BUILD_CHECKSUM block_size=104",
		"GET_ID identification_type=5",
		"START_STOP_SYNCH mode=0",
		"DISCONNECT",
	}
	for _, order := range []string{"little", "big"} {
		settings := DefaultSettings()
		settings.KeyCommand, settings.Event, settings.AddressExtension = rotator, 0x0102, 3
		w := newWire(settings, Device{BigEndian: order == "big"})
		w.locked = true
		// This slave has five static lists before the dynamic one, and accepts every DAQ command.
		w.tamper = func(last command, frame *can.Frame) bool {
			if last == cmdProcessorInfo {
				frame.Data[6] = 5
			} else if frame.Data[0] == packetError {
				frame.SetPayload([]byte{packetReply, 0})
			}
			return true
		}
		w.mustStart(t, Block{ramStart + 1, 2}, Block{ramStart + 0x78, 8})
		_, uploadErr := w.master.Upload(t.Context(), Block{ramStart + 0x10, 9})
		_, checksumErr := w.master.Checksum(t.Context(), Block{ramStart + 0x20, 0x104})
		_, epkErr := w.master.EPK(t.Context())
		if err := errors.Join(uploadErr, checksumErr, epkErr, w.master.Disconnect(t.Context())); err != nil {
			t.Fatal(err)
		}
		var frames bytes.Buffer
		for _, packet := range w.commands {
			fmt.Fprintf(&frames, "%X\n", packet)
		}
		scapy := exec.CommandContext(t.Context(), "/usr/bin/python3", "testdata/decode.py", order)
		scapy.Stdin, scapy.Stderr = &frames, os.Stderr
		output, err := scapy.Output()
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, strings.Split(strings.TrimSpace(string(output)), "\n")); diff != "" {
			t.Errorf("%s-endian: %s", order, diff)
		}
	}
}
