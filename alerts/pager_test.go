package alerts

import (
	"errors"
	"slices"
	"testing"
	"time"
)

func TestAPagerAnswersOnlyThePageThatItShowed(t *testing.T) {
	for name, c := range map[string]struct {
		after   []string
		owner   string
		refusal error
	}{
		"at once":                   {nil, "pager", nil},
		"after escalations":         {[]string{"wait"}, "pager", nil},
		"after a move of no import": {[]string{"N6"}, "pager", nil},
		"after worsening":           {[]string{"N9"}, "", ErrChanged},
		"after a transfer":          {[]string{"transfer b"}, "", ErrChanged},
		"after an undo":             {[]string{"ack", "undo"}, "", ErrChanged},
		"after a snooze":            {[]string{"snooze 8h"}, "nurse", nil},
		"after a discharge":         {[]string{"discharge"}, "", ErrResolved},
		"while a worse page waits":  {[]string{"resp_rate=26 spo2=88 heart_rate=135 @1h1m"}, "", ErrChanged},
	} {
		t.Run(name, func(t *testing.T) {
			b := play(t, escalating(), "1h N5 -> news2 medium")
			page := b.notices[len(b.notices)-1]
			for _, step := range c.after {
				b.advance(b.now.Add(65 * time.Minute))
				b.do(step)
			}
			for attempt := range 2 {
				notices, err := b.watch.Act(Action{Alert: page.ID, Kind: Ack, By: "pager", Round: page.Round, Revision: page.Revision}, b.now)
				alert, _ := b.watch.Find(page.ID)
				if changes := attempt == 0 && c.owner == "pager"; !errors.Is(err, c.refusal) || alert.Owner != c.owner || changes != (len(notices) > 0) {
					t.Errorf("attempt %d: %v, %d notices, %+v", attempt, err, len(notices), alert)
				}
			}
		})
	}
}

func TestEveryPageStaysAmongThoseToBeTold(t *testing.T) {
	b := newBedside(t, escalating())
	b.do("N7")
	for i := range 60 {
		b.advance(b.now.Add(47 * time.Minute))
		b.do([]string{"transfer b", "transfer a"}[i%2])
	}
	b.do("discharge")
	told := b.notices[len(b.notices)-1].Audiences()
	for _, n := range b.notices {
		covers := func(a Audience) bool {
			return a.Ward == n.Ward && a.Step >= n.Step && (a.At.Equal(n.Updated) || !a.Since.IsZero() && !n.Updated.Before(a.Since) && n.Updated.Before(a.At))
		}
		if n.Page && !slices.ContainsFunc(told, covers) {
			t.Fatalf("the page at %v is not among %v", n.Updated, told)
		}
	}
	if len(told) != keptAudiences {
		t.Errorf("%d audiences are kept", len(told))
	}
}
