package spelling

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"searchd/core/internal/rank"
)

// maxShortest is how many of its shortest completions a word gets, however rare they are. They are
// what it most nearly is, and a family of longer and commoner terms would otherwise hide them.
const maxShortest = 4

// addShortest adds the shortest completions to f.found, which has the commonest.
func (f *Finder) addShortest(w Word) {
	from := len(f.found)
	for letters := utf8.RuneCountInString(w.Folded); letters > 0 && len(f.found) == from; {
		letters = f.addOfLength(w, letters)
	}
	f.keepShortest(from, w.Term)
}

// addOfLength adds each leaf's first live completions of one length. If there are none, it returns
// the next length to try, or 0.
func (f *Finder) addOfLength(w Word, letters int) (next int) {
	for i, leaf := range f.leaves {
		enough := len(f.found) + maxShortest
		f.terms.Reset(leaf.Segment)
		longer := f.terms.EachOfLength(w.Folded, letters, func() bool {
			term := string(f.terms.Term())
			if term != w.Term && (leaf.DeadRows().IsEmpty() || rank.ChunksWith(f.leaves[i:i+1], term) > 0) {
				f.addCurrent(leaf, 1)
			}
			return len(f.found) < enough
		})
		if longer > 0 && (next == 0 || longer < next) {
			next = longer
		}
	}
	return next
}

// keepShortest keeps, of the live terms in f.found[from:] that have the fewest letters, the first
// by their bytes, unless they are among the earlier ones.
func (f *Finder) keepShortest(from int, own string) {
	found := f.found[from:]
	letters := func(t Term) int { return utf8.RuneCountInString(t.Text) }
	slices.SortFunc(found, func(a, b Term) int { return cmp.Or(letters(a)-letters(b), strings.Compare(a.Text, b.Text)) })
	found = slices.CompactFunc(found, func(a, b Term) bool { return a.Text == b.Text })
	n := 0
	for n < min(len(found), maxShortest) && letters(found[n]) == letters(found[0]) {
		n++
	}
	f.found = f.found[:from+n]
	f.keepBest(from, own, maxShortest)
}
