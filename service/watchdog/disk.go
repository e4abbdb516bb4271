package watchdog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/shirou/gopsutil/v4/disk"
)

// diskReserve is kept free for alerts, acknowledgements and checkpoints, or a tenth of a small disk.
const diskReserve = 512 << 20

// Disk calls refuse with a reason before the disk under dir is full, since paging would stop with it, and otherwise with nil.
// If writeFailure reports that it filled all the same, Disk returns that once there is room, so that the process can restart.
func Disk(ctx context.Context, dir string, refuse func(context.Context, error) error, writeFailure func() error) (broken error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	guard(ctx, time.Second, "disk", func(ctx context.Context) error {
		usage, err := disk.UsageWithContext(ctx, dir)
		if err != nil {
			return err
		}
		var full error
		if usage.Free < min(diskReserve, usage.Total/10) {
			full = fmt.Errorf("the service's disk has only %d MB free", usage.Free/1e6)
		} else {
			broken = writeFailure()
		}
		if broken != nil {
			stop()
		}
		return errors.Join(full, refuse(ctx, full))
	})
	return broken
}
