package uds

import (
	"testing"
	"time"
)

func TestOnlyTheECUsAddressingIsAnswered(t *testing.T) {
	onlyRecords := func(now time.Duration, request []byte) Reply {
		if request[0] != ServiceReadData {
			return Reply{}
		}
		return recorder(now, request)
	}
	for want, ids := range map[string][3]uint32{
		"request_id: 0x7F1, response_id: 0x7F9":                                                        {0x7F1, 0x7F9, 0x600},
		"request_id: 0x720, response_id: 0x728, functional: true, functional_id: 0x7DF":                {0x720, 0x728, 0x7DF},
		"request_id: 0x18DA15F1, response_id: 0x18DAF115, functional: true, functional_id: 0x18DBFFF1": {0x18DA15F1, 0x18DAF115, 0x18DBFFF1},
	} {
		for _, handler := range []handlerFunc{recorder, onlyRecords} {
			s := DefaultSettings()
			s.RequestID, s.ResponseID, s.FunctionalID = ids[0], ids[1], ids[2]
			b, got := serve(t, s, handler), ""
			for _, addressing := range Addressings() {
				answered, err := addressing.Try(t.Context(), b.port)
				if err != nil {
					t.Fatal(err)
				}
				for _, id := range answered {
					got += addressing.Keys(id)
				}
			}
			if got != "diagnostics: {"+want+"}" {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}
