package main

import (
	"context"
	"errors"
	"fmt"
	"os"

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

type checkCommand struct {
	storage
	Path   string `arg:"" optional:"" help:"A backup, or a data folder in place of --data."`
	Repair bool   `help:"Mend a stopped service's data from what survives, and accept the loss of the rest. With a backup, use restore."`
}

func (c *checkCommand) Run(ctx context.Context) error {
	report, err := c.check(ctx)
	if report != "" {
		fmt.Println(report)
	}
	return err
}

func (c *checkCommand) check(ctx context.Context) (string, error) {
	if c.Path != "" {
		switch info, err := os.Stat(c.Path); {
		case err != nil:
			return "", err
		case info.IsDir():
			c.Data = c.Path
		case c.Repair:
			return "", errors.New("a backup cannot be repaired; use an earlier one")
		default:
			return service.CheckBackup(c.Path)
		}
	}
	var options service.Options
	if err := c.apply(&options); err != nil {
		return "", err
	}
	if c.Repair {
		return service.Repair(ctx, options)
	}
	return service.Check(ctx, options)
}
