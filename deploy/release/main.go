// Release builds what a hospital installs: an archive for each system, Debian packages, container
// images, a list of dependencies with their licences, and checksums. Run it from the repository's root:
//
//	go run -C deploy/release .
//
// It is a module of its own, so that the program does not depend on the libraries that package it.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// root is the repository, as seen from this folder.
const root = "../.."

var allTargets = []target{
	{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}, {"windows", "amd64"}, {"windows", "arm64"},
}

func main() {
	out := flag.String("out", "dist", "the `folder` to fill, from the repository's root; it must be new or empty")
	quick := flag.Bool("quick", false, "for tests: build only for this Linux machine, from the packages that go test has compiled")
	flag.Parse()
	log.SetFlags(0)
	if !filepath.IsAbs(*out) {
		*out = filepath.Join(root, *out)
	}
	if err := run(*out, *quick); err != nil {
		log.Fatal("release: ", err)
	}
}

// release is what all of a release's files are made from.
type release struct {
	out      string
	programs []*program
	papers   []file // the manual and the licences, which go with each program
}

// file is one member of an archive or package. A name that ends in a slash is a folder.
type file struct {
	name  string
	mode  os.FileMode
	data  []byte
	owner int
}

func run(out string, quick bool) error {
	if held, _ := os.ReadDir(out); len(held) > 0 {
		return fmt.Errorf("%s is not empty: remove it, or give another -out", out)
	}
	work, err := os.MkdirTemp("", "wardcast-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	r, targets := &release{out: out}, allTargets
	if quick {
		targets = []target{{runtime.GOOS, runtime.GOARCH}}
	}
	for _, t := range targets {
		log.Printf("building for %s/%s", t.os, t.arch)
		p, err := build(t, work, quick)
		if err != nil {
			return err
		}
		r.programs = append(r.programs, p)
	}
	if err := errors.Join(os.MkdirAll(out, 0o755), r.gatherPapers()); err != nil {
		return err
	}
	for _, p := range r.programs {
		err := r.writeArchive(p)
		if p.os == "linux" {
			err = errors.Join(err, r.writeDeb(p, work), r.writeImage(p, work))
		}
		if err != nil {
			return err
		}
	}
	return r.writeChecksums()
}

// create writes one of the release's files.
func (r *release) create(name string, write func(io.Writer) error) error {
	log.Print("writing ", name)
	f, err := os.Create(filepath.Join(r.out, name))
	if err != nil {
		return err
	}
	if err := errors.Join(write(f), f.Close()); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (r *release) createWith(name string, data []byte) error {
	return r.create(name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// writeChecksums lists every file so far, as sha256sum --check reads them.
func (r *release) writeChecksums() error {
	files, err := readFolder(r.out, "")
	if err != nil {
		return err
	}
	var sums strings.Builder
	for _, f := range files {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(f.data), f.name)
	}
	return r.createWith("SHA256SUMS", []byte(sums.String()))
}
