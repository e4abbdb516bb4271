// Package parallel spreads independent pieces of work over the cores.
package parallel

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls do(0) to do(n-1), in no set order, and returns when all have
// returned. Calls may be nested. The result is the same at any core count as
// long as each call writes only to what is its own.
func For(n int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var helpers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}

// Map returns do(0) to do(n-1), worked out as by [For].
func Map[T any](n int, do func(i int) T) []T {
	results := make([]T, n)
	For(n, func(i int) { results[i] = do(i) })
	return results
}

// Try is [For] for work that can fail. After a failure it starts no more calls,
// and it returns the first of the errors met, by index.
func Try(n int, do func(i int) error) error {
	var failed atomic.Bool
	errs := make([]error, n)
	For(n, func(i int) {
		if !failed.Load() {
			errs[i] = do(i)
			if errs[i] != nil {
				failed.Store(true)
			}
		}
	})
	return cmp.Or(errs...)
}
