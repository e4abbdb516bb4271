package coded

import (
	"errors"
	"slices"
	"strconv"
	"testing"
)

func TestEachDistinctCellIsClassifiedOnce(t *testing.T) {
	var asked []string
	bad := errors.New("bad")
	c := New[int32](func(cell string) (int, error) {
		asked = append(asked, cell)
		if cell == "!" {
			return 0, bad
		}
		return map[string]int{"NA": Missing, "Y": 1, "maybe": Distinct}[cell], nil
	}, "yes")
	for _, cell := range []string{"Y", "", "maybe", "NA", "!", "maybe", "Y", "NA"} {
		if err := c.Add(cell); errors.Is(err, bad) != (cell == "!") {
			t.Errorf("%q: %v", cell, err)
		}
	}
	if got := Decode(c, c.Texts); !slices.Equal(got, []string{"yes", "", "maybe", "", "maybe", "yes", ""}) {
		t.Errorf("cells %q", got)
	}
	if !slices.Equal(asked, []string{"Y", "maybe", "NA", "!"}) || !slices.Equal(c.Counts(), []int{3, 2, 2}) {
		t.Errorf("asked about %q, counts %v", asked, c.Counts())
	}
}

func TestAByteHolds255Texts(t *testing.T) {
	c := New[uint8](func(string) (int, error) { return Distinct, nil })
	for i := range 300 {
		if err := c.Add(strconv.Itoa(i)); errors.Is(err, ErrFull) != (i >= 255) {
			t.Fatalf("text %d: %v", i, err)
		}
	}
	if err := c.Add("254"); err != nil || len(c.Codes) != 256 || c.Texts[c.Codes[255]] != "254" {
		t.Errorf("a full column no longer takes a known text: %v", err)
	}
}
