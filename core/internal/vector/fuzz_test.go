package vector

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"searchd/core/internal/ivf"
	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
	"searchd/internal/testkit/check"
)

// storedLists returns the lists of a segment in memory, in place, once they have been verified.
func storedLists(view *segment.View, size int) []byte {
	for list := range view.Index().Lists() {
		view.List(list)
	}
	return view.List(0)[:size]
}

// FuzzDamagedIndex searches an index whose bytes changed after their
// verification, and rebuilds from it. Each may fail only as damage.
func FuzzDamagedIndex(f *testing.F) {
	const dimensions = 4
	c := newGenerator(dimensions, 50, 0.5)
	view, query := merged(f, unindexed(f, "a", c.draw(manyRows), 1)), c.draw(1)[0]
	vectors := ivf.Vectors{Rows: manyRows, Dimensions: dimensions, At: func(row uint32) []float32 { return view.Vectors(int(row), int(row)+1) }}
	built, err := ivf.Build(f.Context(), vectors, 1, nil)
	check.NoError(f, err)
	whole, lists := slices.Concat(built.Front, built.Lists, built.Back), storedLists(view, len(built.Lists))
	for i := range uint32(40) {
		if testing.Short() && i%13 != 0 { // Each seed builds an index.
			continue
		}
		patch := bytes.Repeat([]byte{0xff, 0x7f, 0, 0x80}[i%4:][:1], int(1+i*i))
		f.Add(i*i*i/8, patch)
		f.Add(uint32(len(whole))-1-100*i, patch)
	}
	f.Fuzz(func(t *testing.T, at uint32, patch []byte) {
		data := bytes.Clone(whole)
		copy(data[int(at)%len(data):], patch)
		err := segment.Guard(func() (err error) {
			rest := data[len(built.Front):]
			*view.Index() = ivf.Read(data[:len(built.Front)], rest[copy(lists, rest):], dimensions)
			var top rank.Top
			leaves := []rank.Leaf{{View: view}}
			top.Reset(leaves, 10, Least)
			check.NoError(t, new(Searcher).Search(t.Context(), leaves, query, 100, &top))
			vectors.Places = view.Index().Places(manyRows, view.List)
			_, err = ivf.Build(t.Context(), vectors, 1, nil)
			return err
		})
		if err != nil && !errors.Is(err, segment.ErrCorrupt) {
			t.Fatal(err)
		}
	})
}
