package catalog

import (
	"errors"
	"slices"
	"testing"

	"searchd/internal/testkit/check"
)

// sampleWithPacks has packs of two rewrites, so that names and sizes both rise and fall.
func sampleWithPacks() *Root {
	root := sample()
	s := &root.Segments[0]
	s.Packs = []Pack{{ID{1, 1<<63 + 1}, 1024}, {ID{2, 5}, 100}, {ID{1, 1<<63 + 3}, 1024}}
	s.Cost, s.Erased = Cost{Rebuilt: 2000, Lists: 100, Chunks: 3}, 2
	return root
}

func TestPacksSurviveEncodingAndNeedFormat2(t *testing.T) {
	data := sampleWithPacks().encode()
	check.Equal(t, formatOf(data), 2)
	got, err := decode(data)
	check.NoError(t, err)
	check.Equal(t, got, sampleWithPacks())
	check.Equal(t, got.Segments[0].HeadSize(), 4096-1024-100-1024)
}

func TestPacksThatCannotBeTheSegmentsAreCorrupt(t *testing.T) {
	for name, spoil := range map[string]func(*Segment){
		"no room for a head":       func(s *Segment) { s.Size = 1024 + 100 + 1024 },
		"nothing but a trailer":    func(s *Segment) { s.Packs[1].Size = packTrailerSize },
		"no name":                  func(s *Segment) { s.Packs[1].ID = ID{} },
		"more erased than it held": func(s *Segment) { s.Erased = s.Sources + 1 },
	} {
		root := sampleWithPacks()
		spoil(&root.Segments[0])
		if _, err := decode(root.encode()); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAPackVerifiesOnlyWholeAndUnderItsOwnName(t *testing.T) {
	id, data := ID{3, 9}, []byte("the bytes of a segment")
	stored := append(data, PackTrailer(id, data)...)
	check.NoError(t, VerifyPack(id, stored))
	check.Equal(t, errors.Is(VerifyPack(ID{3, 10}, stored), ErrCorrupt), true)
	for i := range stored {
		flipped := slices.Clone(stored)
		flipped[i] ^= 1 << (i % 8)
		check.Equal(t, errors.Is(VerifyPack(id, flipped), ErrCorrupt), true)
		check.Equal(t, errors.Is(VerifyPack(id, stored[:i]), ErrCorrupt), true)
	}
}
