package segment

import (
	"math/rand/v2"
	"testing"
)

var Reseal = reseal

// checkedBlock is what one checksum covers in a segment of one object.
const checkedBlock = 1 << wideBlockShift

// Sample returns a small segment, the longest text in it, and its Params.
func Sample(t testing.TB) (data []byte, text string, p Params) {
	sources := randomSources(rand.New(rand.NewPCG(8, 8)), "doc", 6, 2)
	for _, source := range sources {
		for _, section := range source.Sections {
			for _, chunk := range section.Chunks {
				if len(chunk.Text) > len(text) {
					text = chunk.Text
				}
			}
		}
	}
	return encode(t, sources, 2), text, params(2)
}
