package main

import (
	"context"
	"fmt"

	"github.com/wardcast/wardcast/service"
)

type backupCommand struct {
	storage
	File string `arg:"" help:"The archive to write. It holds patients' records and is not encrypted."`
}

func (c *backupCommand) Run(ctx context.Context) error {
	var options service.Options
	if err := c.apply(&options); err != nil {
		return err
	}
	return service.Backup(ctx, options, c.File)
}

type restoreCommand struct {
	storage
	File string `arg:"" help:"An archive from backup."`
}

func (c *restoreCommand) Run(ctx context.Context) error {
	var options service.Options
	if err := c.apply(&options); err != nil {
		return err
	}
	done, err := service.Restore(ctx, options, c.File)
	if err == nil {
		fmt.Println(done)
	}
	return err
}
