package send_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wardcast/wardcast/ingest"
	"github.com/wardcast/wardcast/ingest/send"
	"github.com/wardcast/wardcast/internal/client"
	"github.com/wardcast/wardcast/internal/sheet"
	"github.com/wardcast/wardcast/service"
)

func start(t *testing.T) client.Client {
	token := strings.Repeat("t", 32)
	t.Setenv(client.TokenVariable, token)
	ctx, stop := context.WithCancel(context.Background())
	s, err := service.Open(ctx, service.Options{Data: t.TempDir(), Listen: "127.0.0.1:0", NATSListen: "127.0.0.1:0", AdminToken: token})
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- s.Run(ctx) }()
	t.Cleanup(func() {
		stop()
		if err := <-done; err != nil {
			t.Error(err)
		}
		s.Close()
	})
	return client.Client{To: s.URL}
}

// Only the service refuses the year 2200, so its line must be traced back through the parts.
func TestPartsKeepTheFilesLines(t *testing.T) {
	c := start(t)
	for _, file := range []struct {
		name, header, record string
		line                 int
	}{
		{"a.csv", "time,patient,kind,code,value\n", "%d-02-01T08:00:00Z,p,observation,note,\"two\nlines\"\n", 1 + 2*30 + 1},
		{"a.jsonl", "\n", `{"time":"%d-02-01T08:00:00Z","patient":"p","kind":"observation","code":"hr","value":80}` + "\n", 1 + 30 + 1},
		{"a.hl7", "", "MSH|^~\\&|||||%d02010800+0000||ORU^R01|1|P|2.5\r\nPID|||p\rOBX|1|NM|hr||80\r", 3*30 + 3},
		{"wide.csv", "Title\nmrn;time;pulse\n", "p;%d-02-01T08:00:00Z;80,5\n", 2 + 30 + 1},
	} {
		text := file.header
		for i := range 40 {
			year := 1980 + i
			if i == 30 {
				year = 2200
			}
			text += fmt.Sprintf(file.record, year)
		}
		path := filepath.Join(t.TempDir(), file.name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, local := range []bool{false, true} {
			var report strings.Builder
			sender := send.Sender{Client: c, Reader: new(ingest.Reader), Report: &ingest.Report{Out: &report}, Local: local, PartSize: 550}
			err := sender.Files(t.Context(), []string{path})
			want := fmt.Sprintf("%s: line %d: 2200", path, file.line)
			if err != nil || sender.Accepted != 39 || !strings.HasPrefix(report.String(), want) || strings.Count(report.String(), "\n") != 1 {
				t.Errorf("%s, local %v: accepted %d, error %v, report %q; want 39 and %q", file.name, local, sender.Accepted, err, &report, want)
			}
		}
	}
}

func TestEmptyFileIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "export.csv")
	if err := os.WriteFile(path, []byte("\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	sender := send.Sender{Client: start(t), Reader: new(ingest.Reader), Report: new(ingest.Report)}
	if err := sender.Files(t.Context(), []string{path}); !errors.Is(err, sheet.ErrEmpty) {
		t.Errorf("got %v, want %v", err, sheet.ErrEmpty)
	}
}
