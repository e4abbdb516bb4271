package main

import (
	"cmp"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

type target struct{ os, arch string }

// program is wardcast, built for one target.
type program struct {
	target
	path string
	data []byte
	info *buildinfo.BuildInfo
	// version is the commit's tag, or Go's pseudo-version for it, and time the commit's. Every member of an archive has that time.
	version string
	time    time.Time
}

func build(t target, work string, quick bool) (*program, error) {
	p := &program{target: t, path: filepath.Join(work, t.os+"-"+t.arch, "wardcast"), time: time.Unix(0, 0)}
	if t.os == "windows" {
		p.path += ".exe"
	}
	env, flags := []string{"GOOS=" + t.os, "GOARCH=" + t.arch, "CGO_ENABLED=0"}, []string{"-trimpath", "-ldflags=-s -w"}
	if cgo, _ := output(nil, "go", "env", "CGO_ENABLED"); quick && cgo == "1" {
		// Turning cgo off would compile most packages again. A static link lets the result run in the image all the same.
		env, flags = nil, []string{"-ldflags=-s -w -linkmode=external '-extldflags=-static -Wl,--no-warnings'"}
	}
	if _, err := output(env, "go", append(append([]string{"build", "-o", p.path}, flags...), "./cmd/wardcast")...); err != nil {
		return nil, err
	}
	var err error
	if p.info, err = buildinfo.ReadFile(p.path); err != nil {
		return nil, err
	}
	p.version = cmp.Or(strings.TrimPrefix(strings.TrimPrefix(p.info.Main.Version, "(devel)"), "v"), "0.0.0-devel")
	for _, setting := range p.info.Settings {
		if at, err := time.Parse(time.RFC3339, setting.Value); setting.Key == "vcs.time" && err == nil {
			p.time = at
		}
	}
	p.data, err = os.ReadFile(p.path)
	return p, err
}

// output runs a command in the repository's root, with further environment variables.
func output(env []string, name string, args ...string) (string, error) {
	command := exec.Command(name, args...)
	command.Dir, command.Env, command.Stderr = root, append(os.Environ(), env...), os.Stderr
	text, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", command, err)
	}
	return strings.TrimSpace(string(text)), nil
}
