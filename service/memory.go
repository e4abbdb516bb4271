package service

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/wardcast/wardcast/service/watchdog"
)

// garbageRoom is how much garbage may build up between collections. Go's default is as
// much as is live: too little for a small service to be quick, and double for a large one.
const garbageRoom = 768 << 20

// paceCollector keeps to garbageRoom, within limits, unless GOGC says otherwise.
func paceCollector(ctx context.Context) error {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	watchdog.Every(ctx, time.Second, "memory", func(context.Context) error {
		metrics.Read(live)
		debug.SetGCPercent(int(min(max(100*garbageRoom/(live[0].Value.Uint64()+1), 25), 200)))
		return nil
	})
	return nil
}
