// Wardcast watches hospital wards: it forecasts each patient's course, pages
// clinicians and tells planners how many beds they will need.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"strings"
	"syscall"
	_ "time/tzdata" // hospitals name their zone, and a container may lack the database

	"github.com/alecthomas/kong"

	"github.com/wardcast/wardcast/internal/progress"
)

// meter shows the progress of the one command that a process runs.
var meter = progress.Start(os.Stderr)

// commands is the whole command line. Each group has its own file, and each
// command's Run method may take a context that ends on an interrupt.
type commands struct {
	serveCommands
	ingestCommands
	forecastCommands
	evaluateCommands
	triageCommands
	occupancyCommands
	alertCommands
	netCommands
	simulateCommands
	adminCommands
	systemCommands
	programFlags
}

type programFlags struct {
	ShowVersion kong.VersionFlag `name:"version" help:"Print the version, and exit."`
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "wardcast:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends the program at once

	return kong.Parse(grammar(os.Args[1:]),
		kong.Name("wardcast"),
		kong.Description("A streaming monitor for hospital wards. Not a certified medical device."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Vars{"version": version()},
		kong.BindTo(ctx, (*context.Context)(nil)),
	).Run()
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return "wardcast " + build.Main.Version
	}
	return "wardcast"
}

// grammar returns the group of the command that args name, or else all of them.
// Building them all would take a third of a short command's time.
func grammar(args []string) any {
	for group := range reflect.TypeFor[commands]().Fields() {
		for command := range group.Type.Fields() {
			if len(args) > 0 && args[0] == strings.ToLower(command.Name) {
				return reflect.New(group.Type).Interface()
			}
		}
	}
	return &commands{}
}
