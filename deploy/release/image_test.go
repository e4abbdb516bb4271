package main

import (
	"crypto/x509"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheDockerfileSaysWhatTheImageDoes(t *testing.T) {
	dockerfile, err := os.ReadFile(root + "/Dockerfile")
	if err != nil {
		t.Fatal(err)
	}
	list := func(words []string) string {
		text, _ := json.Marshal(words)
		return strings.ReplaceAll(string(text), ",", ", ")
	}
	c := imageConfig
	want := []string{
		"USER " + c.User, "ENTRYPOINT " + list(c.Entrypoint), "CMD " + list(c.Cmd),
		fmt.Sprintf("HEALTHCHECK --interval=%s --start-period=%s CMD %s", c.Healthcheck.Interval, c.Healthcheck.StartPeriod, list(c.Healthcheck.Test[1:])),
	}
	for volume := range c.Volumes {
		want = append(want, "VOLUME "+volume)
	}
	for port := range c.ExposedPorts {
		want = append(want, "EXPOSE "+port)
	}
	for _, line := range want {
		if !strings.Contains(string(dockerfile), "\n"+line+"\n") {
			t.Errorf("the Dockerfile lacks the line %s", line)
		}
	}
}

func TestTheImageTrustsThePublicRoots(t *testing.T) {
	text := certificates()
	if n := strings.Count(string(text), "BEGIN CERTIFICATE"); n < 50 || !x509.NewCertPool().AppendCertsFromPEM(text) {
		t.Errorf("%d certificates, or none that can be read", n)
	}
}
