package simulation

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"searchd/core"
	"searchd/core/internal/catalog"
	"searchd/core/internal/segment"
)

// The model knows nothing of packs, of blocks or of a cap on the cache. These events show that
// a world has them.
const (
	packKept      = "an erasure keeps a pack"
	segmentSplit  = "a rewrite makes several segments"
	blocksFetched = "a part of an object is fetched"
	fetchedAgain  = "an evicted block is fetched again"
)

// cacheMax is a few packs.
const cacheMax = 512 << 10

// withPadding fills a block of text with each source, so that it has packs of its own.
func withPadding(sections []core.Section) []core.Section {
	for i := 0; i < 9 && segment.Sizes.TextPack == 1; i++ {
		sections = append(sections, core.Section{ID: fmt.Sprint("padding", i), Location: []byte(`{"":"` + strings.Repeat("-", 1000) + `"}`)})
	}
	return sections
}

// usePacks gives even the smallest rewrites packs, and returns what undoes that.
func (w *world) usePacks() (undo func()) {
	was, random := segment.Sizes, rand.New(rand.NewPCG(w.seed, 103))
	if w.packs {
		segment.Sizes.Pack, segment.Sizes.TextPack, segment.Sizes.PackedFrom = 64<<10, 1, pick[int64](random, 1, 2500)
		segment.Sizes.Removal = pick(random, was.Removal, segment.Cost{Rebuilt: 2000}.Removal())
	}
	return func() { segment.Sizes = was }
}

func (w *world) observePacks(root *catalog.Root) {
	if w.root == nil {
		return
	}
	old, made := w.root.SegmentObjects(), 0
	for _, row := range root.Segments {
		if old[row.ID] > 0 || len(row.Packs) == 0 {
			continue
		}
		made++
		if slices.ContainsFunc(row.Packs, func(p catalog.Pack) bool { return old[p.ID] > 0 }) {
			w.counts[packKept]++
		}
	}
	if made > 1 {
		w.counts[segmentSplit]++
	}
}

func (w *world) observeFetch(p *process, key string, offset int64, length int) {
	const leastPack = 64 << 10
	id, ok := catalog.ParseID(filepath.Base(key))
	if !ok || w.root == nil || w.root.SegmentObjects()[id] < leastPack || length == 0 || length >= leastPack {
		return
	}
	w.counts[blocksFetched]++
	block := fmt.Sprint(key, offset)
	if p.fetched[block] && w.capped {
		w.counts[fetchedAgain]++
	}
	p.fetched[block] = true
}

func (w *world) checkCap(p *process) {
	if !w.capped {
		return
	}
	var used int64
	_ = filepath.WalkDir(p.cache, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Dir(path) == p.cache || entry.IsDir() {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			used += info.Sys().(*syscall.Stat_t).Blocks * 512
		}
		return nil
	})
	if used > cacheMax {
		w.failf("the cache of %s takes %d bytes, over its cap", p.name, used)
	}
}

// checkPartialCopies finds the copies that lack blocks, which only their process can name.
func (w *world) checkPartialCopies(p *process) {
	report, err := p.scope.Check(context.WithValue(context.Background(), checking{}, true), core.Check{})
	w.locked(func() {
		w.must(err)
		for _, orphan := range report.Orphans {
			if strings.HasPrefix(orphan.Object, "cache/") {
				w.failf("not erased: %s still has %s", p.name, w.aliasOfCopy(orphan.Object))
			}
		}
	})
}
