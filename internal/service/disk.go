package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shirou/gopsutil/v4/disk"
)

// diskReserve is kept free for alerts, acknowledgements and checkpoints, or a tenth of a small disk.
const diskReserve = 512 << 20

// guardDisk turns senders away before the embedded server's disk is full, since paging would stop with it.
func (s *Service) guardDisk(ctx context.Context) error {
	every(ctx, time.Second, "disk", func(ctx context.Context) error {
		usage, err := disk.UsageWithContext(ctx, s.options.Data)
		if err != nil {
			return err
		}
		var full error
		if usage.Free < min(diskReserve, usage.Total/10) {
			full = fmt.Errorf("the service's disk has only %d MB free", usage.Free/1e6)
		}
		return errors.Join(full, s.Stream.Refuse(ctx, full))
	})
	return nil
}
