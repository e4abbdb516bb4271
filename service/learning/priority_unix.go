//go:build unix

package learning

import (
	"os/exec"
	"syscall"
)

// start starts a command, if asked at the lowest priority. Only a process group's priority reaches all of its threads.
func start(child *exec.Cmd, lowly bool) error {
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err := child.Start()
	if err == nil && lowly {
		_ = syscall.Setpriority(syscall.PRIO_PGRP, child.Process.Pid, 19) // if that is refused, it still has only one core
	}
	return err
}
