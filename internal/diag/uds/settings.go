package uds

import (
	"errors"
	"fmt"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/diag/isotp"
	"edrbench/internal/input"
)

// Settings says how to talk to one ECU. The numbers are ints so that Validate sees a value too big for a byte.
type Settings struct {
	RequestID    uint32 `json:"request_id"`
	ResponseID   uint32 `json:"response_id"`
	FunctionalID uint32 `json:"functional_id"`
	// Functional sends the requests that fit one frame to FunctionalID.
	Functional bool `json:"functional"`
	// ExtendedIDs makes every id a 29-bit one. An id above 0x7FF always is.
	ExtendedIDs bool `json:"extended_ids"`
	// ExtendedAddressing starts each frame with one of the three address bytes.
	ExtendedAddressing bool `json:"extended_addressing"`
	RequestAddress     int  `json:"request_address"`
	ResponseAddress    int  `json:"response_address"`
	FunctionalAddress  int  `json:"functional_address"`

	FD            bool          `json:"fd"`
	BitRateSwitch bool          `json:"bit_rate_switch"`
	Padding       int           `json:"padding"`
	BlockSize     int           `json:"block_size"`
	STmin         time.Duration `json:"st_min"`
	NAs           time.Duration `json:"n_as"`
	NBs           time.Duration `json:"n_bs"`
	NCr           time.Duration `json:"n_cr"`
	MaxWaits      int           `json:"max_waits"`
	MaxLength     int           `json:"max_length"`

	// P2 and P2Star are the least that is allowed; an ECU may announce more. Margin is added to both.
	P2     time.Duration `json:"p2"`
	P2Star time.Duration `json:"p2_star"`
	Margin time.Duration `json:"margin"`
	// Timeout limits one request and its reply, however often the ECU asks for more time.
	Timeout time.Duration `json:"timeout"`
	// LateReply is how long the reply to a request that was given up is awaited before the next one.
	LateReply   time.Duration `json:"late_reply"`
	BusyRetries int           `json:"busy_retries"`
	BusyPause   time.Duration `json:"busy_pause"`
	Rereads     int           `json:"rereads"`

	// Session is entered before reading; 0 is none.
	Session int `json:"session"`
	// TesterPresent is the interval of the keep-alive; 0 sends none.
	TesterPresent time.Duration `json:"tester_present"`
	// S3 is the idle time after which the ECU is taken to have left its session.
	S3        time.Duration `json:"s3"`
	Security  Security      `json:"security"`
	ResetType int           `json:"reset_type"`
	// ResetTime is the pause between the reply to a reset and asking whether the ECU is back.
	ResetTime time.Duration `json:"reset_time"`
}

// Security says how to unlock the ECU.
type Security struct {
	// Level is the odd sub-function that asks for the seed before reading; 0 is none.
	Level int `json:"level"`
	// KeyCommand gets the level and the seed in hex as two more arguments, and prints the key in hex.
	KeyCommand []string      `json:"key_command"`
	KeyTimeout time.Duration `json:"key_timeout"`
	// Delay is how long to keep asking for a seed while the ECU says that it is too early.
	Delay time.Duration `json:"delay"`
	// AllowBadEcho accepts a reply that names another level than the request.
	AllowBadEcho bool `json:"allow_bad_echo"`
}

const (
	maxByte        = 0xFF
	maxIdentifier  = 0xFFFF
	maxSubFunction = 0x7F
	maxLevel       = 0x7D
	maxRetries     = 100
	maxTime        = time.Hour
)

// DefaultSettings is the GB 39732 set-up: physical 11-bit addressing, no session and no security.
func DefaultSettings() Settings {
	return Settings{
		RequestID: 0x7F1, ResponseID: 0x7F9, FunctionalID: 0x7DF,
		BitRateSwitch: true,
		NAs:           time.Second, NBs: time.Second, NCr: time.Second,
		MaxWaits: 16, MaxLength: 1 << 16,
		P2: 50 * time.Millisecond, P2Star: 5 * time.Second, Margin: 200 * time.Millisecond,
		Timeout: 30 * time.Second, LateReply: time.Second,
		BusyRetries: 10, BusyPause: 200 * time.Millisecond, Rereads: 3,
		TesterPresent: 2 * time.Second, S3: 5 * time.Second,
		Security:  Security{KeyTimeout: 4 * time.Second, Delay: 12 * time.Second},
		ResetType: ResetHard, ResetTime: time.Second,
	}
}

