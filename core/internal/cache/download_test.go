package cache

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"searchd/core/internal/analysis"
	"searchd/core/internal/catalog"
	"searchd/core/internal/fakestore"
	"searchd/core/internal/postings"
	"searchd/core/internal/segment"
	"searchd/internal/testkit/check"
)

// twoRanges returns a segment that is a little larger than one range.
func twoRanges(t *testing.T) ([]byte, *catalog.Segment) {
	const dimensions, chunks = 4096, rangeSize/(4*4096) + 1
	section := segment.Section{ID: "s"}
	for i := range chunks {
		vector := make([]float32, dimensions)
		vector[i] = 1
		section.Chunks = append(section.Chunks, segment.Chunk{Text: fmt.Sprint(i), Hash: segment.Hash{1, byte(i), byte(i >> 8)}, Vector: vector})
	}
	english, err := analysis.New("english")
	check.NoError(t, err)
	sources := segment.Analyse(english, []*segment.Source{{ID: "a", Revision: "r", Sections: []segment.Section{section}}})
	var data bytes.Buffer
	check.NoError(t, segment.Write(&data, sources, segment.Params{Dimensions: dimensions, Weights: [postings.Fields]float64{4, 3, 2, 1}, B: 0.75}))
	return data.Bytes(), &catalog.Segment{ID: catalog.ID{Epoch: 1}, Size: int64(data.Len()), Sources: 1, Chunks: chunks}
}

func TestAHeadComesInParallelRangesOrLeavesNothing(t *testing.T) {
	data, row := twoRanges(t)
	synctest.Test(t, func(t *testing.T) {
		store := fakestore.New()
		check.NoError(t, store.Create(t.Context(), row.ID.Key("notes"), func(w io.Writer) error {
			_, err := w.Write(data)
			return err
		}))
		c, err := Open(store, t.TempDir(), 0)
		check.NoError(t, err)
		defer c.Close()
		var gets atomic.Int64
		broken := errors.New("the connection broke")
		store.Intercept(func(_ fakestore.Call, effect func() error) error {
			time.Sleep(time.Second)
			if gets.Add(1) == 2 {
				return broken
			}
			return effect()
		})

		_, err = c.Map(t.Context(), "notes", row, 0)
		copies, _ := c.Copies("notes")
		unfinished, _ := c.Unfinished()
		if !errors.Is(err, broken) || len(copies)+len(unfinished) > 0 {
			t.Fatalf("with one range failing: %v, leaving %v and %v", err, copies, unfinished)
		}

		began := time.Now()
		s, err := c.Map(t.Context(), "notes", row, 0)
		check.NoError(t, err)
		defer s.Release()
		if took := time.Since(began); gets.Load() != 4 || took != time.Second {
			t.Errorf("%d requests in all, and the download took %v", gets.Load(), took)
		}
		if copied, err := os.ReadFile(c.path("notes", row.ID)); err != nil || !bytes.Equal(copied, data) {
			t.Errorf("the copy differs from the object: %v", err)
		}
	})
}
