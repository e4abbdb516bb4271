package stream

import (
	"context"
	"encoding/json"

	"github.com/nats-io/nats.go"
)

// Answer replies in JSON to other programs' requests on a subject, until the
// context ends. One process answers each. A failure is {"error": "…", "code": "…"}.
func Answer(ctx context.Context, conn *nats.Conn, subject string, answer func(context.Context, []byte) (any, error)) error {
	respond := func(to *nats.Msg, value any) error {
		data, err := json.Marshal(value)
		if err != nil {
			return err
		}
		return to.Respond(data)
	}
	sub, err := conn.QueueSubscribe(subject, "wardcast", func(request *nats.Msg) {
		value, err := answer(ctx, request.Data)
		if err == nil {
			err = respond(request, value)
		}
		if err != nil {
			_ = respond(request, map[string]string{"error": err.Error(), "code": codeOf(err)}) // if this is lost too, the asker times out
		}
	})
	if err != nil {
		return err
	}
	<-ctx.Done()
	return sub.Unsubscribe()
}
