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
	check.Equal(t, unset.Shares(2048*mib), whole)
	check.Equal(t, unset.Shares(800*mib), Shares{Bodies: 200 * mib, Engine: 440 * mib, Reads: 100 * mib})
	check.Equal(t, Limits{WriteMemory: 900 * mib}.Shares(800*mib), Shares{Bodies: 225 * mib, Engine: 675 * mib, Reads: 225 * mib})
}
