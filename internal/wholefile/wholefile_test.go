package wholefile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFileAppearsWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "backup.zip")
	for _, failure := range []error{nil, errors.New("cut short")} {
		err := Write(path, func(w io.Writer) error {
			_, err := io.WriteString(w, map[bool]string{true: "whole", false: "part"}[failure == nil])
			files, _ := os.ReadDir(dir) // what a kill would leave
			for _, file := range files {
				if file.Name() != "backup.zip" && file.Name() != "backup.zip.partial" {
					t.Errorf("while writing, there is %s", file.Name())
				}
			}
			return errors.Join(err, failure)
		})
		files, _ := os.ReadDir(dir)
		if data, _ := os.ReadFile(path); !errors.Is(err, failure) || string(data) != "whole" || len(files) != 1 {
			t.Errorf("error %v, content %q, files %v", err, data, files)
		}
	}
}
