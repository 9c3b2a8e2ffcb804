package fleet

import (
	"testing"

	"github.com/nats-io/nats.go"

	"edrbench/internal/trial"
)

func TestAClientNeedsTLSBeyondLoopback(t *testing.T) {
	for address, secure := range map[string]bool{
		"nats://127.0.0.1:1": false, "localhost:1": false, "nats://[::1]:1": false,
		"nats://lab.example:1": true, "192.0.2.1:1": true, "nats://127.0.0.1:1, nats://lab.example:1": true, "nats://127.0.0.1@lab.example:1": true,
	} {
		options, _, err := Access{Address: address}.clientOptions()
		var applied nats.Options
		for _, option := range options {
			_ = option(&applied)
		}
		if err != nil || applied.Secure != secure {
			t.Errorf("%s: TLS is %v, error %v", address, applied.Secure, err)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	packed, _ := new(packer).pack(trial.Delivery{Runs: []*trial.Run{{Frames: []byte("frames")}}})
	f.Add(packed)
	packed, _ = new(packer).pack(trial.Delivery{Runs: []*trial.Run{nil}})
	f.Add(packed)
	f.Fuzz(func(t *testing.T, packed []byte) {
		delivery, err := unpackDelivery(packed)
		for _, run := range delivery.Runs {
			if err == nil && run == nil {
				t.Error("a delivery without its trial was taken")
			}
		}
	})
}
