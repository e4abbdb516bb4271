package service

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/wardcast/wardcast/service/watchdog"
)

// Between collections, Go lets as much garbage build up as is live. That is too little for a small process to be quick, and
// doubles a large one. A collection only reads what holds pointers, so the garbage may be as much as that, between these amounts.
const leastGarbage, mostGarbage = 128 << 20, 768 << 20

// PaceCollector keeps to those amounts, within limits, until ctx ends, unless GOGC says otherwise.
func PaceCollector(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	watchdog.Every(ctx, time.Second, "memory", func(context.Context) error {
		metrics.Read(heap)
		held, scanned := heap[0].Value.Uint64()+1, heap[1].Value.Uint64()
		room := min(max(scanned, leastGarbage), mostGarbage)
		debug.SetGCPercent(int(min(max(100*room/held, 25), 200)))
		return nil
	})
}
