package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/wardcast/wardcast/forecast/starter"
	"github.com/wardcast/wardcast/service"
	"github.com/wardcast/wardcast/service/config"
	"github.com/wardcast/wardcast/service/learning"
	"github.com/wardcast/wardcast/triage"
)

type serveCommands struct {
	Demo    demoCommand    `cmd:"" help:"Run the whole service on a simulated hospital."`
	Serve   serveCommand   `cmd:"" help:"Run the service."`
	Backup  backupCommand  `cmd:"" help:"Save all that a service keeps, while it runs or not."`
	Restore restoreCommand `cmd:"" help:"Load a backup for a service that is stopped."`
	Lesson  lessonCommand  `cmd:"" hidden:"" help:"Adapt a model for the service that started this process."`
	Check   checkCommand   `cmd:"" help:"Verify a data folder or a backup, and say what to do about damage."`
}

// listening are the flags that serve and demo share.
type listening struct {
	Listen     string `default:"127.0.0.1:8080" placeholder:"ADDR" help:"Address for the API and the pages (${default})."`
	NATSListen string `name:"nats-listen" placeholder:"ADDR" help:"Address of the embedded NATS server (127.0.0.1:4222, or a free port if that is taken)."`
	MLLP       string `placeholder:"ADDR" help:"Address on which to take HL7 v2."`
	Webhook    string `placeholder:"URL" help:"Post every notification here, signed with WARDCAST_WEBHOOK_SECRET if that is set."`
}

func (l listening) options(data string) service.Options {
	return service.Options{
		Data: data, Listen: l.Listen, NATSListen: l.NATSListen, MLLP: l.MLLP, Webhook: l.Webhook,
		AdminToken: os.Getenv("WARDCAST_TOKEN"), WebhookSecret: os.Getenv("WARDCAST_WEBHOOK_SECRET"),
	}
}

// storage are the flags that say where a service keeps things.
type storage struct {
	Data       string `default:"wardcast-data" placeholder:"DIR" help:"Folder for the log, checkpoints and history (${default})."`
	Config     string `placeholder:"FILE" help:"The configuration."`
	NATS       string `env:"WARDCAST_NATS" placeholder:"URL" help:"Use an outside NATS server or cluster, not the embedded one."`
	ClickHouse string `name:"clickhouse" env:"WARDCAST_CLICKHOUSE" placeholder:"DSN" help:"Keep history in ClickHouse, not in SQLite."`
}

func (s storage) apply(options *service.Options) (err error) {
	options.Data, options.NATS, options.ClickHouse = s.Data, s.NATS, s.ClickHouse
	options.Config, err = config.Load(s.Config)
	return err
}

type serveCommand struct {
	storage
	listening
	Model       string   `placeholder:"FILE" help:"A model from train. Without it the one in force stays, and a new service takes the starter."`
	Triage      []string `placeholder:"FILE" help:"Models from triage fit, each named after its file."`
	Partitions  int      `placeholder:"N" help:"Partitions of a new log, and so the most processes that can share it (4)."`
	Clock       string   `enum:"wall,events" default:"wall" help:"Take the present from the wall or, to replay history, from the newest event."`
	PageReplay  bool     `help:"Page the configured channels even under --clock events."`
	Trial       bool     `help:"Run as a silent trial: record what would have paged, and send only test pages."`
	LearnInStep bool     `help:"Under --clock events, hold back what is sent while the service learns, as if time passed as slowly as in life."`
}

func (c *serveCommand) Run(ctx context.Context) (err error) {
	options := c.options(c.Data)
	options.Partitions, options.EventClock, options.PageReplay = c.Partitions, c.Clock == "events", c.PageReplay
	if c.LearnInStep && !options.EventClock {
		return errors.New("--learn-in-step holds events back, so it is only for --clock events")
	}
	program, err := os.Executable()
	if err != nil {
		return err
	}
	options.Trial, options.LearnInStep, options.Trainer = c.Trial, c.LearnInStep, learning.Apart(program, "lesson")
	options.Starter = starter.Model
	if err := c.apply(&options); err != nil {
		return err
	}
	if c.Model != "" {
		if options.Model, err = starter.Open(c.Model); err != nil {
			return err
		}
	}
	options.Hangups = make(chan os.Signal, 1)
	signal.Notify(options.Hangups, syscall.SIGHUP)
	options.Triage = map[string]*triage.Model{}
	for _, path := range c.Triage {
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		if options.Triage[name] != nil {
			return fmt.Errorf("two triage models are named %s", name)
		}
		if options.Triage[name], err = triage.Open(path); err != nil {
			return err
		}
	}
	s, err := service.Open(ctx, options)
	if err != nil {
		return err
	}
	return serve(ctx, s)
}

type lessonCommand struct{}

func (lessonCommand) Run(ctx context.Context) error { return learning.Serve(ctx, os.Stdin, os.Stdout) }

type demoCommand struct {
	Data string `placeholder:"DIR" help:"Folder in which to keep the hospital between runs (a temporary one)."`
	listening
	Seed uint64 `default:"1" help:"Seed of the simulation."`
	Beds int    `default:"120" help:"Size of the hospital."`
}

func (c *demoCommand) Run(ctx context.Context) (err error) {
	if c.Data == "" {
		if c.Data, err = os.MkdirTemp("", "wardcast-demo-"); err != nil {
			return err
		}
		defer os.RemoveAll(c.Data)
	}
	s, err := service.OpenDemo(ctx, c.options(c.Data), c.Seed, c.Beds)
	if err != nil {
		return err
	}
	fmt.Println("All patients here are simulated.")
	return serve(ctx, s)
}

func serve(ctx context.Context, s *service.Service) error {
	defer s.Close()
	welcome, err := s.Welcome(ctx)
	if err != nil {
		return err
	}
	fmt.Print(welcome)
	return s.Run(ctx)
}
