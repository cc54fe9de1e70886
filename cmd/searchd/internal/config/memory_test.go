package config

import (
	"math"
	"testing"

	"searchd/internal/testkit/check"
)

func TestOnlyTheDefaultMemoryIsLoweredToFitACap(t *testing.T) {
	const mib = 1 << 20
	unset := Limits{WriteMemory: defaultWriteMemory}
	whole := Shares{Bodies: 256 * mib, Engine: 768 * mib, Reads: 256 * mib}
	check.Equal(t, unset.Shares(math.MaxInt64), whole)
	check.Equal(t, unset.Shares(3072*mib), whole)
	check.Equal(t, unset.Shares(800*mib), Shares{Bodies: 200 * mib, Engine: 400 * mib, Reads: 200 * mib, Together: 520 * mib, MostOfOne: 320 * mib})
	check.Equal(t, Limits{WriteMemory: 900 * mib}.Shares(800*mib), Shares{Bodies: 225 * mib, Engine: 675 * mib, Reads: 225 * mib})
}
