package main

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	// serve FLAG... runs a service until the script ends, and points the other commands at it.
	"serve": func(ts *testscript.TestScript, _ bool, flags []string) {
		const token = "the script's own token"
		serve := exec.Command("wardcast", append([]string{"serve", "--listen=127.0.0.1:0", "--nats-listen=127.0.0.1:0"}, flags...)...)
		serve.Dir, serve.Env, serve.Stderr = ts.MkAbs("."), []string{"WARDCAST_TOKEN=" + token}, os.Stderr
		welcome, err := serve.StdoutPipe()
		ts.Check(err)
		ts.Check(serve.Start())
		ts.Defer(func() {
			_ = serve.Process.Signal(os.Interrupt)
			_ = serve.Wait()
		})
		for lines := bufio.NewScanner(welcome); lines.Scan(); {
			if url, ok := strings.CutPrefix(lines.Text(), "wardcast is at "); ok {
				ts.Setenv("WARDCAST_URL", url)
				ts.Setenv("WARDCAST_TOKEN", token)
				return
			}
		}
		ts.Fatalf("the service did not start")
	},
	// await PATTERN ARG... runs wardcast until its output matches.
	"await": func(ts *testscript.TestScript, _ bool, args []string) {
		for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
			ts.Check(ts.Exec("wardcast", args[1:]...))
			if regexp.MustCompile(args[0]).MatchString(ts.ReadFile("stdout")) {
				return
			}
		}
		ts.Fatalf("the output never matched")
	},
	// keep NAME sets a variable to the last command's output.
	"keep": func(ts *testscript.TestScript, _ bool, names []string) {
		ts.Setenv(names[0], strings.TrimSpace(ts.ReadFile("stdout")))
	},
}
