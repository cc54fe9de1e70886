package catalog

import (
	"slices"
	"testing"

	"searchd/internal/testkit/check"
)

func TestEveryFlippedBitIsCorrectedAndNoPairIs(t *testing.T) {
	sound := seal(append(head(blobMagic, firstFormat, 0), "a few bytes"...))
	for first := range 8 * len(sound) {
		data := slices.Clone(sound)
		data[first/8] ^= 1 << (first % 8)
		for second := range first {
			twice := slices.Clone(data)
			twice[second/8] ^= 1 << (second % 8)
			want := slices.Clone(twice)
			correctBit(twice)
			check.Equal(t, twice, want)
		}
		correctBit(data)
		check.Equal(t, data, sound)
	}
}
