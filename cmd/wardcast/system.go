package main

import (
	"context"
	"embed"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/wardcast/wardcast/internal/client"
)

// systemCommands are those that a container's health check and a shell call.
type systemCommands struct {
	Ready      readyCommand      `cmd:"" help:"Succeed if a running service is ready. It needs no token."`
	Completion completionCommand `cmd:"" help:"Print the script that completes commands and flags in a shell."`
	Complete   completeCommand   `cmd:"" hidden:"" passthrough:"" help:"Print what may stand in place of the last of some words."`
}

type readyCommand struct{ client.Client }

func (c *readyCommand) Run(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(c.To, "/")+"/readyz", nil)
	if err != nil {
		return err
	}
	reply, err := (&http.Client{Timeout: 10 * time.Second}).Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("%s is not ready: it answers %s", c.To, reply.Status)
	}
	return nil
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// completionScripts ask the program, and fall back on the names of files. The Debian package installs the same files.
//
//go:embed completion
var completionScripts embed.FS

func (c *completionCommand) Run() error {
	script, err := completionScripts.ReadFile("completion/" + c.Shell)
	fmt.Printf("%s", script)
	return err
}

type completeCommand struct {
	Words []string `arg:"" optional:""`
}

func (c *completeCommand) Run() error {
	parser, err := kong.New(&commands{}, kong.Vars{"version": ""})
	if err != nil || len(c.Words) == 0 {
		return err
	}
	before, last := c.Words[:len(c.Words)-1], c.Words[len(c.Words)-1]
	for _, word := range mayFollow(parser.Model.Node, before, strings.HasPrefix(last, "-")) {
		if strings.HasPrefix(word, last) {
			fmt.Println(word)
		}
	}
	return nil
}

// mayFollow returns the flags, or else the commands or a flag's values, that may come after some words.
func mayFollow(node *kong.Node, words []string, wantFlags bool) (next []string) {
	for _, word := range words {
		for _, child := range node.Children {
			if child.Name == word {
				node = child
				break
			}
		}
	}
	flags := node.AllFlags(true)
	if node.DefaultCmd != nil {
		flags = node.DefaultCmd.AllFlags(true)
	}
	for _, group := range flags {
		for _, flag := range group {
			if len(words) > 0 && words[len(words)-1] == "--"+flag.Name && !flag.IsBool() {
				return choices(flag.Value)
			} else if wantFlags {
				next = append(next, "--"+flag.Name)
			}
		}
	}
	for _, child := range node.Children {
		if !child.Hidden && !wantFlags {
			next = append(next, child.Name)
		}
	}
	if len(node.Positional) > 0 && !wantFlags {
		return choices(node.Positional[0])
	}
	return next
}

func choices(value *kong.Value) []string {
	return strings.FieldsFunc(value.Enum, func(c rune) bool { return c == ',' })
}
