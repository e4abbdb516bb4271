package progress_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wardcast/wardcast/internal/progress"
)

func TestAJobIsSilentAtFirstAndThenHasALineEveryTenSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log, file strings.Builder
		meter := progress.Start(&log)
		for second := range 20 {
			meter.Share("learning", float64(second)/20)
			time.Sleep(time.Second)
		}
		time.Sleep(time.Minute)
		content := strings.Repeat("x", 1_500_000)
		fmt.Fprint(meter.Writer("writing", &file), content)

		if want := "[3s] learning: 15%\n[13s] learning: 65%\n[1m20s] writing: 1.5 million bytes\n"; log.String() != want {
			t.Errorf("got\n%swant\n%s", &log, want)
		}
		if file.String() != content {
			t.Error("the writer changed what passed through it")
		}
	})
}
