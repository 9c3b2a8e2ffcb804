package uds

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"edrbench/internal/diag/isotp"
)

const (
	// plainData asks for neither compression nor encryption.
	plainData = 0x00
	// fourByteFields says that the address and the size take four bytes each.
	fourByteFields = 0x44
	// blockHeader is the length of the service and the counter that start a block.
	blockHeader = 2
)

// Upload runs the steps, and then reads memory with the services 0x35, 0x36 and 0x37.
func (c *Client) Upload(ctx context.Context, address, size uint32, first ...Step) ([]byte, error) {
	for rereads := 0; ; rereads++ {
		if err := c.endUpload(ctx); err != nil {
			return nil, err
		}
		data, err := c.afterSteps(ctx, first, func() ([]byte, error) { return c.transfer(ctx, address, size) })
		// Not every ECU sends a block twice, so the whole upload starts again.
		if errors.Is(err, isotp.ErrBroken) && rereads < c.settings.Rereads {
			c.pace.failed()
			continue
		}
		return data, err
	}
}

func (c *Client) transfer(ctx context.Context, address, size uint32) ([]byte, error) {
	request := []byte{ServiceRequestUpload, plainData, fourByteFields}
	_, err := c.Request(ctx, binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(request, address), size))
	if c.uploading = !IsRefusal(err); err != nil {
		return nil, err
	}
	var data []byte
	for counter := byte(1); len(data) < int(size); counter++ {
		block, err := c.Request(ctx, []byte{ServiceTransferData, counter})
		if err == nil && len(block) == blockHeader {
			err = errors.New("the ECU sent an empty block")
		}
		if err != nil {
			return nil, fmt.Errorf("after %d of %d bytes of the upload: %w", len(data), size, err)
		}
		data = append(data, block[blockHeader:]...)
	}
	// An ECU may fill up its last block.
	return data[:size], c.endUpload(ctx)
}

// endUpload closes an upload that may be open. The ECU would refuse the next one, which could pass for an empty slot.
func (c *Client) endUpload(ctx context.Context) error {
	if !c.uploading {
		return nil
	}
	_, err := c.Request(ctx, []byte{ServiceTransferExit})
	if IsRefusal(err) {
		// Entering a session ends any transfer.
		if err = c.enter(ctx, max(c.settings.Session, SessionDefault)); IsRefusal(err) {
			err = nil
		}
	}
	c.uploading = err != nil
	return err
}
