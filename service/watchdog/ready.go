package watchdog

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// heartbeatInterval separates the checks of readiness.
const heartbeatInterval = 30 * time.Second

// Heartbeat checks regularly that an event would page, and each time that it would, fetches an
// outside watcher's address, if there is one. The watcher raises the alarm when the requests stop.
func Heartbeat(ctx context.Context, ready func(context.Context) error, watcher func() string) error {
	guard(ctx, heartbeatInterval, "paging", func(ctx context.Context) error {
		address := watcher()
		if err := ready(ctx); err != nil || address == "" {
			return err
		}
		return beat(ctx, address)
	})
	return nil
}

// beat does not quote the address in its error, as it may hold a secret.
func beat(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.New("heartbeat_url is malformed")
	}
	reply, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("heartbeat: %w", failure.Err)
	}
	defer reply.Body.Close()
	if reply.StatusCode/100 != 2 {
		return fmt.Errorf("heartbeat: the watcher answered %d", reply.StatusCode)
	}
	return nil
}
