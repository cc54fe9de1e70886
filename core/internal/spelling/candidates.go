package spelling

import (
	"math"

	"searchd/core/internal/rank"
)

// Candidates are all that a word might stand for in some leaves. Those of several
// sets of leaves add up, and Choose then gives what Find would in all of them.
type Candidates struct {
	Word Word
	// Chunks is the number of live chunks that have the word's own term.
	Chunks             int
	Completions, Stems termSet
	// Near has the near spellings for each presence that the word may turn out to
	// have. Other leaves can only make it more present than it is here.
	Near [presences]termSet
}

type termSet map[string]struct{ Distance, Chunks int }

// Gather returns a word's candidates. It leaves out none for being rare, since a
// term that is rare everywhere can be the commonest in sum.
func (f *Finder) Gather(w Word) Candidates {
	c := Candidates{Word: w, Chunks: rank.ChunksWith(f.leaves, w.Term)}
	f.found = f.found[:0]
	if w.Completions > 0 {
		f.findFrequent(w.Folded, 1, math.MaxInt)
		c.Completions = f.take(w)
		f.addStems(f.analyser.StemsOfCompletions(f.stems[:0], w.Folded), 1)
		c.Stems = f.take(w)
	}
	if edits := allowedTypos(w.Folded); w.Typos && edits > 0 && c.Chunks < commonChunks {
		for p := range c.presence() + 1 {
			f.correct(w, edits, p)
			c.Near[p] = f.take(w)
		}
	}
	return c
}

// Len returns the number of terms that c holds.
func (c *Candidates) Len() int {
	n := len(c.Completions) + len(c.Stems)
	for _, near := range c.Near {
		n += len(near)
	}
	return n
}

func (c *Candidates) presence() presence {
	return presenceOf(c.Chunks, len(c.Completions)+len(c.Stems))
}

// take empties f.found into a set of its live terms.
func (f *Finder) take(w Word) termSet {
	f.keepBest(0, w.Term, math.MaxInt)
	set := make(termSet, len(f.found))
	for _, term := range f.found {
		set[term.Text] = struct{ Distance, Chunks int }{term.Distance, term.chunks}
	}
	f.found = f.found[:0]
	return set
}

// Add takes in the candidates of the same word in other leaves.
func (c *Candidates) Add(other Candidates) {
	c.Word = other.Word
	c.Chunks += other.Chunks
	c.Completions.add(other.Completions)
	c.Stems.add(other.Stems)
	for p := range c.Near {
		c.Near[p].add(other.Near[p])
	}
}

func (set *termSet) add(other termSet) {
	if *set == nil {
		*set = make(termSet, len(other))
	}
	for text, term := range other {
		term.Chunks += (*set)[text].Chunks
		(*set)[text] = term
	}
}

// Choose returns the terms that the word stands for, and notes in chunks how many
// have each.
func (c *Candidates) Choose(chunks map[string]int) []Term {
	var f Finder
	add := func(set termSet) (from int) {
		from = len(f.found)
		for text, term := range set {
			f.found = append(f.found, Term{text, term.Distance, term.Chunks})
		}
		return from
	}
	keep := func(set termSet, most int) { f.keepBest(add(set), c.Word.Term, most) }
	keep(c.Completions, c.Word.Completions)
	f.keepShortest(add(c.Completions), c.Word.Term)
	keep(c.Stems, maxNear)
	if c.Chunks < commonChunks {
		keep(c.Near[c.presence()], maxNear)
	}
	for _, term := range f.found {
		chunks[term.Text] = term.chunks
	}
	return f.found
}
