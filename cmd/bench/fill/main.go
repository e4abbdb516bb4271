// Fill puts files of events straight into the store of a data folder, so that years of history need not pass through a service first.
//
//	fill DATA FILE...
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/store"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: fill DATA FILE...")
	}
	if err := fill(context.Background(), os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

// fill stores the events in the order of the files, some thousands at a time, as a service does while it is sent history.
func fill(ctx context.Context, data string, files []string) error {
	history, err := store.Open(ctx, data)
	if err != nil {
		return err
	}
	relay := ingest.Relay{Submit: func(b ingest.Batch) error {
		if len(b.Rejections) > 0 {
			return errors.New(b.Rejections[0].Reason)
		}
		for i := range b.Events {
			b.Events[i].Received = b.Events[i].Time
		}
		return history.Append(ctx, store.Batch{Events: b.Events})
	}}
	err = new(ingest.Reader).ReadFiles(ctx, files, &relay)
	return errors.Join(err, relay.Flush(), history.Close())
}
