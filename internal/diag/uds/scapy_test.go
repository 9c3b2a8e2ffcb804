//go:build peers

package uds

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestScapyDecodesOurRequests(t *testing.T) {
	ecu := new(guarded)
	b := serve(t, guardedSettings(rightKey), func(now time.Duration, request []byte) Reply {
		if starts(request, "31 03") {
			return positive(request, 0x80)
		}
		return ecu.handle(now, request)
	})
	b.wantRead(newestDID, []byte{0x2A})
	err := b.Run(t.Context(), []Step{
		{Routine: &Routine{ID: 0xE210, Arguments: "01 02", Until: "80"}},
		{Write: &Write{DID: 0x4100, Data: "00112233445566778899AABBCCDDEEFF"}},
		{Wait: 3 * time.Second},
		{ClearDTCs: true},
		{Reset: true},
	})
	if err != nil {
		t.Fatal(err)
	}
	b.wantScapy([]string{
		"DiagnosticSessionControl diagnosticSessionType=3",
		"SecurityAccess securityAccessType=11",
		"SecurityAccess securityAccessType=12 securityKey=0abc11",
		"ReadDataByIdentifier identifiers=fa13",
		"RoutineControl routineControlType=1 routineIdentifier=e210 Raw load=0102",
		"RoutineControl routineControlType=3 routineIdentifier=e210",
		"WriteDataByIdentifier dataIdentifier=4100 Raw load=00112233445566778899aabbccddeeff",
		"TesterPresent subFunction=80",
		"ClearDiagnosticInformation groupOfDTCHighByte=ff groupOfDTCMiddleByte=ff groupOfDTCLowByte=ff",
		"ECUReset resetType=1",
		"TesterPresent subFunction=0",
	})
}

func TestScapyDecodesOurUpload(t *testing.T) {
	b := serve(t, DefaultSettings(), (&memory{data: pattern(recordLen, 0), block: 400}).handle)
	if _, err := b.Upload(t.Context(), 0x80123400, recordLen); err != nil {
		t.Fatal(err)
	}
	b.wantScapy([]string{
		"RequestUpload dataFormatIdentifier=0 memorySizeLen=4 memoryAddressLen=4 memoryAddress4=80123400 memorySize4=304",
		"TransferData blockSequenceCounter=1",
		"TransferData blockSequenceCounter=2",
		"RequestTransferExit",
	})
}

func (b *bench) wantScapy(want []string) {
	t := b.tb
	t.Helper()
	var frames bytes.Buffer
	for _, event := range b.sent {
		fmt.Fprintf(&frames, "%X\n", event.Frame.Payload())
	}
	scapy := exec.CommandContext(t.Context(), "/usr/bin/python3", "testdata/decode.py")
	scapy.Stdin, scapy.Stderr = &frames, os.Stderr
	output, err := scapy.Output()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, strings.Split(strings.TrimSpace(string(output)), "\n")); diff != "" {
		t.Error(diff)
	}
}
