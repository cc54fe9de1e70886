package cache

import (
	"errors"
	"testing"

	"searchd/core/internal/segment"
	"searchd/internal/testkit/check"
)

// Such an object has the right checksums, so that no copy of it is ever found damaged.
func TestAMalformedObjectIsDamageAfterTwoTries(t *testing.T) {
	tries := 0
	err := new(Cache).WithRefetch(100, func() error {
		tries++
		return segment.ErrCorrupt
	}, func(error) error { return nil })
	check.Equal(t, errors.Is(err, segment.ErrCorrupt), true)
	check.Equal(t, tries, 2)
}
