package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const uid = 10001

// imageConfig says what the Dockerfile says; a test holds them together.
var imageConfig = v1.Config{
	User:         fmt.Sprint(uid),
	Env:          []string{"PATH=/usr/local/bin"},
	Entrypoint:   []string{"wardcast"},
	Cmd:          []string{"--help"},
	Volumes:      map[string]struct{}{"/data": {}},
	ExposedPorts: map[string]struct{}{"8080/tcp": {}},
	Healthcheck:  &v1.HealthConfig{Test: []string{"CMD", "wardcast", "ready"}, Interval: 10 * time.Second, StartPeriod: time.Minute},
}

// writeImage packs a program as an OCI image layout in a tar archive, with the manifest.json that older Docker engines load.
func (r *release) writeImage(p *program, work string) error {
	image, err := r.image(p)
	if err != nil {
		return err
	}
	tag := strings.ReplaceAll(p.version, "+", "_")
	folder, err := layout.Write(filepath.Join(work, "image-"+p.arch), empty.Index)
	if err != nil {
		return err
	}
	names := map[string]string{"org.opencontainers.image.ref.name": tag, "io.containerd.image.name": "docker.io/library/wardcast:" + tag}
	if err := folder.AppendImage(image, layout.WithPlatform(v1.Platform{OS: p.os, Architecture: p.arch}), layout.WithAnnotations(names)); err != nil {
		return err
	}
	files, err := readFolder(string(folder), "")
	if err != nil {
		return err
	}
	manifest, err := image.Manifest()
	if err != nil {
		return err
	}
	blob := func(d v1.Descriptor) string { return path.Join("blobs", d.Digest.Algorithm, d.Digest.Hex) }
	forDocker := tarball.Descriptor{Config: blob(manifest.Config), RepoTags: []string{"wardcast:" + tag}}
	for _, layer := range manifest.Layers {
		forDocker.Layers = append(forDocker.Layers, blob(layer))
	}
	text, err := json.Marshal(tarball.Manifest{forDocker})
	if err != nil {
		return err
	}
	files = append(files, file{name: "manifest.json", mode: 0o644, data: text})
	return r.create(fmt.Sprintf("wardcast_%s_image_%s.tar", p.version, p.arch), func(w io.Writer) error { return writeTar(w, files, p.time) })
}

// image has one layer that seldom changes, and one with the program. The time zones are inside the program.
func (r *release) image(p *program) (v1.Image, error) {
	system := append(folders("etc/", "etc/ssl/", "etc/ssl/certs/"),
		file{name: "tmp/", mode: 0o1777},
		file{name: "data/", mode: 0o700, owner: uid},
		file{name: "etc/passwd", mode: 0o644, data: fmt.Appendf(nil, "wardcast:x:%d:%[1]d::/data:/sbin/nologin\n", uid)},
		file{name: "etc/group", mode: 0o644, data: fmt.Appendf(nil, "wardcast:x:%d:\n", uid)},
		file{name: "etc/ssl/certs/ca-certificates.crt", mode: 0o644, data: certificates()},
	)
	licences := slices.DeleteFunc(slices.Clone(r.papers), func(f file) bool {
		return !slices.Contains([]string{"LICENSE", listName, noticesName}, f.name)
	})
	own := slices.Concat(folders("usr/", "usr/local/", "usr/local/bin/", "usr/share/", "usr/share/doc/", "usr/share/doc/wardcast/"),
		[]file{{name: "usr/local/bin/wardcast", mode: 0o755, data: p.data}}, within("usr/share/doc/wardcast", licences))

	config := &v1.ConfigFile{OS: p.os, Architecture: p.arch, Created: v1.Time{Time: p.time}, RootFS: v1.RootFS{Type: "layers"}, Config: imageConfig}
	config.Config.Labels = map[string]string{"org.opencontainers.image.version": p.version, "org.opencontainers.image.licenses": "Apache-2.0"}
	image, configErr := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), config)
	lower, lowerErr := layerOf(system, time.Unix(0, 0))
	upper, upperErr := layerOf(own, p.time)
	if err := cmp.Or(configErr, lowerErr, upperErr); err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, lower, upper)
}

func folders(names ...string) (files []file) {
	for _, name := range names {
		files = append(files, file{name: name, mode: 0o755})
	}
	return files
}

func layerOf(files []file, at time.Time) (v1.Layer, error) {
	var packed bytes.Buffer
	if err := writeTar(&packed, files, at); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}

// certificates returns Mozilla's roots as PEM, and not this machine's, which may include private ones.
// Roots that are trusted only with a constraint are left out, as PEM cannot state one.
func certificates() []byte {
	text := []byte("# Mozilla's root certificates, from NSS, under the Mozilla Public License 2.0: https://mozilla.org/MPL/2.0/\n")
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}
