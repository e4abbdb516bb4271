package main

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
)

// writeArchive packs a program and its papers in one folder: as zip for Windows, and otherwise as gzipped tar.
func (r *release) writeArchive(p *program) error {
	name := fmt.Sprintf("wardcast_%s_%s_%s", p.version, p.os, p.arch)
	files := within(name, append([]file{{name: filepath.Base(p.path), mode: 0o755, data: p.data}}, r.papers...))
	if p.os == "windows" {
		return r.create(name+".zip", func(w io.Writer) error { return writeZip(w, files, p.time) })
	}
	return r.create(name+".tar.gz", func(w io.Writer) error {
		zipped := gzip.NewWriter(w)
		return cmp.Or(writeTar(zipped, files, p.time), zipped.Close())
	})
}

// within returns files as they are named inside a folder.
func within(folder string, files []file) (moved []file) {
	for _, f := range files {
		f.name = path.Join(folder, f.name)
		moved = append(moved, f)
	}
	return moved
}

// readFolder returns the files in a folder and below it, in order, with a prefix to their names.
func readFolder(folder, prefix string) (files []file, err error) {
	tree := os.DirFS(folder)
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(tree, name)
		files = append(files, file{name: path.Join(prefix, name), mode: 0o644, data: data})
		return err
	})
	return files, err
}

func writeTar(w io.Writer, files []file, at time.Time) error {
	out := tar.NewWriter(w)
	for _, f := range files {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: f.name, Mode: int64(f.mode), Size: int64(len(f.data)), Uid: f.owner, Gid: f.owner, ModTime: at}
		if strings.HasSuffix(f.name, "/") {
			header.Typeflag = tar.TypeDir
		}
		if err := out.WriteHeader(header); err != nil {
			return err
		}
		if _, err := out.Write(f.data); err != nil {
			return err
		}
	}
	return out.Close()
}

func writeZip(w io.Writer, files []file, at time.Time) error {
	out := zip.NewWriter(w)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: at}
		header.SetMode(f.mode)
		member, err := out.CreateHeader(header)
		if err != nil {
			return err
		}
		if _, err := member.Write(f.data); err != nil {
			return err
		}
	}
	return out.Close()
}
