package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/wardcast/wardcast/stream"
)

// diskReserve is kept free for alerts, acknowledgements and checkpoints, or a tenth of a small disk.
const diskReserve = 512 << 20

// guardDisk turns senders away before the embedded server's disk is full, since paging would stop with it.
// If something else fills it all the same, the process ends once there is room, so that it is started afresh.
func (s *Service) guardDisk(ctx context.Context, embedded *stream.Server) (broken error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	every(ctx, time.Second, "disk", func(ctx context.Context) error {
		usage, err := disk.UsageWithContext(ctx, s.options.Data)
		if err != nil {
			return err
		}
		var full error
		if usage.Free < min(diskReserve, usage.Total/10) {
			full = fmt.Errorf("the service's disk has only %d MB free", usage.Free/1e6)
		} else if broken = embedded.Broken(); broken != nil {
			stop()
		}
		return errors.Join(full, s.Stream.Refuse(ctx, full))
	})
	return broken
}
