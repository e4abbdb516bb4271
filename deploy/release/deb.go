package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"

	"github.com/goreleaser/nfpm/v2"
	"github.com/goreleaser/nfpm/v2/deb"
	"github.com/goreleaser/nfpm/v2/files"
)

// writeDeb packs a program with the unit, configuration and scripts in deploy/debian.
func (r *release) writeDeb(p *program, work string) error {
	const doc = "/usr/share/doc/wardcast"
	own := func(name string) string { return filepath.Join(root, "deploy", "debian", name) }
	mode := func(m os.FileMode) *files.ContentFileInfo { return &files.ContentFileInfo{Mode: m, MTime: p.time} }
	contents := files.Contents{
		{Source: p.path, Destination: "/usr/bin/wardcast", FileInfo: mode(0o755)},
		{Source: own("wardcast.service"), Destination: "/lib/systemd/system/wardcast.service", FileInfo: mode(0o644)},
		{Source: own("wardcast.yaml"), Destination: "/etc/wardcast/wardcast.yaml", FileInfo: mode(0o644), Type: files.TypeConfigNoReplace},
		{Source: filepath.Join(root, "LICENSE"), Destination: doc + "/copyright", FileInfo: mode(0o644)},
	}
	for shell, destination := range map[string]string{
		"bash": "/usr/share/bash-completion/completions/wardcast",
		"zsh":  "/usr/share/zsh/vendor-completions/_wardcast",
		"fish": "/usr/share/fish/vendor_completions.d/wardcast.fish",
	} {
		contents = append(contents, &files.Content{Source: filepath.Join(root, "cmd", "wardcast", "completion", shell), Destination: destination, FileInfo: mode(0o644)})
	}
	for _, f := range within(doc, r.papers) { // nfpm reads only from disk
		source := filepath.Join(work, filepath.FromSlash(f.name))
		if err := cmp.Or(os.MkdirAll(filepath.Dir(source), 0o755), os.WriteFile(source, f.data, 0o644)); err != nil {
			return err
		}
		contents = append(contents, &files.Content{Source: source, Destination: f.name, FileInfo: mode(0o644)})
	}
	info := nfpm.WithDefaults(&nfpm.Info{
		Name: "wardcast", Version: p.version, Arch: p.arch, Platform: "linux", MTime: p.time, DisableGlobbing: true,
		Section: "science", Priority: "optional", License: "Apache-2.0", Homepage: "https://" + p.info.Main.Path,
		Maintainer:  cmp.Or(os.Getenv("DEB_MAINTAINER"), "The wardcast project"),
		Description: "streaming monitor for hospital wards\nIt forecasts each patient's course, pages clinicians and forecasts beds.\nIt is not a certified medical device.",
		Overridables: nfpm.Overridables{
			Depends:  []string{"adduser", "ca-certificates"},
			Contents: contents,
			Scripts:  nfpm.Scripts{PostInstall: own("postinst"), PreRemove: own("prerm"), PostRemove: own("postrm")},
		},
	})
	return r.create(deb.Default.ConventionalFileName(info), func(w io.Writer) error { return deb.Default.Package(info, w) })
}