// Validate reports every bad value, by its key.
func (s Settings) Validate() error {
	return errors.Join(
		s.validateAddresses(),
		input.InRange("padding", s.Padding, 0, maxByte),
		input.InRange("block_size", s.BlockSize, 0, maxByte),
		input.InRange("st_min", s.STmin, 0, isotp.MaxSTmin),
		input.InRange("n_as", s.NAs, time.Millisecond, maxTime),
		input.InRange("n_bs", s.NBs, time.Millisecond, maxTime),
		input.InRange("n_cr", s.NCr, time.Millisecond, maxTime),
		input.Require(s.NCr <= 0 || s.STmin < s.NCr, "st_min must be shorter than n_cr"),
		input.InRange("max_waits", s.MaxWaits, 0, maxByte),
		input.InRange("max_length", s.MaxLength, can.MaxFDLen, isotp.MaxLength),
		input.InRange("p2", s.P2, time.Millisecond, maxTime),
		input.InRange("p2_star", s.P2Star, time.Millisecond, maxTime),
		input.InRange("margin", s.Margin, 0, maxTime),
		input.InRange("timeout", s.Timeout, time.Millisecond, maxTime),
		input.Require(s.Timeout >= max(s.P2, s.P2Star), "timeout must not be shorter than p2 or p2_star"),
		input.InRange("late_reply", s.LateReply, 0, maxTime),
		input.InRange("busy_retries", s.BusyRetries, 0, maxRetries),
		input.InRange("busy_pause", s.BusyPause, 0, maxTime),
		input.InRange("rereads", s.Rereads, 0, maxRetries),
		input.InRange("session", s.Session, 0, maxSubFunction),
		input.InRange("tester_present", s.TesterPresent, 0, maxTime),
		input.InRange("s3", s.S3, time.Millisecond, maxTime),
		input.Require(s.TesterPresent < s.S3, "tester_present must be shorter than s3"),
		validateLevel("security.level", s.Security.Level),
		input.Require(s.Security.Level == 0 || len(s.Security.KeyCommand) > 0, "security.level needs security.key_command"),
		validateCommand("security.key_command", s.Security.KeyCommand),
		input.InRange("security.key_timeout", s.Security.KeyTimeout, time.Millisecond, maxTime),
		input.InRange("security.delay", s.Security.Delay, 0, maxTime),
		input.InRange("reset_type", s.ResetType, 1, maxSubFunction),
		input.InRange("reset_time", s.ResetTime, 0, maxTime),
	)
}

func (s Settings) validateAddresses() error {
	id := func(key string, id can.ID) error {
		if err := id.Validate(); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		return nil
	}
	return errors.Join(
		id("request_id", s.RequestCANID()),
		id("response_id", s.ResponseCANID()),
		id("functional_id", s.FunctionalCANID()),
		input.Require(s.RequestID != s.ResponseID, "request_id and response_id must differ"),
		input.Require(s.FunctionalID != s.ResponseID, "functional_id and response_id must differ"),
		input.InRange("request_address", s.RequestAddress, 0, maxByte),
		input.InRange("response_address", s.ResponseAddress, 0, maxByte),
		input.InRange("functional_address", s.FunctionalAddress, 0, maxByte),
		input.Require(s.ExtendedAddressing || s.RequestAddress|s.ResponseAddress|s.FunctionalAddress == 0,
			"request_address, response_address and functional_address need extended_addressing: true"),
	)
}

func validateLevel(key string, level int) error {
	if level != 0 && (level%2 != 1 || level > maxLevel) {
		return fmt.Errorf("%s must be the odd number, from 1 to %d, that asks for the seed, not %d", key, maxLevel, level)
	}
	return nil
}

func validateCommand(key string, command []string) error {
	return input.Require(len(command) == 0 || command[0] != "", key+" must start with a program")
}

// RequestCANID is the id of physical requests and of our flow control.
func (s Settings) RequestCANID() can.ID { return s.canID(s.RequestID) }

// ResponseCANID is the id on which the ECU answers.
func (s Settings) ResponseCANID() can.ID { return s.canID(s.ResponseID) }

// FunctionalCANID is the id of functional requests.
func (s Settings) FunctionalCANID() can.ID { return s.canID(s.FunctionalID) }

func (s Settings) canID(value uint32) can.ID {
	return can.ID{Value: value, Extended: s.ExtendedIDs || value > can.MaxStandardID}
}

type addresses struct{ request, response, functional isotp.Address }

func (s Settings) addresses() addresses {
	address := func(id can.ID, prefix int) isotp.Address {
		return isotp.Address{ID: id, Prefixed: s.ExtendedAddressing, Prefix: byte(prefix)}
	}
	return addresses{
		request:    address(s.RequestCANID(), s.RequestAddress),
		response:   address(s.ResponseCANID(), s.ResponseAddress),
		functional: address(s.FunctionalCANID(), s.FunctionalAddress),
	}
}

func (s Settings) transport() isotp.Config {
	return isotp.Config{
		FD: s.FD, BitRateSwitch: s.BitRateSwitch, Padding: byte(s.Padding),
		NAs: s.NAs, NBs: s.NBs, NCr: s.NCr, MaxWaits: s.MaxWaits, MaxLength: s.MaxLength,
	}
}

func (s Settings) flow() isotp.Flow { return isotp.Flow{BlockSize: uint8(s.BlockSize), STmin: s.STmin} }
