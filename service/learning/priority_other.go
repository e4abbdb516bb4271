//go:build !unix

package learning

import "os/exec"

// start starts a command. Here it keeps the usual priority.
func start(child *exec.Cmd, _ bool) error { return child.Start() }
