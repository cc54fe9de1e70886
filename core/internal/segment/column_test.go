package segment

import (
	"math"
	"slices"
	"testing"
)

func TestAColumnGivesItsCodesWhetherOrNotTheyAreShort(t *testing.T) {
	for _, greatest := range []uint32{math.MaxUint16, math.MaxUint16 + 1} {
		c := newColumn(3, int(greatest), nil)
		copy(c.Least, []uint32{7, greatest, 0})
		c.shorten()
		if got := c.Gather(make([]uint32, 3), []uint32{0, 1, 2}, false); !slices.Equal(got, c.Least) {
			t.Errorf("gathered %v, want %v", got, c.Least)
		}
		if got := c.Code(1, true); got != greatest {
			t.Errorf("got the code %d, want %d", got, greatest)
		}
	}
}
