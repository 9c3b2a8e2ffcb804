package uds

import (
	"strings"
	"testing"
	"time"

	"edrbench/internal/can"
)

func TestBadSettingIsNamed(t *testing.T) {
	for want, spoil := range map[string]func(*Settings){
		"request_id: CAN id 0x20000000":             func(s *Settings) { s.RequestID = 1 << 29 },
		"request_id and response_id must differ":    func(s *Settings) { s.ResponseID = s.RequestID },
		"need extended_addressing":                  func(s *Settings) { s.RequestAddress = 1 },
		"padding must be from 0 to 255, not 256":    func(s *Settings) { s.Padding = 256 },
		"st_min must be from 0s to 127ms":           func(s *Settings) { s.STmin = time.Second },
		"n_cr must be from 1ms":                     func(s *Settings) { s.NCr = 1000 },
		"max_length must be from 64 to 1048576":     func(s *Settings) { s.MaxLength = 1 << 30 },
		"timeout must not be shorter":               func(s *Settings) { s.Timeout = time.Second },
		"tester_present must be shorter than s3":    func(s *Settings) { s.TesterPresent = time.Minute },
		"security.level needs security.key_command": func(s *Settings) { s.Security.Level = 1 },
		"security.level must be the odd number":     func(s *Settings) { s.Security.Level = -1 },
	} {
		s := DefaultSettings()
		spoil(&s)
		if _, err := NewClient(nil, s); !strings.Contains(errorText(err), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func TestLargeIDImplies29Bits(t *testing.T) {
	s := DefaultSettings()
	s.RequestID = 0x18DA58F1
	if s.RequestCANID() != (can.ID{Value: 0x18DA58F1, Extended: true}) || s.FunctionalCANID() != (can.ID{Value: 0x7DF}) {
		t.Errorf("ids %v and %v", s.RequestCANID(), s.FunctionalCANID())
	}
}
