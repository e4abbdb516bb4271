package retry

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

type slow struct{ error }

func (slow) RetryAfter() time.Duration { return 3 * time.Second }

func TestSchedules(t *testing.T) {
	for name, c := range map[string]struct {
		policy Policy
		err    error
		want   []int // the second of each attempt
	}{
		"doubling to a limit":    {Policy{First: time.Second, Longest: 4 * time.Second, Limit: 12 * time.Second}, io.EOF, []int{0, 1, 3, 7, 11}},
		"until the context ends": {Policy{First: 7 * time.Second}, io.EOF, []int{0, 7, 14}},
		"a wait that was asked":  {Policy{First: time.Second, Longest: time.Minute}, slow{io.EOF}, []int{0, 3, 6, 10, 18}},
		"another error":          {Policy{First: time.Second, If: On(io.ErrClosedPipe)}, io.EOF, []int{0}},
		"success":                {Policy{First: time.Second}, nil, []int{0}},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
			defer cancel()
			var got []int
			began := time.Now()
			err := c.policy.Do(ctx, func() error {
				got = append(got, int(time.Since(began).Seconds()))
				return c.err
			})
			if !errors.Is(err, c.err) || !slices.Equal(got, c.want) {
				t.Errorf("%s: attempts at %v, and %v", name, got, err)
			}
		})
	}
}
