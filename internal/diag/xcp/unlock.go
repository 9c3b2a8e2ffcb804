package xcp

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strings"

	"edrbench/internal/hook"
)

func (m *Master) unlock(ctx context.Context) error {
	status, err := m.request(ctx, cmdGetStatus)
	switch {
	case err != nil || status[2]&resourceDAQ == 0:
		return err
	case m.keyRefusal != nil:
		return m.keyRefusal
	case len(m.settings.KeyCommand) == 0:
		return fmt.Errorf("%w: it asks for a key, so set xcp.key_command", ErrKey)
	}
	seed, err := m.seed(ctx)
	if err != nil || len(seed) == 0 {
		return err
	}
	key, err := m.key(ctx, seed)
	if err != nil {
		return err
	}
	var reply []byte
	for len(key) > 0 && err == nil {
		part := key[:min(len(key), m.commandSize-2)]
		reply, err = m.request(ctx, cmdUnlock, append([]byte{byte(len(key))}, part...)...)
		key = key[len(part):]
	}
	if _, refused := errors.AsType[*RefusalError](err); refused || err == nil && reply[1]&resourceDAQ != 0 {
		m.keyRefusal = fmt.Errorf("%w: it did not accept the key from xcp.key_command", ErrKey)
		return m.keyRefusal
	}
	return err
}

// seed gathers the parts of the seed, each of which tells how many bytes remain.
func (m *Master) seed(ctx context.Context) ([]byte, error) {
	var seed []byte
	for mode, length := byte(0), 0; mode == 0 || len(seed) < length; mode = 1 {
		reply, err := m.request(ctx, cmdGetSeed, mode, resourceDAQ)
		if err != nil {
			return nil, err
		}
		if mode == 0 {
			length = int(reply[1])
		}
		size := min(length-len(seed), m.commandSize-2)
		if int(reply[1]) != length-len(seed) || len(reply) < 2+size {
			return nil, errors.New("the parts of the XCP seed do not add up to its length")
		}
		seed = append(seed, reply[2:][:size]...)
	}
	return seed, nil
}

func (m *Master) key(ctx context.Context, seed []byte) ([]byte, error) {
	output, err := hook.Run(ctx, m.settings.KeyCommand, m.settings.KeyTimeout, fmt.Sprintf("%02X", resourceDAQ), fmt.Sprintf("%X", seed))
	if err != nil {
		return nil, fmt.Errorf("%w: xcp.key_command: %w", ErrKey, err)
	}
	key, err := hex.DecodeString(strings.TrimPrefix(strings.ToLower(strings.Join(strings.Fields(string(output)), "")), "0x"))
	if err != nil || len(key) == 0 || len(key) > math.MaxUint8 {
		// The output may be a secret, so it stays out of the logs.
		return nil, fmt.Errorf("%w: xcp.key_command must print a key of 1 to 255 bytes in hex and nothing else", ErrKey)
	}
	return key, nil
}
