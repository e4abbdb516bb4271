package service

import (
	"context"
	"errors"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/service/learning"
	"github.com/wardcast/wardcast/stream"
)

func (s *Service) newLoop() *learning.Loop {
	p := s.Stream
	return &learning.Loop{
		Every: s.options.Config.Learning.Every.Duration(), Train: s.options.Trainer,
		Now: p.Clock.Now, Config: p.Config, Store: s.Store, Bucket: p.Bucket("learning"), Readings: p.Queries.Readings,
		Stored: func(ctx context.Context) error { return errors.Join(p.Log.Settle(ctx), p.Outputs.Stored(ctx)) },
	}
}

// feedLog is the log as HTTP reaches it. In step, it lets the loop hold events back.
type feedLog struct {
	*stream.Log
	loop   *learning.Loop
	inStep bool
}

func (f feedLog) Submit(ctx context.Context, events []clinical.Event, rejections []clinical.Rejection) error {
	if !f.inStep {
		return f.Log.Submit(ctx, events, rejections)
	}
	if err := f.loop.InStep(ctx, events, func(some []clinical.Event) error { return f.Log.Submit(ctx, some, nil) }); err != nil {
		return err
	}
	return f.Log.Submit(ctx, nil, rejections)
}
