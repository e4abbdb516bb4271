package learning

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/wardcast/wardcast/clinical"
	"github.com/wardcast/wardcast/forecast"
	"github.com/wardcast/wardcast/forecast/starter"
	"github.com/wardcast/wardcast/forecast/train"
	"github.com/wardcast/wardcast/study"
)

// A Trainer adapts a model.
type Trainer func(context.Context, Lesson) (*forecast.Model, error)

// A Lesson is all that adapting needs, in a form that can pass to another process.
type Lesson struct {
	From     []byte   // the file of the model to adapt
	Patients [][]byte // each one's events, packed
	Replay   bool     // no live patient waits for the processor
}

// Learn adapts the lesson's model in this process or, if that cannot be adapted, the starter.
func (l Lesson) Learn(ctx context.Context, o train.Options) (*forecast.Model, error) {
	from, err := forecast.Load(bytes.NewReader(l.From))
	if err != nil {
		return nil, err
	}
	var cohort clinical.Cohort
	var events []clinical.Event
	for _, packed := range l.Patients {
		if events, err = clinical.Unpack(events[:0], packed); err != nil {
			return nil, err
		}
		for _, e := range events {
			cohort.Add(e)
		}
	}
	o.From, o.Budget, o.Deterioration = from, from.Card.Thresholds.Budget, from.Card.Deterioration
	model, err := study.Train(ctx, cohort.Charts(), o)
	if !errors.Is(err, train.ErrNotAdaptable) {
		return model, err
	}
	if o.From, err = starter.Model(); err != nil {
		return nil, err
	}
	return study.Train(ctx, cohort.Charts(), o)
}

// Apart returns a Trainer that runs a command, which must call Serve. The command gets one core at the lowest
// priority, so training cannot delay a page, and if it crashes or runs out of memory the service goes on.
func Apart(program string, args ...string) Trainer {
	return func(ctx context.Context, lesson Lesson) (*forecast.Model, error) {
		var model, complaint bytes.Buffer
		child := exec.CommandContext(ctx, program, args...)
		child.Env, child.Stdout, child.Stderr = []string{"GOMAXPROCS=1", "GOMEMLIMIT=1GiB"}, &model, &complaint
		input, err := child.StdinPipe() // it stays open, so that the child can tell when this process has gone
		if err != nil {
			return nil, err
		}
		if err := start(child, !lesson.Replay); err != nil {
			return nil, err
		}
		sendErr := gob.NewEncoder(input).Encode(lesson)
		if err := cmp.Or(child.Wait(), sendErr); err != nil {
			cause, _, _ := strings.Cut(complaint.String(), "\n")
			return nil, fmt.Errorf("training stopped: %s", cmp.Or(strings.TrimPrefix(cause, "wardcast: "), err.Error()))
		}
		return forecast.Load(&model)
	}
}

// Serve is the other side of Apart: it reads a lesson, and writes the model. It stops when its input is closed.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // Linux then ends this process first if memory runs out
	var lesson Lesson
	if err := gob.NewDecoder(in).Decode(&lesson); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, in)
		stop()
	}()
	model, err := lesson.Learn(ctx, train.Options{})
	if err != nil {
		return err
	}
	return model.Save(out)
}
