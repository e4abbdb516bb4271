package service

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Between collections, garbage may build up to garbageRoom and garbagePercent of what is live. Go's
// default is as much as is live: too little for a small service to be quick, and double for a large one.
const garbageRoom, garbagePercent = 256 << 20, 25

// paceCollector keeps to that, or to twice what is live if that is less, unless GOGC says otherwise.
func paceCollector(ctx context.Context) error {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	every(ctx, time.Second, "memory", func(context.Context) error {
		metrics.Read(live)
		debug.SetGCPercent(int(min(garbagePercent+100*garbageRoom/(live[0].Value.Uint64()+1), 200)))
		return nil
	})
	return nil
}
